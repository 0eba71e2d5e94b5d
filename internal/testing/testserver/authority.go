package testserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// Authority is a private certificate authority.
type Authority struct {
	// PEM is its certificate, as ca.crt holds it.
	PEM []byte

	t    testing.TB
	pair tls.Certificate
}

// NewAuthority makes an authority that nobody trusts yet.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	a := &Authority{t: t}
	certificate, key := a.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "helmrun test authority " + rand.Text()},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	a.PEM, a.pair = certificate, a.load(certificate, key)
	return a
}

// Server returns the TLS settings of a server on loopback and on any further hosts.
func (a *Authority) Server(hosts ...string) *tls.Config {
	a.t.Helper()
	template := &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, host := range append([]string{"127.0.0.1", "localhost"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	clients := x509.NewCertPool()
	clients.AddCert(a.pair.Leaf)
	return &tls.Config{Certificates: []tls.Certificate{a.load(a.issue(template))}, ClientCAs: clients}
}

// Mutual is Server, demanding a client certificate of this authority.
func (a *Authority) Mutual(hosts ...string) *tls.Config {
	a.t.Helper()
	config := a.Server(hosts...)
	config.ClientAuth = tls.RequireAndVerifyClientCert
	return config
}

// ClientSecret returns the data of a Secret with ca.crt, and with tls.crt and tls.key of a new client.
func (a *Authority) ClientSecret() map[string][]byte {
	a.t.Helper()
	certificate, key := a.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "client"}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return map[string][]byte{"ca.crt": a.PEM, "tls.crt": certificate, "tls.key": key}
}

func (a *Authority) issue(template *x509.Certificate) (certificate, key []byte) {
	a.t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	failOnError(a.t, err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	parent, signer := a.pair.Leaf, a.pair.PrivateKey
	if parent == nil {
		parent, signer = template, private
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, parent, private.Public(), signer)
	failOnError(a.t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	failOnError(a.t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})
}

func (a *Authority) load(certificate, key []byte) tls.Certificate {
	a.t.Helper()
	pair, err := tls.X509KeyPair(certificate, key)
	failOnError(a.t, err)
	return pair
}
