package releaseset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
)

// maxNamedRemovals is how many clusters a message names. The status has them all.
const maxNamedRemovals = 10

// Removals lists, by cluster, the releases that the set would uninstall: those of the given leavers, and those that
// would be installed anew under another name, namespace or chart name.
// It also returns the moves that uninstall nothing.
//
// The list has every cluster that the set's revision is still to reach, so that one approval lasts a whole rollout.
func (o Observation) Removals(
	set *v1alpha1.HelmReleaseSet, revisions map[string]*Revision, leavers []Member, moves []rollout.Move,
) (removals []v1alpha1.ClusterRemoval, harmless []rollout.Move) {
	add := func(m Member, replacedBy string) {
		target, recorded := recordedTarget(m.Child)
		if !recorded {
			target = releaseref.TargetOf(m.Child)
		}
		removals = append(removals, v1alpha1.ClusterRemoval{
			Name: m.Cluster.Name, HelmRelease: m.Child.Name, Release: describeRelease(target), ReplacedBy: replacedBy,
		})
	}
	for _, m := range leavers {
		add(m, "")
	}
	moveOf := make(map[string]rollout.Move, len(moves))
	for _, move := range moves {
		moveOf[move.Cluster] = move
	}
	uninstalls := map[string]bool{}
	for _, wave := range o.Waves {
		for _, m := range wave.Members {
			// A move may be to another revision, as that of a cluster which has changed waves.
			move := moveOf[m.Cluster.Name]
			now := m.replacement(set, revisions, move.Revision, move.Wave)
			eventually := m.replacement(set, revisions, set.Status.Revision, wave.Name)
			uninstalls[m.Cluster.Name] = now != ""
			if replacedBy := cmp.Or(eventually, now); replacedBy != "" {
				add(m, replacedBy)
			}
		}
	}
	slices.SortFunc(removals, compareRemovals)
	harmless = slices.DeleteFunc(slices.Clone(moves), func(move rollout.Move) bool { return uninstalls[move.Cluster] })
	return removals, harmless
}

func compareRemovals(a, b v1alpha1.ClusterRemoval) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.HelmRelease, b.HelmRelease))
}

// replacement describes the release that would take the place of the member's, if it were given a revision for a wave.
// It is "" if the member's release would be upgraded.
func (m Member) replacement(set *v1alpha1.HelmReleaseSet, revisions map[string]*Revision, id, wave string) string {
	revision := revisions[id]
	if revision == nil || m.Child == nil || !m.Child.DeletionTimestamp.IsZero() {
		return ""
	}
	made, err := revision.waveSpecFor(wave, m.Cluster)
	if err != nil {
		// No HelmRelease can be written from it either.
		return ""
	}
	next := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace}, Spec: *made.spec}
	next.Spec.ReleaseName = releaseName(set, made.spec)

	// What the HelmRelease asks for already is no change, and nor is a return to what is still installed.
	target := releaseref.TargetOf(next)
	if installed, _ := recordedTarget(m.Child); target != installed && target != releaseref.TargetOf(m.Child) {
		return describeRelease(target)
	}
	installedChart, askedChart := newest(m.Child).ChartName, ""
	if current := revisions[m.Record.Revision]; current != nil {
		askedChart = current.Chart
	}
	chartKnown := installedChart != "" || askedChart != ""
	renamed := chartKnown && revision.Chart != installedChart && revision.Chart != askedChart
	if renamed && next.GetUpgrade().GetChartNameChangeStrategy() != helmv2.ChartNameChangeStrategyInPlaceUpdate {
		return describeRelease(target) + " of chart " + revision.Chart
	}
	return ""
}

// recordedTarget is releaseref.RecordedTarget on a copy.
// That function sorts the history, and hr may be the cache's own.
func recordedTarget(hr *helmv2.HelmRelease) (releaseref.Target, bool) {
	copied := &helmv2.HelmRelease{Status: hr.Status}
	copied.Status.History = slices.Clone(hr.Status.History)
	return releaseref.RecordedTarget(copied)
}

func describeRelease(target releaseref.Target) string {
	if target.StorageNamespace == target.Namespace {
		return target.String()
	}
	return fmt.Sprintf("%s (stored in %s)", target, target.StorageNamespace)
}

// NextRemoval returns a set's pending removal, given the last one and the sorted list that Removals gives now.
//
// An approval is accepted only for the very list and generation that it was given for. After that the list may shrink,
// as releases go or clusters come back. Any other list gets newID and needs an approval of its own.
func NextRemoval(
	last *v1alpha1.Removal, wanted []v1alpha1.ClusterRemoval, generation int64, newID string,
) *v1alpha1.Removal {
	if len(wanted) == 0 {
		return nil
	}
	next := &v1alpha1.Removal{ID: newID, ObservedGeneration: generation, Clusters: wanted}
	if last == nil {
		return next
	}
	isNew := func(removal v1alpha1.ClusterRemoval) bool {
		i, found := slices.BinarySearchFunc(last.Clusters, removal, compareRemovals)
		return !found || last.Clusters[i] != removal
	}
	unchanged := last.ObservedGeneration == generation && slices.Equal(last.Clusters, wanted)
	underWay := last.Started && isApproved(last) && !slices.ContainsFunc(wanted, isNew)
	if unchanged || underWay {
		next.ID = last.ID
		if isApproved(last) {
			next.Approval, next.Started = last.Approval, true
		}
	}
	return next
}

func isApproved(removal *v1alpha1.Removal) bool {
	return removal.Approval != nil && removal.Approval.ID == removal.ID
}

// AwaitsRemovalApproval says whether a set has a pending removal that the controller has accepted no approval for.
func AwaitsRemovalApproval(set *v1alpha1.HelmReleaseSet) bool {
	removal := set.Status.PendingRemoval
	return removal != nil && !removal.Started
}

func awaitsRemoval(set *v1alpha1.HelmReleaseSet, m Member) bool {
	if !AwaitsRemovalApproval(set) || !set.DeletionTimestamp.IsZero() {
		return false
	}
	key := v1alpha1.ClusterRemoval{Name: m.Cluster.Name, HelmRelease: m.Child.Name}
	_, listed := slices.BinarySearchFunc(set.Status.PendingRemoval.Clusters, key, compareRemovals)
	return listed
}

// RemovedClusters names a removal's clusters in a message.
func RemovedClusters(removal *v1alpha1.Removal) string {
	count := len(removal.Clusters)
	var named []string
	for _, cluster := range removal.Clusters[:min(count, maxNamedRemovals)] {
		named = append(named, cluster.Name)
	}
	list := strings.Join(named, ", ")
	switch {
	case count == 1:
		return "cluster " + list
	case count > len(named):
		return fmt.Sprintf("clusters %s and %d more", list, count-len(named))
	}
	return "clusters " + list
}

// ApproveRemovalCommand returns the command that approves a set's removal.
func ApproveRemovalCommand(namespace, name string, removal *v1alpha1.Removal) string {
	return fmt.Sprintf("helmrun approve hrset/%s -n %s --removal %s", name, namespace, removal.ID)
}

// HowToApproveRemoval says what a set's pending removal waits for.
func HowToApproveRemoval(set *v1alpha1.HelmReleaseSet) string {
	removal := set.Status.PendingRemoval
	return fmt.Sprintf("An edit would uninstall the release from %s, so it is left in place. "+
		"Undo the edit of the set or of the clusters' labels, or confirm it: %s",
		RemovedClusters(removal), ApproveRemovalCommand(set.Namespace, set.Name, removal))
}
