package cloud

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/source/transport"
)

const (
	maxAnswerSize  = 1 << 20
	connectTimeout = 10 * time.Second
	idleTimeout    = 90 * time.Second
)

// ownRoute has helmrun's own proxy and CAs, and nothing of a source's.
var ownRoute = &http.Transport{
	Proxy:               proxy,
	DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
	TLSHandshakeTimeout: connectTimeout,
	IdleConnTimeout:     idleTimeout,
	ForceAttemptHTTP2:   true,
}

// Client reaches a cloud's own API. It follows no redirect, which would send on a token in a request's body.
func Client() *http.Client {
	return &http.Client{
		Transport:     ownRoute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// proxy is asked before every request of every SDK, so it also guards the clients that an SDK makes for itself.
func proxy(req *http.Request) (via *url.URL, err error) {
	if req.Response != nil {
		return nil, errors.New("a request with a cloud's credentials follows no redirect")
	}
	if !isOnNode(req.URL.Hostname()) {
		via, err = transport.ProxyFromEnvironment(req)
	}
	// The SDKs' defaults lead to metadata services. No test may come by the identity of the machine that it runs on.
	if next := cmp.Or(via, req.URL).Hostname(); testing.Testing() && !net.ParseIP(next).IsLoopback() {
		return nil, fmt.Errorf("a test may not connect to %s: use testcloud.New", next)
	}
	return via, err
}

// awsNodeServices is the network of instance metadata and Pod Identity, on a node that has only IPv6.
var awsNodeServices = netip.MustParsePrefix("fd00:ec2::/64")

// isOnNode is true of the services that hand a pod its identity. They speak plain HTTP, so a proxy would read the
// token, or answer with that of its own machine.
func isOnNode(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLinkLocalUnicast() || awsNodeServices.Contains(address)
}

// refusal is what is safe and steady in an API's error. Its text may quote a token, and has a new request ID each time.
type refusal struct {
	host   string
	status int
	code   string
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s answered %d %s", r.host, r.status, r.code))
}

var errorCode = regexp.MustCompile(`^[A-Za-z_]{1,64}$`)

func refusalIn(resp *http.Response, body []byte) *refusal {
	var answer struct {
		// Error is a code in OAuth, and an object in Google's and Azure's other APIs.
		Error json.RawMessage `json:"error"`
		Entra []int           `json:"error_codes"`
		AWS   string          `json:"__type"`
	}
	var oauth string
	var api struct{ Status, Code string }
	// Each of these is absent from most answers.
	_ = json.Unmarshal(body, &answer)
	_ = json.Unmarshal(answer.Error, &oauth)
	_ = json.Unmarshal(answer.Error, &api)

	r := &refusal{host: resp.Request.URL.Host, status: resp.StatusCode}
	if code := cmp.Or(oauth, api.Status, api.Code, answer.AWS); errorCode.MatchString(code) {
		r.code = code
	}
	if len(answer.Entra) > 0 {
		r.code = fmt.Sprintf("AADSTS%d", answer.Entra[0])
	}
	return r
}

// exchange is the transport of one call of an SDK. It notes how the last request failed, as the SDKs put whole answers
// in their errors.
type exchange struct{ failed atomic.Pointer[error] }

func (e *exchange) client() *http.Client {
	client := Client()
	client.Transport = e
	return client
}

func (e *exchange) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := ownRoute.RoundTrip(req)
	switch {
	case err != nil:
		e.failed.Store(new(unreachable(req.URL.Host, err)))
	case resp.StatusCode >= http.StatusMultipleChoices:
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxAnswerSize))
		_ = resp.Body.Close()
		resp.Body = io.NopCloser(bytes.NewReader(body))
		e.failed.Store(new(error(refusalIn(resp, body))))
	default:
		e.failed.Store(nil)
	}
	return resp, err
}

// explain returns the cause of an SDK's error.
func (e *exchange) explain(err error) error {
	if failed := e.failed.Load(); failed != nil {
		return *failed
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(firstLine)
}

func unreachable(host string, err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fmt.Errorf("%s can't be reached: %s", host, transport.Scrub(err.Error()))
}

// call makes one request of a JSON API. The few that are needed spare every binary the generated clients.
func call(ctx context.Context, method, address, body string, prepare func(*http.Request) error, answer any) error {
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return err
	}
	if err := prepare(req); err != nil {
		return err
	}
	var e exchange
	resp, err := e.client().Do(req)
	if err != nil {
		return e.explain(err)
	}
	defer resp.Body.Close()
	if failed := e.failed.Load(); failed != nil {
		return *failed
	}
	if json.NewDecoder(io.LimitReader(resp.Body, maxAnswerSize)).Decode(answer) != nil {
		return fmt.Errorf("the answer of %s can't be read", req.URL.Host)
	}
	return nil
}

func withHeader(name, value string) func(*http.Request) error {
	return func(req *http.Request) error {
		req.Header.Set(name, value)
		return nil
	}
}

func withBearer(token Token) func(*http.Request) error {
	return withHeader("Authorization", "Bearer "+token.Value)
}
