package kube

import (
	"context"
	"io"
	"net/http"
	"time"
)

const (
	// requestTimeout is a little more than an API server allows a request.
	// It is for callers with no context, such as Helm.
	requestTimeout = 75 * time.Second
	// discoveryTimeout is short, since it is the first request that a silent cluster leaves unanswered.
	discoveryTimeout = 10 * time.Second
)

// deadline bounds every request that is not a stream.
type deadline struct{ next http.RoundTripper }

func (d deadline) RoundTrip(request *http.Request) (*http.Response, error) {
	if query := request.URL.Query(); query.Get("watch") == "true" || query.Get("follow") == "true" {
		return d.next.RoundTrip(request)
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	response, err := d.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (d deadline) WrappedRoundTripper() http.RoundTripper { return d.next }

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}
