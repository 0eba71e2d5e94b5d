package sets

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/ui/approve"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// Wave returns the status of a wave, or nil.
func (s Set) Wave(name string) *v1alpha1.WaveStatus {
	if i := slices.IndexFunc(s.Status.Waves, func(w v1alpha1.WaveStatus) bool { return w.Name == name }); i >= 0 {
		return &s.Status.Waves[i]
	}
	return nil
}

// Awaiting returns the wave to approve: the one that is named, which need not have been reached, or else the one that
// waits. A revision, if given, must be the set's.
func (s Set) Awaiting(name, revision string) (string, error) {
	if revision != "" && revision != s.Status.Revision {
		return "", fmt.Errorf(
			"%s is rolling out %s, not revision %s. Review that one instead",
			s, releaseset.Label(s.HelmReleaseSet), revision,
		)
	}
	if name == "" {
		i := slices.IndexFunc(s.Status.Waves, func(w v1alpha1.WaveStatus) bool {
			return w.Phase == v1alpha1.WaveAwaitingApproval
		})
		if i < 0 {
			return "", fmt.Errorf(
				"no wave of %s awaits approval: %s. To approve one before it is reached, name it with --wave",
				s, BriefOf(s.HelmReleaseSet).Message,
			)
		}
		return s.Status.Waves[i].Name, nil
	}
	if !slices.ContainsFunc(
		s.Spec.Targets,
		func(t v1alpha1.Target) bool { return t.Name == name && t.RequireApproval },
	) {
		return "", refuse(
			"%s has no wave %s that requires approval. To list its waves: helmrun status hrset/%s -n %s",
			s, name, s.Name, s.Namespace,
		)
	} else if s.Wave(name) == nil {
		return "", fmt.Errorf("%s has no revision for wave %s yet: %s", s, name, BriefOf(s.HelmReleaseSet).Message)
	}
	return name, nil
}

// ShowApproval prints what an approval would let happen.
func (s Set) ShowApproval(out *console.Console, name string) {
	wave, has := s.Wave(name), "nothing yet"
	if wave.StableRevision != "" {
		has = "revision " + wave.StableRevision
	}
	i := slices.IndexFunc(s.Status.History, func(r v1alpha1.Revision) bool { return r.Revision == wave.StableRevision })
	if i >= 0 {
		has = fmt.Sprintf("version %s (%s)", s.Status.History[i].Version, has)
	}
	out.Heading("%s, wave %s", s, name)
	table := console.Table{Indent: "  ", Styles: styles, Rows: [][]string{
		{"Clusters", fmt.Sprint(wave.DesiredClusters)}, {"Has", has}, {"Gets", releaseset.Label(s.HelmReleaseSet)},
	}}
	for _, earlier := range s.Status.Waves {
		if earlier.Name == name {
			break
		}
		table.Rows = append(table.Rows, []string{
			"After",
			fmt.Sprintf(
				"%s: %s, %d of %d clusters ready",
				earlier.Name, earlier.Phase, earlier.ReadyClusters, earlier.DesiredClusters,
			),
		})
	}
	out.Table(table)
}

// Approve lets a revision into a wave, unless the set has moved on from that revision.
// An approval that the wave has already is kept.
func (s Set) Approve(ctx context.Context, name, revision, reason string) error {
	return s.writeApproval(ctx, func(user string) error {
		if _, err := s.Awaiting(name, revision); err != nil {
			return err
		}
		if wave := s.Wave(name); wave.Approval == nil || wave.Approval.Revision != revision {
			wave.Approval = &v1alpha1.Approval{Revision: revision, By: user, Reason: reason}
		}
		return nil
	})
}

// Reject records why a revision is kept from a wave, unless the set has moved on from that revision.
// A rejection that the wave has already is kept.
func (s Set) Reject(ctx context.Context, name, revision, reason string) error {
	return s.writeApproval(ctx, func(user string) error {
		if _, err := s.Awaiting(name, revision); err != nil {
			return err
		}
		switch wave := s.Wave(name); {
		case wave.Approval != nil && wave.Approval.Revision == revision:
			return refuse("%s has approved revision %s for wave %s of %s already. To take it back, roll the set back",
				wave.Approval.By, revision, name, s)
		case wave.Rejection == nil || wave.Rejection.Revision != revision:
			wave.Rejection = &v1alpha1.Approval{Revision: revision, By: user, Reason: reason}
		}
		return nil
	})
}

// writeApproval reads the set anew, and has add put an approval into its status.
// It stores that only if nothing else has changed.
func (s Set) writeApproval(ctx context.Context, add func(user string) error) error {
	user, err := kube.Caller(ctx, s.Client)
	if err != nil {
		return err
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored := &v1alpha1.HelmReleaseSet{}
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(s), stored); err != nil {
			return err
		}
		stored.DeepCopyInto(s.HelmReleaseSet)
		if err := add(user); err != nil {
			return err
		}
		return s.Client.Status().
			Patch(ctx, s.HelmReleaseSet, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
	})
	return approve.Explain(s.Namespace, err)
}
