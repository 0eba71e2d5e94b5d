package source

import (
	"context"
	"fmt"
	"net/url"

	"github.com/helmrun/helmrun/internal/source/transport"
	"github.com/helmrun/helmrun/internal/source/verify"
)

// route is how a source is reached.
type route struct {
	*transport.Transport
	// id changes with the certificates and the proxy.
	id string
}

// routeSpec names what a route is made from. Secrets that are absent have no Data.
type routeSpec struct {
	Home             *url.URL
	Certs, Proxy     verify.Secret
	ShareCertificate bool
}

// route reads the Secrets, and returns the session's one transport for them.
func (j *job) route(ctx context.Context, home *url.URL, certs, proxy ref) (route, error) {
	spec := routeSpec{Home: home}
	var err error
	if spec.Certs, err = j.get.secret(ctx, certs); err != nil {
		return route{}, err
	}
	if spec.Proxy, err = j.get.secret(ctx, proxy); err != nil {
		return route{}, err
	}
	return j.open(ctx, spec)
}

func (j *job) open(ctx context.Context, spec routeSpec) (route, error) {
	if spec.Certs.Data != nil && !hasCertificates(spec.Certs) {
		return route{}, fmt.Errorf("%s holds none of the keys ca.crt, tls.crt and tls.key", spec.Certs)
	}
	id := digestOf(spec)
	return once(ctx, j.session, "route "+id, func(context.Context) (route, error) {
		cfg := transport.Config{Home: spec.Home, ShareCertificate: spec.ShareCertificate, Throttle: &j.session.throttle}
		cfg.CA, cfg.Certificate, cfg.Key = certificatesIn(spec.Certs)
		var err error
		if cfg.Proxy, err = proxyIn(spec.Proxy); err != nil {
			return route{}, err
		}
		transport, err := transport.NewTransport(cfg)
		if err != nil {
			return route{}, fmt.Errorf("in %s, %w", spec.Certs, err)
		}
		j.session.onRelease(transport.Close)
		return route{transport, id}, nil
	})
}

func certificatesIn(secret verify.Secret) (ca, certificate, key []byte) {
	either := func(name, legacy string) []byte {
		if len(secret.Data[name]) > 0 {
			return secret.Data[name]
		}
		return secret.Data[legacy]
	}
	return either("ca.crt", "caFile"), either("tls.crt", "certFile"), either("tls.key", "keyFile")
}

func hasCertificates(secret verify.Secret) bool {
	ca, certificate, key := certificatesIn(secret)
	return len(ca)+len(certificate)+len(key) > 0
}

func proxyIn(secret verify.Secret) (*url.URL, error) {
	if secret.Data == nil {
		return nil, nil
	}
	proxy, err := transport.Parse(string(secret.Data["address"]), "http", "https", "socks5", "socks5h")
	if err != nil {
		return nil, fmt.Errorf("the key address of %s %w", secret, err)
	}
	if user := string(secret.Data["username"]); user != "" {
		proxy.User = url.UserPassword(user, string(secret.Data["password"]))
	}
	return proxy, nil
}

// loginIn returns a Secret's user and password, or nil if it has neither.
func loginIn(secret verify.Secret) (*url.Userinfo, error) {
	user, password := secret.Data["username"], secret.Data["password"]
	switch {
	case len(user) == 0 && len(password) == 0:
		return nil, nil
	case len(user) == 0 || len(password) == 0:
		return nil, fmt.Errorf("%s must hold both of the keys username and password", secret)
	}
	return url.UserPassword(string(user), string(password)), nil
}
