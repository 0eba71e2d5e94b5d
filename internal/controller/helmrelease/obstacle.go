package helmrelease

import (
	"errors"
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	// rewordInterval is the least time between two wordings of one obstacle. An error that quotes a port or a time
	// would otherwise write a status, which wakes the release, which writes a status.
	rewordInterval = time.Second
	// foreignRecheck is how often to look at a release that someone else is acting on.
	foreignRecheck = 2 * time.Second
)

// markNotReady reports why the release can't go on, and returns when to look again.
func (r *reconcileRequest) markNotReady(err error) time.Duration {
	f := failure.Of(err, failure.ReconcileError)
	ready := status.Ready(r.hr)
	again := r.scheduler.Obstructed(keyOf(r.hr), status.LastRun(r.hr).Phase)
	if ready.Reason != string(f.Reason) || ready.Message != f.Message {
		same := ready.Reason == string(f.Reason) && ready.ObservedGeneration == r.hr.Generation
		if wait := rewordInterval - time.Since(r.blockedAt); same && wait > 0 {
			return wait
		}
		r.blockedAt = time.Now()
		r.events = append(r.events, status.Event{
			Warning: f.Stalled || f.Reason != failure.DependencyNotReady, Reason: string(f.Reason), Message: f.Message,
		})
	}
	if dependency, ok := errors.AsType[*dependson.ReleaseError](err); ok && dependency.ForWindow {
		status.AwaitDependencysWindow(r.hr, f)
	} else {
		status.MarkNotReady(r.hr, f)
	}
	r.noteDependency(f)
	if f.Stalled {
		return 0
	}
	if r.watchEnds(err) {
		return r.hr.GetRequeueAfter()
	}
	return again
}

func (r *reconcileRequest) markStalled(f *failure.Error) {
	stalled := meta.FindStatusCondition(r.hr.Status.Conditions, fluxmeta.StalledCondition)
	if stalled == nil || stalled.Reason != string(f.Reason) {
		r.events = append(r.events, status.Event{Warning: true, Reason: string(f.Reason), Message: f.Message})
	}
	status.MarkStalled(r.hr, f)
}
