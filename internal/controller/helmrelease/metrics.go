package helmrelease

import (
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmrun/helmrun/internal/controller/metrics"
	"github.com/helmrun/helmrun/internal/release/status"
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

// verdictCounter remembers the last verdict of a release's MetricChecks that was seen.
type verdictCounter struct {
	// started is false until the first look, whose verdict an earlier controller has counted.
	started bool
	// last has the status and the time of the condition.
	last metav1.Condition
}

// countVerdict counts a verdict that is new since the last reconcile. The status tells it, on every engine.
func (r *reconcileRequest) countVerdict() {
	if r.verdicts.started && status.Ready(r.hr).Status == metav1.ConditionUnknown {
		// A run writes its verdict at once, and again with its outcome.
		return
	}
	var now metav1.Condition
	if found := meta.FindStatusCondition(r.hr.Status.Conditions, status.MetricCheckCondition); found != nil {
		now.Status, now.LastTransitionTime = found.Status, found.LastTransitionTime
	}
	last := r.verdicts.last
	isVerdict := now.Status == metav1.ConditionTrue || now.Status == metav1.ConditionFalse
	isNew := now.Status != last.Status || !now.LastTransitionTime.Equal(&last.LastTransitionTime)
	if r.verdicts.started && isVerdict && isNew {
		r.metrics.Checked(now.Status == metav1.ConditionTrue)
	}
	r.verdicts = verdictCounter{started: true, last: now}
}
