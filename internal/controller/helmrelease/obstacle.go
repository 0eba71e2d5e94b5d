package helmrelease

import (
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/platform/failure"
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
func (p *reconcileRequest) markNotReady(err error) time.Duration {
	f := failure.Of(err, failure.ReconcileError)
	ready := status.Ready(p.hr)
	// The last run may have failed on this very obstacle. One that failed in Helm still serves out its wait.
	p.skipBackoff = p.skipBackoff || status.LastRun(p.hr).Phase != status.Failed
	p.blocks++
	// The status is about to lose what the last run has found.
	p.runInputs = ""
	if ready.Reason != string(f.Reason) || ready.Message != f.Message {
		same := ready.Reason == string(f.Reason) && ready.ObservedGeneration == p.hr.Generation
		if wait := rewordInterval - time.Since(p.blockedAt); same && wait > 0 {
			return wait
		}
		p.blockedAt = time.Now()
		p.events = append(p.events, status.Event{
			Warning: f.Stalled || f.Reason != failure.DependencyNotReady, Reason: string(f.Reason), Message: f.Message,
		})
	}
	status.MarkNotReady(p.hr, f)
	if f.Stalled {
		return 0
	}
	return p.blockedDelay()
}

func (p *reconcileRequest) markStalled(f *failure.Error) {
	if stalled := meta.FindStatusCondition(
		p.hr.Status.Conditions,
		fluxmeta.StalledCondition,
	); stalled == nil ||
		stalled.Reason != string(f.Reason) {
		p.events = append(p.events, status.Event{Warning: true, Reason: string(f.Reason), Message: f.Message})
	}
	status.MarkStalled(p.hr, f)
}
