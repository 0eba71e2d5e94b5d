package git_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

var chart = files{"Chart.yaml": "name: web"}

// selfSigned returns a certificate that is its own authority, for servers and clients alike, and its key.
func selfSigned() (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"git.test"},
	}
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private))),
		encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func serverTLS(cert, key string, clients tls.ClientAuthType) *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{must(tls.X509KeyPair([]byte(cert), []byte(key)))},
		ClientAuth:   clients,
	}
}

func answering(handler http.HandlerFunc) testserver.GitOptions {
	return testserver.GitOptions{Wrap: func(http.Handler) http.Handler { return handler }}
}

func TestHTTP(t *testing.T) {
	repos := testserver.NewGitRepos(t)
	repos.Init("charts").Commit(chart)
	repos.Init("empty")
	cert, key := selfSigned()
	otherCert, _ := selfSigned()
	password := testserver.GitOptions{Username: "ci", Password: hidden}
	secure := testserver.GitOptions{TLS: serverTLS(cert, key, tls.NoClientCert)}
	mutual := testserver.GitOptions{TLS: serverTLS(cert, key, tls.RequireAnyClientCert)}
	var busy atomic.Bool

	for _, test := range []struct {
		name       string
		server     testserver.GitOptions
		user, path string
		secret     map[string][]byte
		refusal    string
	}{
		{name: "a password", server: password, secret: secret("username", "ci", "password", hidden+"\n")},
		{name: "a password in the URL", server: password, user: "ci:" + hidden + "@", path: "/charts/"},
		{name: "a user in the URL, and its password in the Secret", server: password, user: "ci@",
			secret: secret("password", hidden)},
		{name: "a user in the Secret, and its password in the URL", server: password, user: "other:" + hidden + "@",
			secret: secret("username", "ci")},
		{name: "a login in both", server: password, user: "other:wrong@",
			secret: secret("username", "ci", "password", hidden)},
		{name: "a token", server: testserver.GitOptions{Token: hidden}, secret: secret("bearerToken", hidden)},
		{name: "a private CA", server: secure, secret: secret("ca.crt", cert, "caFile", otherCert)},
		{name: "a private CA under its old name", server: secure, secret: secret("caFile", cert)},
		{name: "a client certificate", server: mutual, secret: secret("ca.crt", cert, "tls.crt", cert, "tls.key", key)},
		{name: "a server that is busy once", server: testserver.GitOptions{Wrap: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if !busy.Swap(true) {
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				}
				next.ServeHTTP(w, r)
			})
		}}},

		{name: "no password", server: password, refusal: "the server wants credentials (HTTP 401)"},
		{name: "a wrong password", server: password, secret: secret("username", "ci", "password", hidden+"x"),
			refusal: "refused the credentials (HTTP 401)"},
		{name: "a wrong password in the URL", server: password, user: hidden + ":" + hidden + "@",
			refusal: "refused the credentials"},
		{name: "a password and a token", server: password, secret: secret("password", hidden, "bearerToken", hidden),
			refusal: "keep one"},
		{name: "no username", server: password, secret: secret("password", hidden), refusal: "no username"},
		{name: "an unknown CA", server: secure, refusal: "as ca.crt"},
		{name: "a CA that is no certificate", server: secure, secret: secret("ca.crt", hidden),
			refusal: "ca.crt holds no PEM certificate"},
		{name: "no client certificate", server: mutual, secret: secret("ca.crt", cert),
			refusal: "may want a client certificate"},
		{name: "no repository", path: "/chart", refusal: "there is no such repository"},
		{name: "an empty repository", path: "/empty", refusal: "it is empty"},
		{name: "a web page", refusal: "serves a web page",
			server: answering(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, "<html>"+hidden)
			})},
		{name: "a redirect to a login page", refusal: "serves a web page",
			server: answering(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/login" {
					http.Redirect(w, r, "/login?token="+hidden, http.StatusFound)
				}
				fmt.Fprint(w, "<html>")
			})},
		{name: "a cut-off download", refusal: "the download was cut off",
			server: testserver.GitOptions{Wrap: func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if r.Method == http.MethodGet {
						next.ServeHTTP(w, r)
						return
					}
					whole := httptest.NewRecorder()
					next.ServeHTTP(whole, r)
					w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
					start, _, _ := strings.Cut(whole.Body.String(), "PACK")
					_, _ = w.Write(whole.Body.Bytes()[:len(start)+60])
				})
			}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.path == "" {
				test.path = "/charts"
			}
			address := testserver.GitHTTP(t, repos, test.server) + test.path
			opts := git.Options{
				URL:    strings.Replace(address, "://", "://"+test.user, 1),
				Ref:    onMain,
				Secret: test.secret,
			}
			if test.refusal == "" {
				wantFiles(t, opts, "", chart)
				return
			}
			err := refused(t, opts, "")
			wantError(t, err, test.refusal)
			wantError(t, err, "repository "+address+": ")
		})
	}
}

func TestBadURLs(t *testing.T) {
	repo := testserver.NewGitRepos(t).Init("charts")
	repo.Commit(chart)
	for _, address := range []string{"", repo.Dir, "file://" + repo.Dir, "git@127.0.0.1:charts",
		"git://127.0.0.1/charts", "http://ci:" + hidden + "%zz@127.0.0.1/", "http://127.0.0.1/a?token=" + hidden} {
		wantRefusal(t, git.Options{URL: address, Ref: onMain}, "", "spec.url must")
	}
}

func TestCredentialsStayOnTheirHost(t *testing.T) {
	repos := testserver.NewGitRepos(t)
	repos.Init("charts").Commit(chart)
	cert, key := selfSigned()
	var leaks atomic.Int32
	elsewhere := testserver.GitHTTP(
		t,
		repos,
		testserver.GitOptions{
			TLS: serverTLS(cert, key, tls.RequestClientCert),
			Wrap: func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if r.Header.Get("Authorization") != "" || len(r.TLS.PeerCertificates) > 0 {
						leaks.Add(1)
					}
					next.ServeHTTP(w, r)
				})
			},
		},
	)
	home := testserver.GitHTTP(
		t,
		repos,
		testserver.GitOptions{
			Token: hidden,
			TLS:   serverTLS(cert, key, tls.RequireAnyClientCert),
			Wrap: func(next http.Handler) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if rest, ok := strings.CutPrefix(r.RequestURI, "/moved"); ok {
						http.Redirect(w, r, elsewhere+rest, http.StatusFound)
					} else if rest, ok := strings.CutPrefix(r.RequestURI, "/renamed"); ok {
						http.Redirect(w, r, rest, http.StatusFound)
					} else {
						next.ServeHTTP(w, r)
					}
				})
			},
		},
	)
	for _, path := range []string{"/moved/charts", "/renamed/charts"} {
		wantFiles(
			t,
			git.Options{
				URL:    home + path,
				Ref:    onMain,
				Secret: secret("bearerToken", hidden, "ca.crt", cert, "tls.crt", cert, "tls.key", key),
			},
			"",
			chart,
		)
	}
	if leaks.Load() > 0 {
		t.Errorf("%d requests took credentials to another host", leaks.Load())
	}
}

func TestConcurrentCallersKeepTheirOwnSettings(t *testing.T) {
	cert, key := selfSigned()
	repo, base := served(t, testserver.GitOptions{Token: hidden, TLS: serverTLS(cert, key, tls.NoClientCert)})
	repo.Commit(chart)
	var callers sync.WaitGroup
	for range 5 {
		for want, data := range map[string]map[string][]byte{
			"":                  secret("ca.crt", cert, "bearerToken", hidden),
			"wants credentials": secret("ca.crt", cert),
			"unknown authority": secret("bearerToken", hidden),
		} {
			callers.Go(func() {
				opts := base
				opts.Secret = data
				if _, err := git.Resolve(t.Context(), opts); want != "" {
					wantError(t, err, want)
				} else if err != nil {
					t.Error(err)
				}
			})
		}
	}
	callers.Wait()
}

// tunnel is an HTTP proxy that wants a password, and takes every host to one address.
func tunnel(t *testing.T, address string) *url.URL {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		if _, password, _ := r.BasicAuth(); password != hidden {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		relay(client, address)
	}))
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), User: url.UserPassword("ci", hidden)}
}

func relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func TestProxy(t *testing.T) {
	// The name leads nowhere but through the proxy.
	opts := git.Options{URL: "https://git.test/charts", Ref: onMain}
	if os.Getenv("HELMRUN_TEST_CHILD") != "" {
		wantFiles(t, opts, "", chart)
		return
	}
	cert, key := selfSigned()
	repo, direct := served(t, testserver.GitOptions{TLS: serverTLS(cert, key, tls.NoClientCert)})
	repo.Commit(chart)
	proxy := tunnel(t, must(url.Parse(direct.URL)).Host)

	opts.Secret, opts.Proxy = secret("ca.crt", cert), proxy
	wantFiles(t, opts, "", chart)
	opts.Proxy = &url.URL{Scheme: "http", Host: proxy.Host, User: url.UserPassword("ci", hidden+"x")}
	wantRefusal(t, opts, "", "Proxy Authentication Required")

	// Go reads SSL_CERT_DIR once, so the environment needs a process of its own.
	authorities := t.TempDir()
	must(0, os.WriteFile(filepath.Join(authorities, "private.pem"), []byte(cert), 0o600))
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestProxy$")
	child.Env = []string{"HELMRUN_TEST_CHILD=1", "HTTPS_PROXY=" + proxy.String(), "SSL_CERT_DIR=" + authorities}
	if out, err := child.CombinedOutput(); err != nil {
		t.Errorf("with HTTPS_PROXY and SSL_CERT_DIR: %v\n%s", err, out)
	}
}

func wantTimeOut(t *testing.T, opts git.Options) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := git.Checkout(ctx, opts, "", t.TempDir())
	wantError(t, err, "was not read in time")
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%v does not wrap the deadline", err)
	}
}

func TestHTTPTimeOut(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		repo, opts := served(t, testserver.GitOptions{Wrap: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method != method {
					next.ServeHTTP(w, r)
					return
				}
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
			})
		}})
		repo.Commit(chart)
		wantTimeOut(t, opts)
	}
}
