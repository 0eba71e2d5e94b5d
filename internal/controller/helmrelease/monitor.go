package helmrelease

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/controller/monitor"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

func (r *reconciler) newMonitor() *monitor.Monitor {
	return &monitor.Monitor{
		Options:         r.Monitor,
		Home:            r.home,
		Objects:         r.objects,
		Record:          r.record,
		Requeue:         r.waker.wake,
		Narrow:          r.WatchNamespace != "",
		Ours:            r.ours,
		Connect:         r.connectAsRun,
		CorrectionDelay: r.scheduler.CorrectionDelay,
		// The sets' controller is made after the monitor.
		OnResult: func(hr *helmv2.HelmRelease) { r.sets.WakeOwner(hr) },
	}
}

// correctionDue says whether a release that is otherwise settled has drift to correct now.
func (r *reconcileRequest) correctionDue(found observation) bool {
	ready := status.Ready(r.hr)
	return found.canFetch() && ready.Status == metav1.ConditionTrue &&
		ready.ObservedGeneration == r.hr.Generation &&
		r.monitor.CorrectionDue(r.hr, found.history.Last().Number)
}

// correct starts a run of the release's usual Pipeline, whose install step finds nothing to do but that.
func (r *reconcileRequest) correct(ctx context.Context, found observation) (time.Duration, error) {
	r.correcting = true
	return r.start(
		ctx,
		found.route,
		found.helm,
		found.request(),
		decide.Correct,
		v1alpha1.Cause{
			Reason:  v1alpha1.CauseDrift,
			Message: "the release has drifted",
			Drifted: r.monitor.DueObjects(r.hr),
		},
	)
}
