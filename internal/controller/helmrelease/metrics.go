package helmrelease

import (
	"context"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmrun/helmrun/internal/controller/metrics"
)

const scrapeTimeout = 10 * time.Second

// addMetrics makes the metrics, and serves them unless --metrics-addr is 0.
func (r *reconciler) addMetrics(mgr manager.Manager) error {
	r.metrics = metrics.New(r.Engines, func() (state metrics.State, leads bool) {
		select {
		case <-mgr.Elected():
		default:
			return state, false
		}
		ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
		defer cancel()
		state = metrics.State{
			Releases: r.list(ctx, client.MatchingLabelsSelector{Selector: r.selector}),
			Slots:    r.MaxRuns,
		}
		state.InvalidWindows = r.invalidWindows(ctx)
		state.Running, state.Queued = r.scheduler.Count()
		return state, true
	})
	r.poller.Polled = r.metrics.Polled
	if r.MetricsAddr == "0" {
		return nil
	}
	mux := http.NewServeMux()
	mux.Handle("/metrics", r.metrics.Handler())
	return mgr.Add(&manager.Server{
		Name: "metrics", ShutdownTimeout: new(scrapeTimeout),
		Server: &http.Server{Addr: r.MetricsAddr, Handler: mux, ReadHeaderTimeout: scrapeTimeout},
	})
}

// stopwatch times a release's runs.
type stopwatch struct {
	// attempt is the latest that was seen to be open. began is zero once that has been counted.
	attempt int
	began   time.Time
}

// timeRun notes that the last run has begun, or counts it if it has ended. The status tells both, on every engine.
func (r *reconcileRequest) timeRun() {
	switch last, watch := r.lastRun(), &r.stopwatch; {
	case last.Phase.Open() && last.Attempt > watch.attempt:
		watch.attempt, watch.began = last.Attempt, last.Since
	case !last.Phase.Open() && last.Attempt == watch.attempt && !watch.began.IsZero():
		r.metrics.RunEnded(last, time.Since(watch.began))
		watch.began = time.Time{}
	}
}

// startTimer is for a run that has just been stored, whose start the status has only to the second.
func (r *reconcileRequest) startTimer(attempt int) {
	r.stopwatch = stopwatch{attempt: attempt, began: time.Now()}
}
