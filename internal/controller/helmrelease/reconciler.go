package helmrelease

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmrun/helmrun/internal/controller/helmreleaseset"
	"github.com/helmrun/helmrun/internal/controller/metrics"
	"github.com/helmrun/helmrun/internal/controller/monitor"
	"github.com/helmrun/helmrun/internal/controller/schedule"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/release/notify"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/source"
)

// conflictDelay gives the cache time to catch up.
const conflictDelay = 20 * time.Millisecond

type reconciler struct {
	Options
	home      *kube.Cluster
	cache     client.Reader
	objects   *reader
	selector  labels.Selector
	poller    *source.Poller
	monitor   *monitor.Monitor
	sets      *helmreleaseset.Controller
	engines   map[string]engine.Engine
	locks     *lease.Observer
	scheduler *schedule.Scheduler
	remotes   *remotes
	login     managed.Login
	waker     waker
	log       logr.Logger
	metrics   *metrics.Metrics
	posts     *notify.Queue

	dependencyWatches *dependencyWatches

	// servesPlans says that the cluster had the CRD of ReleasePlans when the controller started.
	servesPlans bool
	// inPod says that the controller acts as a service account.
	inPod bool

	lastPolicy atomic.Pointer[policyReading]

	countRuns sync.Once
	// states holds a *releaseState for each release.
	states sync.Map
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r.countRuns.Do(func() { r.occupySlots(ctx) })
	key := request.NamespacedName
	// A release that still waits for an object opens another.
	r.dependencyWatches.stop(key)
	hr := &helmv2.HelmRelease{}
	if !r.objects.watches(key.Namespace) {
		return reconcile.Result{}, nil
	}
	err := r.cache.Get(ctx, key, hr)
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if apierrors.IsNotFound(err) || !r.ours(hr) {
		r.poller.Forget(key)
		r.scheduler.Forget(key)
		r.states.Delete(key)
		return reconcile.Result{}, nil
	}

	req := &reconcileRequest{reconciler: r, releaseState: r.stateFor(hr), stored: hr.DeepCopy(), hr: hr}
	if req.cacheIsStale() {
		return reconcile.Result{RequeueAfter: retryDelay}, nil
	} else if again, waits := req.justQueued(); waits {
		return reconcile.Result{RequeueAfter: again}, nil
	}
	again, err := req.do(ctx)
	if err == nil {
		err = req.commit(ctx)
	}
	if err == nil && req.queued && !req.running && len(req.replaced) > 0 {
		req.queuedAt = req.stored.ResourceVersion
	}
	if !req.running && (err == nil || req.queued) {
		if !req.queued {
			r.scheduler.Dequeue(key)
		}
		r.scheduler.SetRunState(key, schedule.NoRun)
	}
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return reconcile.Result{RequeueAfter: conflictDelay}, nil
	case err != nil:
		return reconcile.Result{}, err
	case req.tidyAgain > 0 && (again == 0 || again > req.tidyAgain):
		again = req.tidyAgain
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

// ours says whether a HelmRelease is in this controller's shard.
func (r *reconciler) ours(hr *helmv2.HelmRelease) bool {
	return r.objects.watches(hr.Namespace) && r.selector.Matches(labels.Set(hr.Labels))
}

func (r *reconciler) stateFor(hr *helmv2.HelmRelease) *releaseState {
	if known, ok := r.states.Load(keyOf(hr)); ok {
		if state, _ := known.(*releaseState); state.uid == hr.UID {
			return state
		}
		// The name now belongs to another HelmRelease.
		r.scheduler.Forget(keyOf(hr))
	}
	state := &releaseState{uid: hr.UID, request: hr.Status.LastHandledReconcileAt}
	r.states.Store(keyOf(hr), state)
	return state
}

// occupySlots counts the runs that an earlier controller left live, before any new one is started.
func (r *reconciler) occupySlots(ctx context.Context) {
	for _, hr := range r.list(ctx, client.MatchingLabelsSelector{Selector: r.selector}) {
		if status.LastRun(&hr).Phase.Open() {
			r.scheduler.SetRunState(keyOf(&hr), schedule.Busy)
		}
	}
}
