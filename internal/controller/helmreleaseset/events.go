package helmreleaseset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
	"github.com/helmrun/helmrun/internal/release/status"
)

// notePlan puts a plan into the status, with an event for each thing that it changes.
func (r *reconcileRequest) notePlan(plan rollout.Plan, observed releaseset.Observation) {
	set, label := r.set, releaseset.Label(r.set)
	tell := func(reason, format string, args ...any) {
		warning := reason == v1alpha1.WaveFailedReason || reason == v1alpha1.WaveEmptyReason
		r.events = append(
			r.events,
			status.Event{Warning: warning, Reason: reason, Message: fmt.Sprintf(format, args...)},
		)
	}
	revision, begun := set.Status.Revision, set.Status.Revision != r.stored.Status.Revision
	_, held := releaseset.HoldOf(set)
	if begun && held {
		tell(v1alpha1.RollbackStartedReason, "Rolling back to %s", label)
	} else if begun {
		tell(v1alpha1.RolloutStartedReason, "Rolling out %s", label)
	}
	before := make(map[string]v1alpha1.WaveStatus, len(set.Status.Waves))
	for _, wave := range set.Status.Waves {
		before[wave.Name] = wave
	}
	moved := false
	var empty []string
	for i, wave := range plan.Waves {
		was, members := before[wave.Name], observed.Waves[i].Members
		if moved = moved || wave.Phase != was.Phase; len(members) == 0 && wave.Phase != v1alpha1.WaveAwaitingApproval {
			if wave.StableRevision == revision && was.StableRevision != revision && !held {
				empty = append(empty, wave.Name)
			}
			continue
		}
		if len(empty) > 0 && len(members) > 0 {
			tell(v1alpha1.WaveEmptyReason, "No cluster of %s has tried %s before wave %s, as none matches. "+
				"To stop at an empty wave, remove its requireClusters: false",
				strings.Join(empty, ", "), label, wave.Name)
			empty = nil
		}
		if wave.Revision == revision && was.Revision != revision && wave.StableRevision != revision {
			tell(v1alpha1.WaveStartedReason, "Wave %s, with %d clusters, is getting %s", wave.Name, len(members), label)
		}
		if wave.StableRevision == revision && was.StableRevision != revision {
			tell(v1alpha1.WaveSucceededReason, "Wave %s is ready on %s", wave.Name, label)
		}
		switch {
		case wave.Phase == was.Phase && !begun:
		case wave.Phase == v1alpha1.WaveAwaitingApproval:
			tell(v1alpha1.AwaitingApprovalReason, "%s", releaseset.HowToApprove(set, wave.Name))
		case wave.Phase == v1alpha1.WaveFailed:
			if j := slices.IndexFunc(members, func(m releaseset.Member) bool {
				return m.Record.Revision == revision &&
					(m.State == v1alpha1.ClusterFailed || m.State == v1alpha1.ClusterUnhealthy)
			}); j >= 0 {
				tell(
					v1alpha1.WaveFailedReason,
					"Wave %s has failed on %s. Cluster %s: %s",
					wave.Name, label, members[j].Cluster.Name, members[j].Message,
				)
			}
		}
	}
	set.Status.Waves = plan.Waves
	// Clusters whose removal is not approved may come back, and a rollback would give them the revision with no gate.
	if plan.Complete && !releaseset.AwaitsRemovalApproval(set) && releaseset.Complete(set, r.now) {
		tell(v1alpha1.RolloutSucceededReason, "Every wave is ready on %s", label)
	}
	if begun || moved {
		// Else Ready and the counts would tell of the last revision, or phase, until their own reconciler came by.
		releaseset.Summarize(set, observed, r.Monitor)
	}
	r.requeueAt(plan.Again)
}
