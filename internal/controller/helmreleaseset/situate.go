package helmreleaseset

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
)

// situate settles which revision is to be rolled out. That is none until the source has answered once.
func (p *pass) situate(ctx context.Context, survey releaseset.Observation) (s rollout.Input, err error) {
	if err := p.revisions.load(ctx, p.set); err != nil {
		return s, err
	}
	latest, err := p.latestRevision(ctx, survey)
	if err != nil {
		return s, err
	}
	s = rollout.Input{Superseded: latest == nil, Suspended: p.set.Spec.Suspend, Now: p.now}
	if latest != nil {
		if err := p.keepRevision(ctx, latest, survey); err != nil {
			return s, err
		}
		p.noteLatest(latest)
	}
	if err := p.takeRollback(ctx); err != nil {
		return s, err
	}
	s.Revision = p.set.Status.LatestRevision
	if hold, held := releaseset.HoldOf(p.set); held && hold.Applies(s.Revision, p.revisions.byID) {
		// Only the history proves that every wave has had a revision. An annotation alone takes nothing past a gate.
		s.Revision, s.Rollback = hold.To, releaseset.Rewind(p.set, hold.To)
	} else if s.Revision != "" {
		if err := p.editMetadata(
			ctx,
			func(set *v1alpha1.HelmReleaseSet) { delete(set.Annotations, v1alpha1.HoldAnnotation) },
		); err != nil {
			return s, err
		}
	}
	p.set.Status.Revision = s.Revision
	if revision := p.revisions.byID[s.Revision]; revision != nil {
		p.set.Status.Version = revision.Version
	}
	s.Waves = survey.ForPlanner(ctx, p.set, p.revisions.byID, p.Probed)
	return s, nil
}

// keepRevision stores the latest revision, with the pin that its chart has had so far for as long as that works.
// A newer pin of the same version may have other files, which no wave would try: Helm sees nothing to upgrade.
func (p *pass) keepRevision(ctx context.Context, latest *releaseset.Revision, survey releaseset.Observation) error {
	known := p.revisions.byID[latest.ID()]
	if last := p.revisions.byID[p.set.Status.LatestRevision]; known == nil && last != nil && last.SameChart(latest) {
		latest.Pin = last.Pin
	}
	// The source answers, and yet the pin fails, as after a forced push.
	repin := known != nil && known.Pin != latest.Pin &&
		releaseset.Condition(p.set, v1alpha1.PolledCondition).Status == metav1.ConditionTrue &&
		slices.ContainsFunc(survey.Waves, func(wave releaseset.Wave) bool {
			return slices.ContainsFunc(
				wave.Members,
				func(m releaseset.Member) bool { return m.Record.Revision == latest.ID() && m.LostChart() },
			)
		})
	if repin {
		for i := range p.set.Status.Waves {
			p.set.Status.Waves[i].Approval = nil
		}
		// First, or a conflict would leave the approvals standing for the new pin.
		if err := p.commit(ctx); err != nil {
			return err
		}
	}
	return p.revisions.store(ctx, p.set, latest, repin)
}
