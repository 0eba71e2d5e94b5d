package helmrelease

import (
	"context"
	"sync/atomic"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
)

// reconcileTimeout keeps a cluster that doesn't answer from holding a worker.
const reconcileTimeout = 30 * time.Second

// releaseState is what is known of a release beyond its status. Losing it costs a poll or a retry, and nothing more.
type releaseState struct {
	uid types.UID
	// run is the controller's latest, which the caches may not have yet.
	run runIdentity
	// attempts is the highest attempt that is known to have been made.
	attempts int
	// recordedBegan is when the last run by hand began whose ReleaseRun the controller has seen to.
	recordedBegan int
	// tidyAgain is when to look at the release's ReleaseRuns again though no event comes, or 0.
	tidyAgain time.Duration
	// request is the last request to reconcile, and revision the last Helm revision, that was seen.
	request  string
	revision int
	// pollAfter is the time before which a poll is too old to decide on.
	pollAfter time.Time
	// recorded is the chart of the newest revision, if the source must be told of that and the status did not have it.
	recorded *helmv2.Snapshot
	// refreshed is the last state in which the copy of the installed chart was found up to date.
	refreshed copyState
	// repolled is the last attempt whose failure was followed by a poll.
	repolled int
	// blockedRuns counts the runs that have changed nothing since a rollback was last asked for.
	blockedRuns int
	// rollbackNotes are the annotations that tell of a manifest's request to roll back, as they were last seen.
	rollbackNotes map[string]string
	// rollbackBy is who has made the open request to roll back.
	rollbackBy rollbackRequester
	// failedMarks counts the failures to mark its release as kept.
	failedMarks int
	// working is the release that the last run was started for.
	working releaseref.Target
	// pendingSince is when the wait for a poll began.
	pendingSince time.Time
	// planSeen is the last plan, and the decision on it, that was seen.
	planSeen planVersion
	// planAnnounced is the ID of the last plan for which a decision was requested.
	planAnnounced string
	// blockedAt is when an obstacle was last reported.
	blockedAt time.Time
	stopwatch stopwatch
	verdicts  verdictCounter
	idle      idlePeriod
	// awaited is the call to the remote cluster that the last reconcile could not wait for.
	awaited *call
	// known is the last desired state that was made. The reconciles of the release's dependents use it too.
	known  atomic.Pointer[knownState]
	inSync inSyncState
	expectations
}

// reconcileRequest is one reconcile of one release.
type reconcileRequest struct {
	*reconciler
	*releaseState
	// stored is the HelmRelease as the API server has it, and hr the one whose status is being worked out.
	stored, hr *helmv2.HelmRelease
	events     []status.Event
	// plan is the release's ReleasePlan, if it has one and that was read.
	plan *v1alpha1.ReleasePlan
	// records are the release's ReleaseRuns, oldest first.
	records []recordMetadata
	// unrecorded is the newest revision, if the run by hand that made it has no ReleaseRun yet.
	unrecorded *decide.Revision
	// running and queued say what the release needs of the slots.
	running, queued bool
	// rules is the policy, once it is read.
	rules *policyReading
	// watched is what the watches showed before this reconcile's requests, and composed the desired state that it made.
	watched  watchDigest
	composed *knownState
	// staleCopy says that the copy of the installed chart could not be brought up to date.
	staleCopy bool
	// wantedInputs is the digest of what the findings of the run that is wanted would rest on.
	wantedInputs string
	// correcting says that the run which is wanted will only correct drift.
	correcting bool
	// objectWatched says that a watch is open on the object that the release waits for.
	objectWatched bool
	// wait has the details of the wait that Ready is to tell of, if there are any.
	wait *status.Wait
}

// do works out the release's status and starts what it needs. It returns when to look again, or 0 to wait for an event.
func (r *reconcileRequest) do(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	if err := r.syncRunStatus(ctx); err != nil {
		return 0, err
	}
	r.timeRun()
	r.countVerdict()
	r.handleReconcileRequest()
	if err := r.acceptRollback(ctx); err != nil {
		return 0, err
	}
	if again, done, err := r.reconcilePlan(ctx); done || err != nil {
		return again, err
	}
	deleted := !r.hr.DeletionTimestamp.IsZero()
	if !deleted {
		if err := r.editMetadata(ctx, func(hr *helmv2.HelmRelease) {
			controllerutil.AddFinalizer(hr, names.Finalizer)
		}); err != nil {
			return 0, err
		}
		if again, pending, err := r.rollBack(ctx); pending || err != nil {
			return again, err
		}
	}
	switch {
	case r.running:
		return r.reconcileActiveRun(ctx)
	case deleted:
		return r.remove(ctx)
	case r.hr.Spec.Suspend:
		r.poller.Forget(keyOf(r.hr))
		status.Suspended(r.hr)
		return 0, nil
	}
	return r.reconcileRelease(ctx)
}

// handleReconcileRequest asks for a fresh poll after a request to reconcile,
// and after a run that may have failed on a stale pin.
func (r *reconcileRequest) handleReconcileRequest() {
	if request := r.hr.Annotations[fluxmeta.ReconcileRequestAnnotation]; request != r.request {
		r.request, r.pollAfter = request, time.Now()
		r.scheduler.SkipBackoff(keyOf(r.hr))
	}
	if last := r.lastRun(); last.Phase == v1alpha1.RunBlocked && last.Attempt != r.repolled {
		r.repolled, r.pollAfter = last.Attempt, time.Now()
		r.blockedRuns++
		if status.Refused(r.hr) {
			// The run has checked the signatures anew, and a poll would go by what it had found earlier.
			r.poller.Recheck(keyOf(r.hr))
		}
	}
}

// answer says that the last request to reconcile has been acted on.
func (r *reconcileRequest) answer() {
	if r.request != "" {
		r.hr.Status.LastHandledReconcileAt = r.request
	}
}

// commit stores the status if it has changed, and only then records the events that go with it.
func (r *reconcileRequest) commit(ctx context.Context) error {
	if !r.running {
		status.EndWindowWait(r.hr)
	}
	if err := r.storeWait(ctx); err != nil {
		return err
	}
	changed, err := status.Patch(ctx, r.home.Client, r.stored, r.hr)
	if err != nil || !changed {
		return err
	}
	r.wrote(r.hr)
	r.stored = r.hr.DeepCopy()
	r.record(ctx, r.events...)
	r.events = nil
	return nil
}

func (r *reconcileRequest) record(ctx context.Context, events ...status.Event) {
	r.reconciler.record(ctx, r.hr, events...)
}

// editMetadata stores an edit of the HelmRelease's finalizers or annotations, if it changes them.
func (r *reconcileRequest) editMetadata(
	ctx context.Context,
	edit func(*helmv2.HelmRelease),
	options ...client.PatchOption,
) error {
	edited := r.stored.DeepCopy()
	if edit(edited); equality.Semantic.DeepEqual(edited.ObjectMeta, r.stored.ObjectMeta) {
		return nil
	}
	patch := client.MergeFromWithOptions(r.stored, client.MergeFromWithOptimisticLock{})
	if err := r.home.Client.Patch(ctx, edited, patch, options...); err != nil {
		return err
	}
	r.wrote(edited)
	rollbackrequest.TrimManagedFields(edited)
	r.stored, r.hr.ObjectMeta = edited, *edited.ObjectMeta.DeepCopy()
	return nil
}
