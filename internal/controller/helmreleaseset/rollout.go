package helmreleaseset

import (
	"context"
	"errors"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
	"github.com/helmrun/helmrun/internal/release/status"
)

// rolloutReconciler owns a set's HelmReleases, its revisions, its snapshots, its waves, its members,
// its pending removal, and the conditions Accepted, ValuesCopied and Written.
type rolloutReconciler struct {
	*Controller
	// states holds a *setState for each set.
	states sync.Map
}

// setState is what is known of a set beyond its objects. Losing it costs a few reads.
type setState struct {
	uid       types.UID
	revisions revisions
	snapshots *snapshots
	recent    recent
	unsaved   unsavedRecords
	// leaving has the time at which each HelmRelease was first seen to have no target.
	leaving map[string]time.Time
	// rollbackNotes are the annotations that tell of the last rollback that a manifest asked for.
	rollbackNotes map[string]string
	// checked is the latest revision of one generation, kept for its compiled expressions.
	checked    *releaseset.Revision
	generation int64
}

// reconcileRequest is one reconcile of one set.
type reconcileRequest struct {
	*Controller
	*setState
	// stored is the set as the API server has it, and set the one whose status is being worked out.
	stored, set *v1alpha1.HelmReleaseSet
	releases    []helmv2.HelmRelease
	seen        snapshot
	events      []status.Event
	now, again  time.Time
}

// Reconcile implements reconcile.Reconciler.
func (r *rolloutReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	// Not from the cache: a suspension, a rollback or a wave's own state must not be missed.
	stored, err := r.get(ctx, r.Home.Client, request.NamespacedName)
	if stored == nil {
		if err == nil {
			r.states.Delete(request.NamespacedName)
		}
		return result(0, err)
	}
	known, _ := r.states.Load(request.NamespacedName)
	state, _ := known.(*setState)
	if state == nil || state.uid != stored.UID {
		state = &setState{uid: stored.UID, revisions: revisions{client: r.Home.Client}, snapshots: r.newSnapshots()}
		r.states.Store(request.NamespacedName, state)
	}
	req := &reconcileRequest{
		Controller: r.Controller,
		setState:   state,
		stored:     stored,
		set:        stored.DeepCopy(),
		now:        time.Now(),
	}
	err = req.do(ctx)
	// A write that has changed nothing causes no event, and its record must be saved all the same.
	if req.recent.waiting() || len(req.unsaved.byName) > 0 {
		req.requeueAt(time.Now().Add(recheckAfter))
	}
	if err != nil || req.again.IsZero() {
		return result(0, err)
	}
	return result(max(time.Until(req.again), conflictDelay), nil)
}

func (r *reconcileRequest) do(ctx context.Context) error {
	if err := r.readReleases(ctx); err != nil {
		return err
	}
	deleted := !r.set.DeletionTimestamp.IsZero()
	if err := releaseset.CheckLegacyRecords(r.set, r.releases); err != nil && !deleted {
		return r.refuse(ctx, err)
	}
	r.syncRecords()
	if err := r.migrateRecords(ctx); err != nil {
		return err
	}
	if deleted {
		return r.finalize(ctx)
	}
	if err := r.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) {
		controllerutil.AddFinalizer(set, v1alpha1.Finalizer)
	}); err != nil {
		return err
	}
	if err := r.acceptRollback(ctx); err != nil {
		return err
	}
	// A HelmRelease that refuses these must not keep a fix from the others.
	maintainErr := r.maintainChildren(ctx)
	observed, err := r.accept(ctx)
	if err != nil {
		return errors.Join(r.refuse(ctx, err), maintainErr)
	}
	releaseset.SetCondition(
		r.set,
		v1alpha1.AcceptedCondition,
		metav1.ConditionTrue,
		v1alpha1.SucceededReason,
		"The spec is valid for all its clusters",
	)
	input, err := r.rolloutInput(ctx, observed)
	if err != nil {
		return err
	}
	var plan rollout.Plan
	if input.Revision != "" {
		plan = rollout.Next(input)
	}
	moves, leavers := r.gateRemovals(observed, plan.Moves)
	if input.Revision != "" {
		r.notePlan(plan, observed)
	}
	if !equality.Semantic.DeepEqual(r.stored.Status.PendingRemoval, r.set.Status.PendingRemoval) {
		// Ready must not name a list that has been replaced.
		releaseset.Summarize(r.set, observed, r.Monitor)
	}
	pinned := r.pinLateSnapshots(ctx, observed)
	adopted := r.adopt(ctx, observed, moves)
	releaseset.StorePendingMoves(r.set, moves)
	// Stored first: a stale view of the set is refused here, and moves no HelmRelease.
	if err := r.commit(ctx); err != nil {
		return err
	}
	written := errors.Join(maintainErr, pinned, adopted, r.move(ctx, observed, moves), r.deleteLeavers(ctx, leavers))
	if err := r.noteWrites(ctx, written); err != nil {
		return err
	}
	// Until a set that has lost its status knows its latest revision again, any stored one may be that.
	if r.set.Status.LatestRevision == "" {
		return nil
	}
	if err := r.revisions.prune(ctx, r.set, observed); err != nil {
		return err
	}
	return r.pruneSnapshots(ctx)
}

func (r *reconcileRequest) readReleases(ctx context.Context) error {
	cached, err := r.Controller.releases(ctx, r.set.Namespace)
	if err != nil {
		return err
	}
	merged, err := r.recent.over(ctx, r.Home.Client, cached)
	if err == nil {
		r.releases = merged
	}
	return err
}

func (r *reconcileRequest) requeueAt(at time.Time) {
	if r.again.IsZero() || !at.IsZero() && at.Before(r.again) {
		r.again = at
	}
}

func (r *reconcileRequest) commit(ctx context.Context) error {
	events := r.events
	r.events = nil
	return r.Controller.commit(ctx, r.stored, r.set, events...)
}

// editMetadata stores an edit of the set's finalizers or annotations, if it changes them.
func (r *reconcileRequest) editMetadata(
	ctx context.Context, edit func(*v1alpha1.HelmReleaseSet), options ...client.PatchOption,
) error {
	edited := r.stored.DeepCopy()
	if edit(edited); equality.Semantic.DeepEqual(edited.ObjectMeta, r.stored.ObjectMeta) {
		return nil
	}
	patch := client.MergeFromWithOptions(r.stored, client.MergeFromWithOptimisticLock{})
	if err := r.Home.Client.Patch(ctx, edited, patch, options...); err != nil {
		return err
	}
	r.stored, r.set.ObjectMeta = edited, *edited.ObjectMeta.DeepCopy()
	return nil
}

// markFalse sets a condition to False, with an event if it said something else.
func (r *reconcileRequest) markFalse(conditionType, reason, message string) {
	before := meta.FindStatusCondition(r.set.Status.Conditions, conditionType).DeepCopy()
	releaseset.SetCondition(r.set, conditionType, metav1.ConditionFalse, reason, message)
	if before == nil || before.Reason != reason || before.ObservedGeneration != r.set.Generation {
		r.events = append(r.events, status.Event{Warning: true, Reason: reason, Message: message})
	}
}

// noteWrites tells of writes that have failed, as when a webhook or a quota refuses them.
func (r *reconcileRequest) noteWrites(ctx context.Context, err error) error {
	if refusal, refused := errors.AsType[*writeError](err); refused {
		r.markFalse(v1alpha1.WrittenCondition, v1alpha1.WriteFailedReason, refusal.Error())
		r.requeueAt(r.now.Add(refusalDelay))
		return r.commit(ctx)
	} else if err == nil {
		meta.RemoveStatusCondition(&r.set.Status.Conditions, v1alpha1.WrittenCondition)
		return r.commit(ctx)
	}
	return err
}
