package source

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// awaitRetryIn waits until no poll is under way, and the next retry is about so far off.
func (w *world) awaitRetryIn(pause time.Duration) {
	w.t.Helper()
	eventually(w.t, "a retry in "+pause.String(), func() bool {
		w.poller.mu.Lock()
		defer w.poller.mu.Unlock()
		for _, watch := range w.poller.watches {
			for _, e := range watch.entries {
				if e.running || watch.redo == nil || (time.Until(watch.redoAt)-pause).Abs() > time.Minute {
					return false
				}
			}
		}
		return true
	})
}

// failsForLong has hr's source fail as if it had for hours.
func (w *world) failsForLong(hr *helmv2.HelmRelease) {
	w.t.Helper()
	w.seesFailure(hr)
	w.poller.mu.Lock()
	for _, c := range w.poller.consumers {
		c.entry.failures = 1000
	}
	w.poller.mu.Unlock()
	w.settled(hr, time.Now())
	w.awaitRetryIn(15 * time.Minute)
}

// endPause makes every source's next retry due now.
func (w *world) endPause() {
	w.poller.mu.Lock()
	defer w.poller.mu.Unlock()
	for _, watch := range w.poller.watches {
		for _, e := range watch.entries {
			e.retryAt = time.Now()
		}
		watch.redo.Reset(0)
	}
}

func refusing(path string, broken *atomic.Bool) serving {
	broken.Store(true)
	return serving{Wrap: intercept(path, func(w http.ResponseWriter, _ *http.Request) bool {
		refused := broken.Load()
		if refused {
			w.WriteHeader(http.StatusForbidden)
		}
		return refused
	})}
}

func TestAFailingSourceIsLeftAloneFor15Minutes(t *testing.T) {
	t.Parallel()
	for name, heal := range map[string]func(*world, *helmv2.HelmRelease){
		"until the pause ends": func(w *world, _ *helmv2.HelmRelease) { w.endPause() },
		"until someone asks":   func(w *world, hr *helmv2.HelmRelease) { w.settled(hr, time.Now()) },
	} {
		for _, path := range []string{"index.yaml", ".tgz"} {
			t.Run(name+" "+path, func(t *testing.T) {
				t.Parallel()
				var broken atomic.Bool
				w, repo := helmWorld(t, refusing(path, &broken), "interval: 1m", webChart("1.0.0"))
				hr := release(helmKind, "chart: web")
				w.failsForLong(hr)
				before := repo.Requests(path)
				for range 3 {
					w.elapse()
				}
				if n := repo.Requests(path) - before; n > 0 || w.settled(hr, time.Time{}).Err == nil {
					t.Errorf("three intervals made %d requests, or lost the failure", n)
				}
				broken.Store(false)
				heal(w, hr)
				w.sees(hr, "web@1.0.0")
			})
		}
	}
}

func TestABrokenChartSpendsNoPullsAndHidesNoFix(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	registry.PushLayers("charts/web", "1.0.0", chartLayer([]byte("no archive")))
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "interval: 1m, ref: {semver: 1.x}")
	hr := release(ociKind, "")
	w.failsForLong(hr)
	// Docker Hub counts this request as a pull.
	const pull = "GET /v2/charts/web/manifests/"
	before := registry.Requests(pull)
	for range 3 {
		w.elapse()
	}
	if n := registry.Requests(pull) - before; n > 0 {
		t.Errorf("three intervals made %d pulls", n)
	}
	registry.Push("charts", webChart("1.0.1"))
	w.elapse()
	w.sees(hr, "web@1.0.1")
}

func TestWhatIsNotYetPublishedIsLookedForAtEachInterval(t *testing.T) {
	t.Parallel()
	for _, wanted := range []Chart{webChart("2.0.0"), {Name: "db", Version: "1.0.0"}} {
		w, repo := helmWorld(t, serving{}, "interval: 1m", webChart("1.0.0"))
		hr := release(helmKind, "chart: "+wanted.Name+", version: "+wanted.Version)
		w.failsForLong(hr)
		repo.Add(wanted)
		w.elapse()
		w.sees(hr, wanted.Name+"@"+wanted.Version)
	}
}

func TestTheRetryComesWhenRetryAfterEnds(t *testing.T) {
	t.Parallel()
	// GitHub's rate limits may answer 403.
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusForbidden} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			w, repo := helmWorld(t, serving{Wrap: intercept("", func(w http.ResponseWriter, _ *http.Request) bool {
				w.Header().Set("Retry-After", "2400")
				w.WriteHeader(status)
				return true
			})}, "interval: 1m")
			hr := release(helmKind, "chart: web")
			w.seesFailure(hr)
			w.awaitRetryIn(40 * time.Minute)
			w.settled(hr, time.Now())
			if n := repo.Requests(""); n != 1 {
				t.Errorf("%d requests", n)
			}
		})
	}
}
