package helmreleaseset

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
)

// rolloutInput settles which revision is to be rolled out. That is none until the source has answered once.
func (r *reconcileRequest) rolloutInput(
	ctx context.Context, observed releaseset.Observation,
) (s rollout.Input, err error) {
	if err := r.revisions.load(ctx, r.set); err != nil {
		return s, err
	}
	latest, err := r.latestRevision(ctx, observed)
	if err != nil {
		return s, err
	}
	s = rollout.Input{Superseded: latest == nil, Suspended: r.set.Spec.Suspend, Now: r.now}
	if latest != nil {
		if err := r.keepRevision(ctx, latest, observed); err != nil {
			return s, err
		}
		r.noteLatest(latest)
	}
	if err := r.takeRollback(ctx); err != nil {
		return s, err
	}
	s.Revision = r.set.Status.LatestRevision
	if hold, held := releaseset.HoldOf(r.set); held && hold.Applies(s.Revision, r.revisions.byID) {
		// Only the history proves that every wave has had a revision. An annotation alone takes nothing past a gate.
		s.Revision, s.Rollback = hold.To, releaseset.Rewind(r.set, hold.To)
	} else if s.Revision != "" {
		if err := r.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) {
			delete(set.Annotations, v1alpha1.HoldAnnotation)
		}); err != nil {
			return s, err
		}
	}
	r.set.Status.Revision = s.Revision
	if revision := r.revisions.byID[s.Revision]; revision != nil {
		r.set.Status.Version = revision.Version
	}
	s.Waves = observed.ForPlanner(ctx, r.set, r.revisions.byID, r.Monitor)
	return s, nil
}

// keepRevision stores the latest revision, with the pin that its chart has had so far for as long as that works.
// A newer pin of the same version may have other files, which no wave would try: Helm sees nothing to upgrade.
func (r *reconcileRequest) keepRevision(
	ctx context.Context, latest *releaseset.Revision, observed releaseset.Observation,
) error {
	known := r.revisions.byID[latest.ID()]
	if last := r.revisions.byID[r.set.Status.LatestRevision]; known == nil && last != nil && last.SameChart(latest) {
		latest.Pin = last.Pin
	}
	// The source answers, and yet the pin fails, as after a forced push.
	repin := known != nil && (known.Pin != latest.Pin || known.FilePins != latest.FilePins) &&
		releaseset.Condition(r.set, v1alpha1.PolledCondition).Status == metav1.ConditionTrue &&
		slices.ContainsFunc(observed.Waves, func(wave releaseset.Wave) bool {
			return slices.ContainsFunc(wave.Members, func(m releaseset.Member) bool {
				return m.Record.Revision == latest.ID() && m.LostChart()
			})
		})
	if repin {
		for i := range r.set.Status.Waves {
			r.set.Status.Waves[i].Approval = nil
		}
		// First, or a conflict would leave the approvals standing for the new pin.
		if err := r.commit(ctx); err != nil {
			return err
		}
	}
	return r.revisions.store(ctx, r.set, latest, repin)
}
