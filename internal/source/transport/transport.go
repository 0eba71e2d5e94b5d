// Package transport speaks HTTP for every kind of source: it honours proxies, retries, and keeps credentials on their
// host.
package transport

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	connectTimeout = 30 * time.Second
	idleTimeout    = 90 * time.Second
	maxConnections = 16
)

// Config says how to reach a source.
type Config struct {
	// Home is the source's address. No other host is shown the client certificate, unless ShareCertificate is set,
	// and then none that a redirect leads to.
	Home             *url.URL
	ShareCertificate bool
	// CA is trusted beside the system's authorities. All three are PEM.
	CA, Certificate, Key []byte
	// Proxy replaces the one that the environment names.
	Proxy *url.URL
	// Throttle remembers Retry-After for longer than this transport lives. It may be nil.
	Throttle *Throttle
}

// Transport is an http.RoundTripper that retries transient failures.
type Transport struct {
	homeURL    *url.URL
	share      bool
	home, away *http.Transport
	throttle   *Throttle
}

// NewTransport returns a transport for cfg. Its errors quote no key.
func NewTransport(cfg Config) (*Transport, error) {
	away := &http.Transport{
		Proxy:               proxyFor(cfg.Proxy),
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleTimeout,
		MaxConnsPerHost:     maxConnections,
		MaxIdleConnsPerHost: maxConnections,
		ForceAttemptHTTP2:   true,
	}
	if len(cfg.CA) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(cfg.CA) {
			return nil, errors.New("ca.crt holds no PEM certificate")
		}
		away.TLSClientConfig.RootCAs = roots
	}
	t := &Transport{homeURL: cfg.Home, share: cfg.ShareCertificate, home: away, away: away, throttle: cfg.Throttle}
	if t.throttle == nil {
		t.throttle = &Throttle{}
	}
	if len(cfg.Certificate) > 0 || len(cfg.Key) > 0 {
		pair, err := tls.X509KeyPair(cfg.Certificate, cfg.Key)
		if err != nil {
			return nil, errors.New("tls.crt and tls.key are not a PEM certificate and its key")
		}
		t.home = away.Clone()
		t.home.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	return t, nil
}

// HomeOnly returns a transport on the same connections, which shows the client certificate to Home alone.
func (t *Transport) HomeOnly() *Transport {
	only := *t
	only.share = false
	return &only
}

// Close drops idle connections.
func (t *Transport) Close() {
	t.home.CloseIdleConnections()
	t.away.CloseIdleConnections()
}

func (t *Transport) send(req *http.Request) (*http.Response, error) {
	first := req
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	if t.homeURL != nil && SameHost(t.homeURL, req.URL) || t.share && SameHost(first.URL, req.URL) {
		return t.home.RoundTrip(req)
	}
	return t.away.RoundTrip(req)
}

// SameHost says whether a credential for home may be sent to other: the same host and port, and no weaker a scheme.
func SameHost(home, other *url.URL) bool {
	if !strings.EqualFold(home.Hostname(), other.Hostname()) {
		return false
	}
	if home.Scheme == other.Scheme {
		return port(home) == port(other)
	}
	return other.Scheme == "https" && port(home) == "80" && port(other) == "443"
}

func port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "http":
		return "80"
	}
	return "443"
}
