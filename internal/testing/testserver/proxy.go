package testserver

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"testing"
)

// NewProxy serves an HTTP proxy, with CONNECT, until the test ends. It reaches only the addresses in routes,
// which maps the host:port that a client asks for to the one that is dialled. The password is the proxy's own.
func NewProxy(t testing.TB, opts Options, routes map[string]string) *Server {
	t.Helper()
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if routes[address] == "" {
			return nil, fmt.Errorf("no route to %s", address)
		}
		return (&net.Dialer{}).DialContext(ctx, network, routes[address])
	}
	forward := &httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true},
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	return Serve(t, opts, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asOrigin := &http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
		user, password, _ := asOrigin.BasicAuth()
		switch {
		case user != opts.Username || password != opts.Password:
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			forward.ServeHTTP(w, r)
		default:
			upstream, err := dial(r.Context(), "tcp", r.Host)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
				return
			}
			tunnel(t.Context(), w, upstream)
		}
	}))
}

// NewTunnel serves a proxy that takes every CONNECT to one address, and refuses every other request.
func NewTunnel(t testing.TB, address string) *Server {
	t.Helper()
	return Serve(t, Options{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		upstream, err := (&net.Dialer{}).DialContext(r.Context(), "tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		tunnel(t.Context(), w, upstream)
	}))
}

func tunnel(ctx context.Context, w http.ResponseWriter, upstream net.Conn) {
	defer upstream.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = upstream.Close() })()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(upstream, buffered)
		_ = upstream.Close()
	}()
	_, _ = io.Copy(client, upstream)
}
