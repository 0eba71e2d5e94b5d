package testserver

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// GitOptions says how GitHTTP serves. The zero value is plain HTTP on loopback, open to all.
type GitOptions struct {
	// Host is the address to listen on.
	Host string
	// Username and Password, or Token, are demanded of every request if they are set.
	Username, Password, Token string
	// TLS makes it HTTPS.
	TLS *tls.Config
	// NeedsMultiACK refuses a download that doesn't ask for multi_ack, as Azure DevOps does.
	NeedsMultiACK bool
	// Wrap is put around the whole handler, to count requests or to break them.
	Wrap func(http.Handler) http.Handler
}

// GitHTTP serves the repositories through the real git http-backend until the test ends, and returns the URL.
func GitHTTP(t testing.TB, repos *GitRepos, opts GitOptions) string {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Dir: repos.Dir,
		Env:    append(gitEnvironment(), "GIT_PROJECT_ROOT="+repos.Dir, "GIT_HTTP_EXPORT_ALL=1"),
		Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
	}
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if user != opts.Username || password != opts.Password ||
			opts.Token != "" && r.Header.Get("Authorization") != "Bearer "+opts.Token {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			// Some servers do quote what they were sent, so a client must not repeat their words.
			http.Error(w, "refused: "+password+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		if opts.NeedsMultiACK && r.Method == http.MethodPost {
			request, err := demandMultiACK(r.Body)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			r.Body = io.NopCloser(request)
		}
		backend.ServeHTTP(w, r)
	})
	if opts.Wrap != nil {
		handler = opts.Wrap(handler)
	}
	return serveHandlerAt(t, opts.Host, opts.TLS, handler)
}

// demandMultiACK looks at the capabilities in a client's first line, and returns all that the client sends.
func demandMultiACK(client io.Reader) (io.Reader, error) {
	rest := bufio.NewReader(client)
	first, _ := rest.ReadString('\n')
	if strings.Contains(first, "want ") && !strings.Contains(first, " multi_ack") {
		return nil, errors.New("TF401041: clients must support multi-ack")
	}
	return io.MultiReader(strings.NewReader(first), rest), nil
}

func listenAtHost(t testing.TB, host string) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), "0"))
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func serveHandlerAt(t testing.TB, host string, config *tls.Config, handler http.Handler) string {
	t.Helper()
	server := &httptest.Server{
		Listener: listenAtHost(t, host),
		Config:   &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)},
		TLS:      config,
	}
	if config != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	return server.URL
}
