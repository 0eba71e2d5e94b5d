// Package testcloud stands in for AWS, Google Cloud and Azure, as their documentation describes them.
//
// One TLS server on loopback answers under the clouds' real host names, behind a proxy that reaches nothing else. So
// the product and the SDKs run unchanged. The token services check a token's audience, subject and expiry, and the
// other services its scope and its principal. The signature of a Kubernetes token is not checked.
package testcloud

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// Pod is the principal of the test process's own identity, in each cloud.
// That of a ServiceAccount is its namespace, a slash and its name.
const Pod = "pod"

// Secret is in every token that is handed out, so that a test can look for it in a message.
const Secret = "s3cr3t"

// Cloud is all three clouds.
type Cloud struct {
	// Address is that of the server for all host names.
	Address string

	t testing.TB

	mu       sync.Mutex
	life     time.Duration
	hosts    map[string]http.Handler
	requests []string
	// trusted has the principal for each role, Google service account and client ID.
	trusted map[string]string
	grants  map[string]grant
}

// grant is what a token stands for.
type grant struct {
	principal string
	scopes    []string
	expires   time.Time
}

// New serves until the test ends, and points the process's proxy and every SDK's settings at it.
func New(t testing.TB) *Cloud {
	t.Helper()
	c := &Cloud{
		t:       t,
		life:    time.Hour,
		hosts:   map[string]http.Handler{},
		trusted: map[string]string{},
		grants:  map[string]grant{},
	}
	server := testserver.Serve(t, testserver.Options{TLS: &tls.Config{GetCertificate: certificateFor}}, c)
	c.Address = server.Address
	proxy := testserver.NewTunnel(t, server.Address)
	env := map[string]string{"HTTPS_PROXY": proxy.URL, "HTTP_PROXY": proxy.URL, "NO_PROXY": "none.invalid"}
	maps.Copy(env, c.serveAWS())
	maps.Copy(env, c.serveGoogle())
	maps.Copy(env, c.serveAzure())
	for name, value := range env {
		t.Setenv(name, value)
		// Azure's SDK takes an empty variable for one that is set.
		if value == "" {
			_ = os.Unsetenv(name)
		}
	}
	return c
}

// Handle serves https://host.
func (c *Cloud) Handle(host string, handler http.Handler) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hosts[host] = handler
}

// Redirect answers "host/path" with a 307, on which a client would send its request's body again.
func (c *Cloud) Redirect(from, to string) {
	host, _, _ := strings.Cut(from, "/")
	c.mu.Lock()
	defer c.mu.Unlock()
	rest := c.hosts[host]
	c.hosts[host] = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host+r.URL.Path == from {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		rest.ServeHTTP(w, r)
	})
}

func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host := r.Host
	if bare, _, err := net.SplitHostPort(host); err == nil {
		host = bare
	}
	c.mu.Lock()
	c.requests = append(c.requests, r.Method+" "+host+r.URL.Path)
	handler := c.hosts[host]
	c.mu.Unlock()
	if handler == nil {
		handler = http.NotFoundHandler()
	}
	handler.ServeHTTP(w, r)
}

// Requests counts the requests so far whose "METHOD host/path" holds text.
func (c *Cloud) Requests(text string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(c.requests), func(r string) bool { return !strings.Contains(r, text) }))
}

// SetLife sets how long the tokens last that are handed out from now on.
func (c *Cloud) SetLife(life time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.life = life
}

// Expire ends every token that has been handed out.
func (c *Cloud) Expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.grants)
}

// Trust has a cloud trust a ServiceAccount, and returns the annotations that this needs.
func (c *Cloud) Trust(provider, namespace, name string) map[string]string {
	principal := namespace + "/" + name
	switch provider {
	case "aws":
		return map[string]string{"eks.amazonaws.com/role-arn": c.trust(roleOf(principal), principal)}
	case "gcp":
		return map[string]string{
			"iam.gke.io/gcp-service-account":                c.trust(googleAccountOf(principal), principal),
			"gcp.auth.fluxcd.io/workload-identity-provider": GoogleProvider,
		}
	}
	return map[string]string{
		"azure.workload.identity/client-id": c.trust(clientOf(principal), principal),
		"azure.workload.identity/tenant-id": azureTenant,
	}
}

func (c *Cloud) trust(identity, principal string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trusted[identity] = principal
	return identity
}

func (c *Cloud) trusts(identity, principal string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return principal != "" && c.trusted[identity] == principal
}

// issue hands out a token. If token is empty, it is a new one.
func (c *Cloud) issue(token, principal string, scopes ...string) (string, time.Time) {
	if token == "" {
		token = Secret + "-" + rand.Text()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.grants[token] = grant{principal, scopes, time.Now().Add(c.life)}
	return token, c.grants[token].expires
}

func (c *Cloud) principal(token, scope string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if g := c.grants[token]; time.Now().Before(g.expires) && slices.Contains(g.scopes, scope) {
		return g.principal
	}
	return ""
}

type claims struct {
	Subject  string   `json:"sub"`
	Audience []string `json:"aud"`
	Expires  int64    `json:"exp"`
}

const accountPrefix = "system:serviceaccount:"

// AccountToken returns a token such as Kubernetes gives for a ServiceAccount.
func AccountToken(namespace, name string, audiences ...string) string {
	return jwt(accountPrefix+namespace+":"+name, audiences)
}

func jwt(subject string, audiences []string) string {
	payload := must(json.Marshal(claims{subject, audiences, time.Now().Add(time.Hour).Unix()}))
	return "e30." + base64.RawURLEncoding.EncodeToString(payload) + "." + Secret
}

// subjectOf returns the principal of a Kubernetes token that is for this audience alone, or "".
func subjectOf(token, audience string) string {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	text, _ := base64.RawURLEncoding.DecodeString(payload)
	var got claims
	if json.Unmarshal(text, &got) != nil || !slices.Equal(got.Audience, []string{audience}) ||
		got.Expires < time.Now().Unix() {
		return ""
	}
	return strings.Replace(strings.TrimPrefix(got.Subject, accountPrefix), ":", "/", 1)
}

// podTokenFile returns the path of a token such as a cloud's webhook mounts in a pod.
func (c *Cloud) podTokenFile(audience string) string {
	file := filepath.Join(c.t.TempDir(), "token")
	must(0, os.WriteFile(file, []byte(jwt(Pod, []string{audience})), 0o600))
	return file
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

type object = map[string]any

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func secondsUntil(t time.Time) int { return int(time.Until(t).Seconds()) }
