package helmrelease

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/window"
)

// maxWindowSleep bounds the harm of a clock that is set while the timer for an opening runs.
const maxWindowSleep = 5 * time.Minute

func (r *reconciler) windows() window.Checker {
	// A set's rollback may reach its HelmReleases before the cache has seen the set.
	return window.Checker{Windows: r.cache, Sets: r.home.Client, Home: r.Namespace}
}

// windowIsOpen says whether a change is known to be free to start.
func (r *reconcileRequest) windowIsOpen(ctx context.Context, change window.Change) bool {
	closure, err := r.windows().Check(ctx, change)
	return closure == nil && err == nil
}

// holdForWindow reports whether the next action must wait for a DeployWindow, and if so, when to look again.
func (r *reconcileRequest) holdForWindow(
	ctx context.Context,
	found observation,
	next decide.Action,
) (again time.Duration, held bool, err error) {
	// A team's own Pipeline would do its part of the interrupted change, though the run could only repair the record.
	resumes := next.Type == decide.Repair && !undoes(next, found.history) &&
		found.route.Pipeline != names.ReleasePipeline
	if !window.Governs(next.Type) && !resumes {
		return 0, false, nil
	}
	again, held = r.awaitWindow(ctx, window.Change{Release: r.hr, Want: found.in.Want, History: found.history})
	if !held || r.wait == nil {
		return again, held, nil
	}
	status.Source(r.hr, found.in.Want.Chart, found.pollErr)

	correctable := found.canFetch() && found.history.Intact(r.hr)
	if !correctable || !r.monitor.CorrectionDue(r.hr, found.history.Last().Number) {
		return again, true, nil
	}
	// A team's own Pipeline would do its part of the change that waits, and a gate would ask for its approval.
	if found.route, err = found.helm.Policy.BuiltInRoute(r.hr, r.Engines, names.ReleasePipeline); err != nil {
		return r.markNotReady(err), true, nil
	}
	again, err = r.correct(ctx, found)
	return again, true, err
}

// awaitWindow says so in the status if a change may not start. It reports whether that is so, and when to look again.
func (r *reconcileRequest) awaitWindow(ctx context.Context, change window.Change) (again time.Duration, held bool) {
	closure, err := r.windows().Check(ctx, change)
	if err != nil {
		return r.markNotReady(err), true
	} else if closure == nil {
		return 0, false
	}
	r.wait = new(closure.Wait())
	if status.AwaitWindow(r.hr, closure.Message(), change.History) {
		r.events = append(r.events, status.Event{
			Warning: closure.Fault != nil, Reason: string(status.WindowClosed), Message: closure.Message(),
		})
	}
	if status.LastRun(r.hr).Phase == v1alpha1.RunBlocked {
		// The last run may have stopped at this very window.
		r.scheduler.SkipBackoff(keyOf(r.hr))
	}
	if closure.Recheck.IsZero() {
		return maxWindowSleep, true
	}
	return min(max(time.Until(closure.Recheck), time.Millisecond), maxWindowSleep), true
}

// watchWindows wakes the releases that wait for a window when one changes, or when their namespace does.
func (r *reconciler) watchWindows(b *builder.Builder) *builder.Builder {
	windowChanged := func(ctx context.Context, changed client.Object) []reconcile.Request {
		if changed.GetNamespace() == r.Namespace {
			return r.awaitingWindows(ctx)
		}
		return r.awaitingWindows(ctx, client.InNamespace(changed.GetNamespace()))
	}
	namespaceChanged := func(ctx context.Context, changed client.Object) []reconcile.Request {
		if !r.objects.watches(changed.GetName()) {
			return nil
		}
		return r.awaitingWindows(ctx, client.InNamespace(changed.GetName()))
	}
	return b.Watches(&v1alpha1.DeployWindow{}, handler.EnqueueRequestsFromMapFunc(windowChanged)).
		WatchesMetadata(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(namespaceChanged))
}

func (r *reconciler) awaitingWindows(ctx context.Context, options ...client.ListOption) []reconcile.Request {
	var waiting []reconcile.Request
	for _, hr := range r.list(ctx, options...) {
		if status.AwaitsWindow(&hr) {
			waiting = append(waiting, reconcile.Request{NamespacedName: keyOf(&hr)})
		}
	}
	return waiting
}

// invalidWindows says for each DeployWindow whether it can't be understood.
func (r *reconciler) invalidWindows(ctx context.Context) map[client.ObjectKey]bool {
	var list v1alpha1.DeployWindowList
	if err := r.cache.List(ctx, &list); err != nil {
		r.log.Error(err, "listing DeployWindows from the cache")
	}
	invalid := map[client.ObjectKey]bool{}
	for i := range list.Items {
		invalid[keyOf(&list.Items[i])] = window.Fault(&list.Items[i], r.Namespace, time.Now()) != nil
	}
	return invalid
}
