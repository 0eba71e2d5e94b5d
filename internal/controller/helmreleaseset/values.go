package helmreleaseset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/status"
)

// latestRevision returns the revision that the spec, the source and the objects in valuesFrom ask for.
// It is nil while the source has not answered or the values can't be copied, which the conditions then say.
func (r *reconcileRequest) latestRevision(
	ctx context.Context, observed releaseset.Observation,
) (*releaseset.Revision, error) {
	valuesFrom := r.set.Status.ValuesFrom
	if valuesFrom != nil && valuesFrom.RequestedAt != r.set.Status.Poll.RequestedAt {
		// Whoever asks for a reconcile may just have edited an object, which the cache need not show yet.
		r.snapshots.contents.Clear()
		valuesFrom.RequestedAt = r.set.Status.Poll.RequestedAt
	}
	for _, revision := range r.revisions.byID {
		r.snapshots.remember(revision.SnapshotsInUse())
	}
	late, lateErr := r.takeLateSnapshots(ctx, observed)
	for id, snapshots := range late {
		if err := r.revisions.addLateSnapshots(ctx, r.set, id, snapshots); err != nil {
			return nil, err
		}
	}
	snapshots, err := r.takeSnapshots(ctx, r.checked, observed)
	switch {
	case ctx.Err() != nil || errors.Is(err, errStaleCache) || errors.Is(lateErr, errStaleCache):
		return nil, errors.Join(err, lateErr, ctx.Err())
	case err != nil:
		r.noteValuesError(err)
		return nil, nil
	case lateErr != nil:
		r.noteValuesError(lateErr)
		return nil, nil
	}
	meta.RemoveStatusCondition(&r.set.Status.Conditions, v1alpha1.ValuesCopiedCondition)
	if !releaseset.Resolved(r.set) {
		return nil, nil
	}
	return r.identify(releaseset.Latest(r.set.DeepCopy()), snapshots, observed), nil
}

func (r *reconcileRequest) takeSnapshots(
	ctx context.Context, revision *releaseset.Revision, observed releaseset.Observation,
) (v1alpha1.Snapshots, error) {
	sources, err := revision.ValuesSources(observed)
	if err != nil {
		return nil, err
	}
	return r.snapshots.take(ctx, r.set, sources)
}

// takeLateSnapshots returns snapshots for the stored revisions that have none, by ID. Their HelmReleases have been
// reading the objects themselves, so the present content is what they have.
func (r *reconcileRequest) takeLateSnapshots(
	ctx context.Context,
	observed releaseset.Observation,
) (map[string]v1alpha1.Snapshots, error) {
	late := map[string]v1alpha1.Snapshots{}
	for id, revision := range r.revisions.byID {
		if revision.SnapshotsInUse() != nil || revision.Check() != nil {
			continue
		}
		snapshots, err := r.takeSnapshots(ctx, revision, observed)
		if _, missing := errors.AsType[missingError](err); missing {
			// An old revision may name an object that is long gone. It gets its snapshots if that comes back.
			continue
		} else if err != nil {
			return late, err
		}
		if snapshots != nil {
			late[id] = snapshots
		}
	}
	return late, nil
}

// identify gives a revision its snapshots. One that was made without any keeps its ID until its values change.
func (r *reconcileRequest) identify(
	revision *releaseset.Revision, snapshots v1alpha1.Snapshots, observed releaseset.Observation,
) *releaseset.Revision {
	bare := revision.WithSnapshots(nil)
	bare.LateSnapshots = snapshots
	if stored := r.revisions.byID[bare.ID()]; stored != nil {
		if maps.Equal(stored.LateSnapshots, snapshots) {
			return bare
		}
		return revision.WithSnapshots(snapshots)
	}
	// Its ControllerRevision is lost, as when a backup has left those out.
	hold, _ := releaseset.HoldOf(r.set)
	inUse := hold.From == bare.ID()
	for m := range observed.Members() {
		if m.Record.Revision != bare.ID() {
			continue
		}
		if releaseset.SnapshotsOf(m.Child) != nil {
			// It has had late snapshots, which may be of other values.
			return revision.WithSnapshots(snapshots)
		}
		inUse = true
	}
	if inUse {
		return bare
	}
	return revision.WithSnapshots(snapshots)
}

func (r *reconcileRequest) noteValuesError(err error) {
	r.markFalse(v1alpha1.ValuesCopiedCondition, string(failure.ValuesError),
		"No new revision is rolled out, as "+err.Error())
	// A missing object is watched, but no event tells of a right or a quota.
	if _, missing := errors.AsType[missingError](err); !missing {
		r.requeueAt(r.now.Add(refusalDelay))
	}
}

// noteLatest puts the latest revision into the status, with an event if only its values are new.
func (r *reconcileRequest) noteLatest(latest *releaseset.Revision) {
	sum := &r.set.Status
	last := r.revisions.byID[sum.LatestRevision]
	if last != nil && last.ID() != latest.ID() && last.SameButForValues(latest) {
		r.events = append(r.events, status.Event{Reason: v1alpha1.NewValuesReason, Message: fmt.Sprintf(
			"Revision %s has the new content of %s", latest.ID(), strings.Join(latest.ChangedSources(last), ", "))})
	}
	sum.LatestRevision, sum.ValuesFrom = latest.ID(), nil
	if latest.SnapshotsInUse() != nil {
		sum.ValuesFrom = &v1alpha1.ValuesFromStatus{
			Snapshots: maps.Clone(latest.Snapshots), RequestedAt: sum.Poll.RequestedAt,
		}
	}
}

// pinLateSnapshots pins the HelmReleases that still read the objects in valuesFrom themselves. It waits for no wave
// and no end of a suspension, as it changes no values. The observation gets what was written.
func (r *reconcileRequest) pinLateSnapshots(ctx context.Context, observed releaseset.Observation) error {
	var members []*releaseset.Member
	var pinned []releaseset.Member
	for m := range observed.Members() {
		revision := r.revisions.byID[m.Record.Revision]
		if revision == nil {
			continue
		}
		if changed, needed := revision.PinLateSnapshots(*m); needed {
			members, pinned = append(members, m), append(pinned, changed)
		}
	}
	return r.forEach(pinned, func(i int, m releaseset.Member) error {
		if err := r.putMember(ctx, m); err != nil {
			return err
		}
		*members[i] = m
		return nil
	})
}

// pruneSnapshots leaves them all while a revision is in the making, which has its snapshots before it is stored.
func (r *reconcileRequest) pruneSnapshots(ctx context.Context) error {
	failing := meta.IsStatusConditionFalse(r.set.Status.Conditions, v1alpha1.ValuesCopiedCondition)
	if failing || !releaseset.Resolved(r.set) {
		return nil
	}
	return r.deleteUnusedSnapshots(ctx)
}

// deleteUnusedSnapshots deletes the set's snapshots that no stored revision has and no HelmRelease reads.
// It goes by their labels, as a restore from a backup leaves them with no owner.
func (r *reconcileRequest) deleteUnusedSnapshots(ctx context.Context) error {
	unused := map[string]*metav1.PartialObjectMetadata{}
	for _, kind := range []string{releaseset.ConfigMapKind, releaseset.SecretKind} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
		err := r.cache.List(ctx, &list,
			client.InNamespace(r.set.Namespace), client.MatchingLabels(snapshotLabels(r.set)))
		if err != nil {
			return err
		}
		for _, item := range list.Items {
			unused[item.Name] = metadataOf(item.Namespace, releaseset.ValuesObject{Kind: kind, Name: item.Name})
		}
	}
	keep := func(snapshots v1alpha1.Snapshots) {
		for _, name := range snapshots {
			delete(unused, name)
		}
	}
	for _, revision := range r.revisions.byID {
		keep(revision.SnapshotsInUse())
	}
	for i := 0; i < len(r.releases) && len(unused) > 0; i++ {
		keep(releaseset.SnapshotsOf(&r.releases[i]))
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		kind := unused[name].Kind
		if err := r.snapshotWriter.Delete(ctx, unused[name]); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the snapshot %s %s: %w", kind, name, err)
		}
		r.snapshots.forget(releaseset.ValuesObject{Kind: kind, Name: name})
	}
	return nil
}
