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

// roller owns a set's HelmReleases, its revisions, its snapshots, its waves, its pending removal,
// and the conditions Accepted, ValuesCopied and Written.
type roller struct {
	*Controller
	// memories holds a *memory for each set.
	memories sync.Map
}

// memory is what is known of a set beyond its objects. Losing it costs a few reads.
type memory struct {
	uid       types.UID
	revisions revisions
	snapshots *snapshots
	recent    recent
	// leaving has the time at which each HelmRelease was first seen to have no target.
	leaving map[string]time.Time
	// rollbackNotes are the annotations that tell of the last rollback that a manifest asked for.
	rollbackNotes map[string]string
	// checked is the latest revision of one generation, kept for its compiled expressions.
	checked    *releaseset.Revision
	generation int64
}

// pass is one look at one set.
type pass struct {
	*Controller
	*memory
	// stored is the set as the API server has it, and set the one whose status is being worked out.
	stored, set *v1alpha1.HelmReleaseSet
	releases    []helmv2.HelmRelease
	seen        snapshot
	events      []status.Event
	now, again  time.Time
}

// Reconcile implements reconcile.Reconciler.
func (r *roller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	// Not from the cache: a suspension, a rollback or a wave's own state must not be missed.
	stored, err := r.get(ctx, r.Home.Client, request.NamespacedName)
	if stored == nil {
		if err == nil {
			r.memories.Delete(request.NamespacedName)
		}
		return result(0, err)
	}
	known, _ := r.memories.Load(request.NamespacedName)
	m, _ := known.(*memory)
	if m == nil || m.uid != stored.UID {
		m = &memory{uid: stored.UID, revisions: revisions{client: r.Home.Client}, snapshots: r.newSnapshots()}
		r.memories.Store(request.NamespacedName, m)
	}
	p := &pass{Controller: r.Controller, memory: m, stored: stored, set: stored.DeepCopy(), now: time.Now()}
	err = p.do(ctx)
	if p.recent.waiting() {
		p.lookAgain(time.Now().Add(recheckAfter))
	}
	if err != nil || p.again.IsZero() {
		return result(0, err)
	}
	return result(max(time.Until(p.again), conflictDelay), nil)
}

func (p *pass) do(ctx context.Context) error {
	if err := p.readReleases(ctx); err != nil {
		return err
	}
	if !p.set.DeletionTimestamp.IsZero() {
		return p.finalize(ctx)
	}
	if err := p.editMetadata(
		ctx,
		func(set *v1alpha1.HelmReleaseSet) { controllerutil.AddFinalizer(set, v1alpha1.Finalizer) },
	); err != nil {
		return err
	}
	if err := p.acceptRollback(ctx); err != nil {
		return err
	}
	// A HelmRelease that refuses these must not keep a fix from the others.
	tended := p.tend(ctx)
	survey, err := p.accept(ctx)
	if err != nil {
		return errors.Join(p.refuse(ctx, err), tended)
	}
	releaseset.SetCondition(
		p.set,
		v1alpha1.AcceptedCondition,
		metav1.ConditionTrue,
		v1alpha1.SucceededReason,
		"The spec is valid for all its clusters",
	)
	situation, err := p.situate(ctx, survey)
	if err != nil {
		return err
	}
	var plan rollout.Plan
	if situation.Revision != "" {
		plan = rollout.Next(situation)
	}
	moves, leavers := p.gateRemovals(survey, plan.Moves)
	if situation.Revision != "" {
		p.notePlan(plan, survey)
	}
	if !equality.Semantic.DeepEqual(p.stored.Status.PendingRemoval, p.set.Status.PendingRemoval) {
		// Ready must not name a list that has been replaced.
		releaseset.Summarize(p.set, survey)
	}
	pinned := p.pinLateSnapshots(ctx, survey)
	// A set must not be Ready with a HelmRelease that its deletion would leave behind.
	adopted := p.adopt(ctx, survey, moves)
	// Stored first: a stale view of the set is refused here, and moves no HelmRelease.
	if err := p.commit(ctx); err != nil {
		return err
	}
	written := errors.Join(tended, pinned, adopted, p.move(ctx, survey, moves), p.dismiss(ctx, leavers))
	if err := p.noteWrites(ctx, written); err != nil {
		return err
	}
	// Until a set that has lost its status knows its latest revision again, any stored one may be that.
	if p.set.Status.LatestRevision == "" {
		return nil
	}
	if err := p.revisions.prune(ctx, p.set, survey); err != nil {
		return err
	}
	return p.pruneSnapshots(ctx)
}

func (p *pass) readReleases(ctx context.Context) error {
	cached, err := p.Controller.releases(ctx, p.set.Namespace)
	if err != nil {
		return err
	}
	merged, err := p.recent.over(ctx, p.Home.Client, cached)
	if err == nil {
		p.releases = merged
	}
	return err
}

func (p *pass) lookAgain(at time.Time) {
	if p.again.IsZero() || !at.IsZero() && at.Before(p.again) {
		p.again = at
	}
}

func (p *pass) commit(ctx context.Context) error {
	events := p.events
	p.events = nil
	return p.Controller.commit(ctx, p.stored, p.set, events...)
}

// editMetadata stores an edit of the set's finalizers or annotations, if it changes them.
func (p *pass) editMetadata(
	ctx context.Context, edit func(*v1alpha1.HelmReleaseSet), options ...client.PatchOption,
) error {
	edited := p.stored.DeepCopy()
	if edit(edited); equality.Semantic.DeepEqual(edited.ObjectMeta, p.stored.ObjectMeta) {
		return nil
	}
	patch := client.MergeFromWithOptions(p.stored, client.MergeFromWithOptimisticLock{})
	if err := p.Home.Client.Patch(ctx, edited, patch, options...); err != nil {
		return err
	}
	p.stored, p.set.ObjectMeta = edited, *edited.ObjectMeta.DeepCopy()
	return nil
}

// fault sets a condition to False, with an event if it said something else.
func (p *pass) fault(conditionType, reason, message string) {
	before := meta.FindStatusCondition(p.set.Status.Conditions, conditionType).DeepCopy()
	releaseset.SetCondition(p.set, conditionType, metav1.ConditionFalse, reason, message)
	if before == nil || before.Reason != reason || before.ObservedGeneration != p.set.Generation {
		p.events = append(p.events, status.Event{Warning: true, Reason: reason, Message: message})
	}
}

// noteWrites tells of writes that have failed, as when a webhook or a quota refuses them.
func (p *pass) noteWrites(ctx context.Context, err error) error {
	if refusal, refused := errors.AsType[*writeError](err); refused {
		p.fault(v1alpha1.WrittenCondition, v1alpha1.WriteFailedReason, refusal.Error())
		p.lookAgain(p.now.Add(refusalDelay))
		return p.commit(ctx)
	} else if err == nil {
		meta.RemoveStatusCondition(&p.set.Status.Conditions, v1alpha1.WrittenCondition)
		return p.commit(ctx)
	}
	return err
}
