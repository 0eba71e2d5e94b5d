package signtest

import (
	"crypto/rand"
	"crypto/x509"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ocsp"
)

// Revocations says for an authority that one certificate is revoked: by OCSP under /ocsp, and with a list at /crl.
// Any other path never answers.
type Revocations struct {
	URL      string
	Requests atomic.Int32

	revoked atomic.Pointer[big.Int]
}

// Revoke names the one certificate that is revoked from now on.
func (s *Revocations) Revoke(serial *big.Int) { s.revoked.Store(serial) }

// ServeRevocations serves on loopback until the test ends. A request with credentials fails the test.
func ServeRevocations(t testing.TB, authority Certified, revoked *big.Int) *Revocations {
	s := &Revocations{}
	s.Revoke(revoked)
	root, tomorrow := authority.Chain[0], time.Now().Add(24*time.Hour)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		if r.Header.Get("Authorization") != "" {
			t.Error("an authority was sent credentials")
		}
		var answer []byte
		var err error
		switch serial := s.revoked.Load(); {
		case r.URL.Path == "/crl":
			answer, err = x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
				Number: big.NewInt(1), NextUpdate: tomorrow,
				RevokedCertificateEntries: []x509.RevocationListEntry{
					{SerialNumber: serial, RevocationTime: root.NotBefore},
				},
			}, root, authority.Key)
		case strings.HasPrefix(r.URL.Path, "/ocsp"):
			answer, err = ocsp.CreateResponse(root, root, ocsp.Response{
				Status: ocsp.Revoked, SerialNumber: serial, RevokedAt: root.NotBefore, NextUpdate: tomorrow,
			}, authority.Key)
		default:
			<-r.Context().Done()
		}
		if err != nil {
			t.Error(err)
		}
		_, _ = w.Write(answer)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}
