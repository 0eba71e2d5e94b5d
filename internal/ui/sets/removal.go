package sets

import (
	"context"
	"fmt"
	"slices"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/ui/console"
)

// AwaitsRemovalApproval says whether an edit would uninstall releases, and nobody has approved that.
func (s Set) AwaitsRemovalApproval() bool {
	return releaseset.AwaitsRemovalApproval(s.HelmReleaseSet) && s.Status.PendingRemoval.Approval == nil
}

// awaitsReinstallApproval says whether a cluster that is still targeted waits for the approval of a removal.
func (s Set) awaitsReinstallApproval() bool {
	replaced := func(cluster v1alpha1.ClusterRemoval) bool { return cluster.ReplacedBy != "" }
	return s.AwaitsRemovalApproval() && slices.ContainsFunc(s.Status.PendingRemoval.Clusters, replaced)
}

// PendingRemoval returns the removal to approve. An ID, if given, must be that removal's.
func (s Set) PendingRemoval(id string) (*v1alpha1.Removal, error) {
	removal := s.Status.PendingRemoval
	review := fmt.Sprintf("helmrun status hrset/%s -n %s", s.Name, s.Namespace)
	switch {
	case removal == nil:
		return nil, fmt.Errorf("%s has no pending removal: %s", s, BriefOf(s.HelmReleaseSet).Message)
	case id != "" && id != removal.ID:
		return nil, fmt.Errorf("the pending removal of %s is %s, not %s. Review that one instead: %s",
			s, removal.ID, id, review)
	case !removal.Started && removal.ObservedGeneration != s.Generation:
		return nil, fmt.Errorf("%s was edited after removal %s was listed, and has no new list yet. To see why: %s",
			s, removal.ID, review)
	}
	return removal.DeepCopy(), nil
}

// CheckNoWaveAwaits refuses if a wave awaits approval too, so that one meant for the wave uninstalls nothing.
func (s Set) CheckNoWaveAwaits() error {
	for _, wave := range s.Status.Waves {
		if wave.Phase == v1alpha1.WaveAwaitingApproval {
			return refuse("%s awaits two approvals. Choose one: --wave %s, or --removal %s",
				s, wave.Name, s.Status.PendingRemoval.ID)
		}
	}
	return nil
}

// ShowRemoval prints every release that an approval of the pending removal would uninstall.
func (s Set) ShowRemoval(out *console.Console) {
	out.Heading("%s, removal %s", s, s.Status.PendingRemoval.ID)
	printRemoval(out, s.Status.PendingRemoval)
}

// ApproveRemoval confirms the removal with this ID, unless another has taken its place.
// An approval that the removal has already is kept.
func (s Set) ApproveRemoval(ctx context.Context, id, reason string) error {
	return s.writeApproval(ctx, func(user string) error {
		if _, err := s.PendingRemoval(id); err != nil {
			return err
		}
		if removal := s.Status.PendingRemoval; removal.Approval == nil || removal.Approval.ID != id {
			removal.Approval = &v1alpha1.RemovalApproval{ID: id, By: user, Reason: reason}
		}
		return nil
	})
}

func (d Detail) printPendingRemoval(out *console.Console) {
	removal := d.PendingRemoval
	if removal == nil {
		return
	}
	out.Printf("")
	if removal.Approval != nil {
		out.Heading("Removal %s is approved", removal.ID)
		printRemoval(out, removal)
		return
	}
	out.Heading("Removal %s awaits approval", removal.ID)
	printRemoval(out, removal)
	out.Printf("To confirm it: %s", releaseset.ApproveRemovalCommand(d.Namespace, d.Name, removal))
}

func printRemoval(out *console.Console, removal *v1alpha1.Removal) {
	table := console.Table{Indent: "  ", Header: []string{"CLUSTER", "UNINSTALLS", "WHY"}}
	for _, cluster := range removal.Clusters {
		why := "No target has the cluster"
		if cluster.ReplacedBy != "" {
			why = "It is replaced by " + cluster.ReplacedBy
		}
		table.Rows = append(table.Rows, []string{cluster.Name, cluster.Release, why})
	}
	out.Table(table)
}
