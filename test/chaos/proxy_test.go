package chaos

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// proxy stands between one controller and the API server, so that a blow can land on any one request of a run.
type proxy struct {
	*httptest.Server
	forward *httputil.ReverseProxy
	// watching is set once a controller has got as far as watching HelmReleases.
	watching atomic.Bool

	mu sync.Mutex
	// live is true from a run's first write of its Lease until it has deleted it.
	live bool
	trap *trap
	// away, if set, answers in the API server's place.
	away http.HandlerFunc
}

// trap stops a run at a write, or at the watch that begins a wait.
type trap struct {
	// skip is how many of those pass first.
	skip int
	// applied lets the API server carry the request out. The run does not learn of that before the blow.
	applied bool
	// sprung gets the request, which is held until resume gives an answer for it, or nil for the true one.
	sprung chan string
	resume chan http.HandlerFunc
}

func newProxy(r *releasetest.Rig, config *rest.Config) *proxy {
	target, err := url.Parse(config.Host)
	r.Must(err)
	p := &proxy{forward: httputil.NewSingleHostReverseProxy(target)}
	p.forward.Transport, err = rest.TransportFor(config)
	r.Must(err)
	p.forward.FlushInterval, p.forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	p.forward.ErrorHandler = func(w http.ResponseWriter, r *http.Request, _ error) { hangUp(w, r) }
	p.Server = httptest.NewServer(p)
	r.T.Cleanup(func() { p.CloseClientConnections(); p.Close() })
	return p
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func unavailable(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		hangUp(w, r)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if path.Base(r.URL.Path) == "helmreleases" && r.URL.Query().Get("watch") == "true" {
		p.watching.Store(true)
	}
	answer := http.Handler(p.forward)
	if t := p.spring(r, body); t != nil {
		moment := "before"
		// Once its Lease is deleted, a run has nothing left to be killed in.
		last := r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/leases")
		if t.applied && r.Method != http.MethodGet && !last {
			held := httptest.NewRecorder()
			p.forward.ServeHTTP(held, r)
			moment, answer = "after", replay(held)
		}
		t.sprung <- moment + " " + r.Method + " " + path.Join(path.Base(path.Dir(r.URL.Path)), path.Base(r.URL.Path))
		if instead := <-t.resume; instead != nil {
			answer = instead
		}
	} else if away := p.outage(); away != nil {
		answer = away
	}
	answer.ServeHTTP(w, r)
}

func replay(held *httptest.ResponseRecorder) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", held.Header().Get("Content-Type"))
		w.Header().Set("Content-Encoding", held.Header().Get("Content-Encoding"))
		w.WriteHeader(held.Code)
		_, _ = held.Body.WriteTo(w)
	}
}

// spring returns the trap if this request is the one.
func (p *proxy) spring(r *http.Request, body []byte) *trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.away != nil || r.Method == http.MethodGet && r.URL.Query().Get("watch") != "true" {
		return nil
	}
	counts := p.live
	// The controller writes to a Lease too, to preempt its holder, who may be dead.
	if strings.Contains(r.URL.Path, "/leases") && r.Method != http.MethodGet &&
		!bytes.Contains(body, []byte("overtaken-by")) {
		p.live = r.Method != http.MethodDelete
		counts = counts || p.live
	}
	t := p.trap
	if t == nil || !counts {
		return nil
	}
	if t.skip--; t.skip >= 0 {
		return nil
	}
	p.trap = nil
	return t
}

func (p *proxy) outage() http.HandlerFunc {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.away
}

func (p *proxy) setTrap(t *trap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = t
}

// setAway begins an outage, or for nil ends one. No run counts as live until it next writes its Lease.
func (p *proxy) setAway(answer http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.away, p.live = answer, false
}
