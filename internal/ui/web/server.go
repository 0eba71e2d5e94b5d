// Package web is helmrun's web page. It is rendered on the server, by the functions that the command uses.
//
// A page about one object reads it from the API server as the visitor, and so does every action.
// Only lists come from the shared cache of package watches, filtered by the access reviews of package access.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/ui/web/access"
	"github.com/helmrun/helmrun/internal/ui/web/signin"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

const (
	// requestTimeout bounds the work for one page or action.
	requestTimeout  = 45 * time.Second
	headerTimeout   = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 3 * time.Second
)

// contentPolicy allows nothing inline, and nothing from another origin.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type server struct {
	Options
	log  *slog.Logger
	gate gate
	// own is the server's identity, which watches. Without sign-in, it is also every visitor's.
	own   *access.Person
	cache *watches.Cache
}

// Serve serves the page until ctx ends. It tells announce the URL to open, once it listens.
func Serve(ctx context.Context, home *kube.Cluster, o Options, log *slog.Logger, announce func(url string)) error {
	if err := o.Validate(); err != nil {
		return err
	}
	name, err := kube.Caller(ctx, home.Client)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return fmt.Errorf("%w. Choose another port with --listen", err)
	}
	defer listener.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{Options: o, log: log, own: access.NewPerson(name, home), cache: watches.New(ctx, home.Client)}
	if s.gate, err = s.newGate(ctx, netip.MustParseAddrPort(listener.Addr().String())); err != nil {
		return err
	}
	// The first list is then read while the browser starts. Whoever opens it is told of any failure.
	go func() { _, _ = s.sharedWatch(ctx, watches.Releases, "") }()

	httpServer := &http.Server{
		Handler:           s.handler(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	announce(s.gate.url())
	ended := make(chan error, 1)
	go func() { ended <- httpServer.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := httpServer.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return httpServer.Close()
}

func (s *server) newGate(ctx context.Context, address netip.AddrPort) (gate, error) {
	if s.SignIn.Enabled() {
		provider, err := signin.New(ctx, s.SignIn, s.own.Cluster)
		return signInGate{provider, s.log}, err
	}
	if !address.Addr().IsLoopback() {
		return nil, fmt.Errorf("--listen %s is %s here, which is not loopback. Listen on 127.0.0.1", s.Listen, address)
	}
	return newLoopbackGate(s.own, address), nil
}

func (s *server) handler() http.Handler {
	pages := http.NewServeMux()
	s.addRoutes(pages)
	s.gate.addRoutes(pages)
	crossSite := http.NewCrossOriginProtection()
	crossSite.SetDenyHandler(errCrossSite)
	guarded := crossSite.Handler(pages)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case r.URL.Path == "/healthz" && s.SignIn.Enabled():
			// The kubelet asks by the pod's address.
			w.WriteHeader(http.StatusNoContent)
		case !s.gate.servesHost(r.Host):
			// Any site can make a name of its own lead here, and could then read the page.
			http.Error(w, "helmrun does not serve this host name. Open the URL that it printed when it started.",
				http.StatusForbidden)
		default:
			ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
			defer cancel()
			guarded.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}
