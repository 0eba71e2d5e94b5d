package bucket

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/helmrun/helmrun/internal/source/cloud"
)

const (
	// pageLength is how many objects a page of a listing has.
	pageLength = 1000
	// maxPageSize is far above that many keys of the greatest length.
	maxPageSize = 16 << 20
)

// checkedAnswers keeps from a client what it would hold in memory without end, or could make nothing of.
type checkedAnswers struct {
	next http.RoundTripper
	// api names what the endpoint should be.
	api         string
	isForObject func(*http.Request) bool
}

func (c checkedAnswers) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := c.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	isOK, isForObject := resp.StatusCode == http.StatusOK, c.isForObject(req)
	// A common mistake is to give a console's address as the endpoint. An object may be HTML too, but has an ETag.
	isObject := isForObject && resp.Header.Get("ETag") != ""
	if isOK && !isObject && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("the answer is a web page: spec.endpoint must be the address of %s", c.api)
	}
	if !isOK || !isForObject {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxPageSize)
	}
	return resp, nil
}

// TokenFunc returns an OAuth access token.
type TokenFunc func(context.Context) (cloud.Token, error)

// cached spares each request, and each poll, the trade of the Secret's key for a token.
func (o Options) cached(trade TokenFunc) TokenFunc {
	return func(ctx context.Context) (cloud.Token, error) {
		return o.Tokens.SecretToken(ctx, o.Provider+" "+o.TokenKey, trade)
	}
}

// cloudTransport carries the requests to GCP and Azure. It is the one place where a token is attached, so no answer
// can ask for a token with another scope.
type cloudTransport struct {
	checkedAnswers
	// token is nil where the requests are anonymous, or signed in another way.
	token TokenFunc
}

// storedEncoding is the key in a request's context of the Content-Encoding that its object was listed with.
type storedEncoding struct{}

func (c cloudTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	// Left to itself, net/http would ask for gzip, and unzip an object that has that Content-Encoding.
	if encoding, ok := req.Context().Value(storedEncoding{}).(string); ok {
		req.Header.Set("Accept-Encoding", encoding)
	} else if c.isForObject(req) {
		req.Header.Set("Accept-Encoding", "identity")
	}
	if c.token != nil {
		token, err := c.token(req.Context())
		if err != nil {
			return nil, err
		}
		req.Header.Set("Authorization", "Bearer "+token.Value)
	}
	return c.checkedAnswers.RoundTrip(req)
}

// noRedirects returns a client that takes a redirect for the answer, so that credentials stay on their host.
func noRedirects(next http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     next,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
