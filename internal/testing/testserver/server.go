// Package testserver runs real chart sources for tests: Helm repositories, registries, Git and S3 servers,
// with the proxies, certificates and mocks around them.
package testserver

import (
	"crypto/tls"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Options says how a server serves. The zero value is plain HTTP on loopback, open to all.
type Options struct {
	// Host is the address to listen on.
	Host string
	// Username and Password are demanded of every request if they are set.
	Username, Password string
	// TLS makes it HTTPS.
	TLS *tls.Config
	// Wrap is put around the whole handler, to break requests or to look at them.
	Wrap func(http.Handler) http.Handler
}

// Server is what every server here has.
type Server struct {
	// URL is the scheme, host and port. Address is the last two.
	URL, Address string

	mu       sync.Mutex
	requests []string
}

// Serve runs a handler until the test ends. It leaves the password to the handler.
func Serve(t testing.TB, opts Options, handler http.Handler) *Server {
	t.Helper()
	if opts.Wrap != nil {
		handler = opts.Wrap(handler)
	}
	s := &Server{}
	s.URL = serveHandlerAt(t, opts.Host, opts.TLS, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	_, s.Address, _ = strings.Cut(s.URL, "://")
	return s
}

// Requests counts the requests so far whose "METHOD /path" holds text.
func (s *Server) Requests(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(request string) bool {
		return !strings.Contains(request, text)
	}))
}

// admits checks the password. Like some real servers, it quotes a wrong one.
func (o Options) admits(w http.ResponseWriter, r *http.Request) bool {
	if user, password, _ := r.BasicAuth(); o.Username != "" && (user != o.Username || password != o.Password) {
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		http.Error(w, "refused: "+password, http.StatusUnauthorized)
		return false
	}
	return true
}

func failOnError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
