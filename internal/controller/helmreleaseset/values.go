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
func (p *pass) latestRevision(ctx context.Context, survey releaseset.Observation) (*releaseset.Revision, error) {
	valuesFrom := p.set.Status.ValuesFrom
	if valuesFrom != nil && valuesFrom.RequestedAt != p.set.Status.Poll.RequestedAt {
		// Whoever asks for a reconcile may just have edited an object, which the cache need not show yet.
		p.snapshots.contents.Clear()
		valuesFrom.RequestedAt = p.set.Status.Poll.RequestedAt
	}
	for _, revision := range p.revisions.byID {
		p.snapshots.remember(revision.SnapshotsInUse())
	}
	late, lateErr := p.takeLateSnapshots(ctx, survey)
	for id, snapshots := range late {
		if err := p.revisions.addLateSnapshots(ctx, p.set, id, snapshots); err != nil {
			return nil, err
		}
	}
	snapshots, err := p.takeSnapshots(ctx, p.checked, survey)
	switch {
	case ctx.Err() != nil || errors.Is(err, errBehind) || errors.Is(lateErr, errBehind):
		return nil, errors.Join(err, lateErr, ctx.Err())
	case err != nil:
		p.noteValuesError(err)
		return nil, nil
	case lateErr != nil:
		p.noteValuesError(lateErr)
		return nil, nil
	}
	meta.RemoveStatusCondition(&p.set.Status.Conditions, v1alpha1.ValuesCopiedCondition)
	if !releaseset.Resolved(p.set) {
		return nil, nil
	}
	return p.identify(releaseset.Latest(p.set.DeepCopy()), snapshots, survey), nil
}

func (p *pass) takeSnapshots(
	ctx context.Context, revision *releaseset.Revision, survey releaseset.Observation,
) (v1alpha1.Snapshots, error) {
	sources, err := revision.ValuesSources(survey)
	if err != nil {
		return nil, err
	}
	return p.snapshots.take(ctx, p.set, sources)
}

// takeLateSnapshots returns snapshots for the stored revisions that have none, by ID. Their HelmReleases have been
// reading the objects themselves, so the present content is what they have.
func (p *pass) takeLateSnapshots(
	ctx context.Context,
	survey releaseset.Observation,
) (map[string]v1alpha1.Snapshots, error) {
	late := map[string]v1alpha1.Snapshots{}
	for id, revision := range p.revisions.byID {
		if revision.SnapshotsInUse() != nil || revision.Check() != nil {
			continue
		}
		snapshots, err := p.takeSnapshots(ctx, revision, survey)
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
func (p *pass) identify(
	revision *releaseset.Revision, snapshots v1alpha1.Snapshots, survey releaseset.Observation,
) *releaseset.Revision {
	bare := revision.WithSnapshots(nil)
	bare.LateSnapshots = snapshots
	if stored := p.revisions.byID[bare.ID()]; stored != nil {
		if maps.Equal(stored.LateSnapshots, snapshots) {
			return bare
		}
		return revision.WithSnapshots(snapshots)
	}
	// Its ControllerRevision is lost, as when a backup has left those out.
	hold, _ := releaseset.HoldOf(p.set)
	inUse := hold.From == bare.ID()
	for m := range survey.Members() {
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

func (p *pass) noteValuesError(err error) {
	p.fault(v1alpha1.ValuesCopiedCondition, string(failure.ValuesError),
		"No new revision is rolled out, as "+err.Error())
	// A missing object is watched, but no event tells of a right or a quota.
	if _, missing := errors.AsType[missingError](err); !missing {
		p.lookAgain(p.now.Add(refusalDelay))
	}
}

// noteLatest puts the latest revision into the status, with an event if only its values are new.
func (p *pass) noteLatest(latest *releaseset.Revision) {
	sum := &p.set.Status
	last := p.revisions.byID[sum.LatestRevision]
	if last != nil && last.ID() != latest.ID() && last.WithSnapshots(nil).ID() == latest.WithSnapshots(nil).ID() {
		p.events = append(p.events, status.Event{Reason: v1alpha1.NewValuesReason, Message: fmt.Sprintf(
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
// and no end of a suspension, as it changes no values. The survey gets what was written.
func (p *pass) pinLateSnapshots(ctx context.Context, survey releaseset.Observation) error {
	var members []*releaseset.Member
	var pinned []releaseset.Member
	for m := range survey.Members() {
		revision := p.revisions.byID[m.Record.Revision]
		if revision == nil {
			continue
		}
		if hr := revision.PinLateSnapshots(*m); hr != nil {
			members = append(members, m)
			pinned = append(pinned, releaseset.Member{Cluster: m.Cluster, Child: hr})
		}
	}
	return p.forEach(pinned, func(i int, m releaseset.Member) error {
		if err := p.put(ctx, m.Child); err != nil {
			return err
		}
		members[i].Child, members[i].Record = m.Child, releaseset.RecordOf(m.Child)
		return nil
	})
}

// pruneSnapshots leaves them all while a revision is in the making, which has its snapshots before it is stored.
func (p *pass) pruneSnapshots(ctx context.Context) error {
	failing := meta.IsStatusConditionFalse(p.set.Status.Conditions, v1alpha1.ValuesCopiedCondition)
	if failing || !releaseset.Resolved(p.set) {
		return nil
	}
	return p.deleteUnusedSnapshots(ctx)
}

// deleteUnusedSnapshots deletes the set's snapshots that no stored revision has and no HelmRelease reads.
// It goes by their labels, as a restore from a backup leaves them with no owner.
func (p *pass) deleteUnusedSnapshots(ctx context.Context) error {
	unused := map[string]*metav1.PartialObjectMetadata{}
	for _, kind := range []string{releaseset.ConfigMapKind, releaseset.SecretKind} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind + "List"))
		err := p.cache.List(ctx, &list,
			client.InNamespace(p.set.Namespace), client.MatchingLabels(snapshotLabels(p.set)))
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
	for _, revision := range p.revisions.byID {
		keep(revision.SnapshotsInUse())
	}
	for i := 0; i < len(p.releases) && len(unused) > 0; i++ {
		keep(releaseset.SnapshotsOf(&p.releases[i]))
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		kind := unused[name].Kind
		if err := p.snapshotWriter.Delete(ctx, unused[name]); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the snapshot %s %s: %w", kind, name, err)
		}
		p.snapshots.forget(releaseset.ValuesObject{Kind: kind, Name: name})
	}
	return nil
}
