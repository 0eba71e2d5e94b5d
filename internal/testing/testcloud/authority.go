package testcloud

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"os"
	"time"
)

// The authority that signs for the clouds' host names. Go reads the system's authorities once, so this one must be
// among them before any test begins. Its file has no name, and lasts as long as the process.
var (
	authority, authorityKey = issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "helmrun test cloud"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil, nil)
	authorityFile *os.File
)

// CA is the certificate of that authority, as PEM, for another process to trust.
func CA() []byte { return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Raw}) }

func init() {
	authorityFile = must(os.CreateTemp("", "helmrun-test-cloud-"))
	must(authorityFile.Write(CA()))
	must(0, os.Remove(authorityFile.Name()))
	must(0, os.Setenv("SSL_CERT_FILE", fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), authorityFile.Fd())))
}

func certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	certificate, key := issue(&x509.Certificate{DNSNames: []string{hello.ServerName}}, authority, authorityKey)
	return &tls.Certificate{Certificate: [][]byte{certificate.Raw}, PrivateKey: key}, nil
}

func issue(template, parent *x509.Certificate, signer *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if parent == nil {
		parent, signer = template, key
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	signed := must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer))
	return must(x509.ParseCertificate(signed)), key
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
