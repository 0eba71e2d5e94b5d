package helmreleaseset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
	"github.com/helmrun/helmrun/internal/release/status"
)

// writers is how many of a set's HelmReleases are written at once.
const writers = 8

// writeError is a write that trying again at once would not mend.
type writeError struct {
	name string
	err  error
}

func (e *writeError) Error() string {
	return fmt.Sprintf("HelmRelease %s can't be written: %v", e.name, e.err)
}

// forEach writes for all the members, whatever becomes of any one.
func (r *reconcileRequest) forEach(members []releaseset.Member, write func(i int, m releaseset.Member) error) error {
	var group errgroup.Group
	group.SetLimit(writers)
	errs := make([]error, len(members))
	for i, m := range members {
		group.Go(func() error {
			if err := write(i, m); cacheIsStale(err) {
				errs[i] = errStaleCache
			} else if err != nil {
				errs[i] = &writeError{releaseset.ChildName(r.set.Name, m.Cluster.Name), err}
			}
			return nil
		})
	}
	_ = group.Wait() // errs has them all.
	return errors.Join(errs...)
}

// put creates or replaces a HelmRelease. It fails if that has changed since it was read.
func (r *reconcileRequest) put(ctx context.Context, hr *helmv2.HelmRelease) (err error) {
	// The CRD of an older Flux would otherwise drop a field that the set's has, such as a signature's trusted root.
	owner, strict := client.FieldOwner(names.FieldManager), client.FieldValidation(metav1.FieldValidationStrict)
	if hr.ResourceVersion == "" {
		err = r.Home.Client.Create(ctx, hr, owner, strict)
	} else {
		err = r.Home.Client.Update(ctx, hr, owner, strict)
	}
	if err == nil {
		r.recent.add(hr.DeepCopy())
	}
	return err
}

func (r *reconcileRequest) move(ctx context.Context, observed releaseset.Observation, moves []rollout.Move) error {
	if len(moves) == 0 {
		return nil
	}
	byName := map[string]releaseset.Member{}
	for _, wave := range observed.Waves {
		for _, m := range wave.Members {
			byName[m.Cluster.Name] = m
		}
	}
	members, shard := make([]releaseset.Member, len(moves)), r.shardLabels()
	for i, move := range moves {
		members[i] = byName[move.Cluster]
		if revision := r.revisions.byID[move.Revision]; revision != nil {
			// It compiles on first use, which the writers must not race for. For returns any error again.
			_ = revision.Check()
		}
	}
	return r.forEach(members, func(i int, m releaseset.Member) error { return r.writeMember(ctx, m, moves[i], shard) })
}

func (r *reconcileRequest) writeMember(
	ctx context.Context, m releaseset.Member, move rollout.Move, shard []string,
) error {
	revision := r.revisions.byID[move.Revision]
	if revision == nil {
		return fmt.Errorf(
			"the ControllerRevision of revision %s is gone, so it waits until a rollout reaches wave %s",
			move.Revision, move.Wave,
		)
	}
	desired, err := revision.For(ctx, move.Wave, m.Cluster)
	if err != nil {
		return fmt.Errorf("in revision %s, which wave %s has: %w", move.Revision, move.Wave, err)
	}
	written, changed, err := desired.Write(r.set, m, shard, r.now)
	if err != nil {
		return err
	}
	hr := written.Child
	if m.Child != nil && requestOf(hr) != requestOf(m.Child) {
		r.ownRequests.Store(client.ObjectKeyFromObject(hr), requestOf(hr))
	}
	if err := r.put(ctx, hr); err != nil {
		r.ownRequests.Delete(client.ObjectKeyFromObject(hr))
		return err
	}
	written.Record.Observe(hr)
	r.unsaved.add(written.Record)
	if changed && written.Record.Desired == m.Record.Desired {
		r.record(ctx, r.set, status.Event{Warning: true, Reason: v1alpha1.EditRevertedReason, Message: fmt.Sprintf(
			"HelmRelease %s was edited, and has been put back. Edit the set instead, or suspend the HelmRelease first",
			hr.Name,
		)})
	}
	return nil
}

// adopt takes over the targeted HelmReleases that have the set's labels and no owner. A move does so too.
func (r *reconcileRequest) adopt(ctx context.Context, observed releaseset.Observation, moves []rollout.Move) error {
	var orphans []releaseset.Member
	for _, wave := range observed.Waves {
		for _, m := range wave.Members {
			if m.Child != nil && !metav1.IsControlledBy(m.Child, r.set) &&
				!slices.ContainsFunc(moves, func(move rollout.Move) bool { return move.Cluster == m.Cluster.Name }) {
				orphans = append(orphans, m)
			}
		}
	}
	return r.forEach(orphans, func(_ int, m releaseset.Member) error {
		adopted, _ := m.Inherit(r.set, r.shardLabels())
		return r.putMember(ctx, adopted)
	})
}

// maintainChildren does what can't wait for a wave's turn, or for a mistake to be mended.
func (r *reconcileRequest) maintainChildren(ctx context.Context) error {
	var inheriting, overdue []releaseset.Member
	shard := r.shardLabels()
	for _, m := range releaseset.Children(r.set, r.releases) {
		if !metav1.IsControlledBy(m.Child, r.set) {
			continue
		}
		if r.overdue(ctx, m) {
			overdue = append(overdue, m)
		} else if updated, needed := m.Inherit(r.set, shard); needed {
			inheriting = append(inheriting, updated)
		}
	}
	if len(inheriting)+len(overdue) == 0 {
		return nil
	}
	defer r.syncRecords()
	return errors.Join(
		r.forEach(inheriting, func(_ int, m releaseset.Member) error { return r.putMember(ctx, m) }),
		r.forEach(overdue, func(_ int, m releaseset.Member) error { return r.abandon(ctx, m) }),
		r.readReleases(ctx),
	)
}
