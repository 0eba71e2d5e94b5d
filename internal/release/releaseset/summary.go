package releaseset

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	maxUnready = 10
	// maxMessage keeps ten clusters' messages to a few kilobytes. Each HelmRelease has the whole of its own.
	maxMessage = 512
)

// States are those of a cluster, the worst first.
var States = []v1alpha1.ClusterState{
	v1alpha1.ClusterFailed,
	v1alpha1.ClusterUnhealthy,
	v1alpha1.ClusterUnreachable,
	v1alpha1.ClusterSuspended,
	v1alpha1.ClusterRemoving,
	v1alpha1.ClusterProgressing,
	v1alpha1.ClusterPending,
	v1alpha1.ClusterOutdated,
	v1alpha1.ClusterReady,
}

// Describe says how a cluster of a wave stands to the set's revision. A leaver has the wave "".
func (m Member) Describe(set *v1alpha1.HelmReleaseSet, wave string) v1alpha1.UnreadyCluster {
	described := v1alpha1.UnreadyCluster{
		Name:    m.Cluster.Name,
		Wave:    wave,
		State:   m.State,
		Reason:  m.Reason,
		Message: m.Message,
	}
	behind := m.Record.Revision != set.Status.Revision
	switch {
	case wave == "" && m.State != v1alpha1.ClusterRemoving && awaitsRemoval(set, m):
		described.State, described.Reason = v1alpha1.ClusterRemoving, v1alpha1.RemovalPendingReason
		described.Message = "No target has it any more. Its release stays until the removal is approved"
	case wave == "" && m.State != v1alpha1.ClusterRemoving:
		described.State = v1alpha1.ClusterRemoving
		described.Reason = v1alpha1.ClusterRemovedReason
		described.Message = "No target has it any more"
	// A bucket, or a source whose own ref has moved, no longer has the old chart.
	// That harms nothing which is installed.
	case m.State == v1alpha1.ClusterReady && (behind || m.Record.Wave != wave), behind && m.Serving && m.LostChart():
		described.State = v1alpha1.ClusterOutdated
		described.Reason = string(v1alpha1.ClusterOutdated)
		described.Message = "It has version " + m.Version() + ", and waits for its turn"
	}
	return described
}

// Version is that of the chart in the cluster's newest Helm revision.
func (m Member) Version() string {
	if m.Child == nil {
		return ""
	}
	return newest(m.Child).ChartVersion
}

// Summarize writes the counts, the current wave and Ready into a set's status.
func Summarize(set *v1alpha1.HelmReleaseSet, s Observation, monitor Monitor) {
	if objects, known := s.countObjects(monitor); known {
		set.Status.Objects = objects
	}
	sum, waves := &set.Status, waveStatuses(set)
	sum.DesiredClusters = 0
	sum.Clusters = map[v1alpha1.ClusterState]int32{}
	sum.CurrentWave = ""
	var unready []v1alpha1.UnreadyCluster
	count := func(wave string, members []Member) (ready int32) {
		for _, m := range members {
			described := m.Describe(set, wave)
			if sum.Clusters[described.State]++; described.State == v1alpha1.ClusterReady {
				ready++
			} else {
				unready = append(unready, described)
			}
		}
		return ready
	}
	for _, wave := range s.Waves {
		ready, desired := count(wave.Name, wave.Members), int32(len(wave.Members))
		sum.DesiredClusters += desired
		known := waves[wave.Name]
		if known != nil {
			known.ReadyClusters, known.DesiredClusters = ready, desired
		}
		if sum.CurrentWave == "" && (ready < desired || known != nil && known.Phase != v1alpha1.WaveDone) {
			sum.CurrentWave = wave.Name
		}
	}
	count("", s.Leavers)
	sum.ReadyClusters = sum.Clusters[v1alpha1.ClusterReady]
	slices.SortStableFunc(unready, func(a, b v1alpha1.UnreadyCluster) int {
		return slices.Index(States, a.State) - slices.Index(States, b.State)
	})
	ready := readyCondition(set, unready, waves[sum.CurrentWave])
	SetCondition(set, v1alpha1.ReadyCondition, ready.Status, ready.Reason, ready.Message)
	sum.UnreadyClusters = slices.Clone(unready[:min(len(unready), maxUnready)])
	for i := range sum.UnreadyClusters {
		sum.UnreadyClusters[i].Message = status.Truncate(sum.UnreadyClusters[i].Message, maxMessage)
	}
	sum.ObservedGeneration = set.Generation
	if caughtUp(set) && valuesCaughtUp(set) {
		sum.LastHandledReconcileAt = sum.Poll.RequestedAt
	}
}

// countObjects returns false until every HelmRelease has been checked, so that a restart changes no settled status.
func (o Observation) countObjects(monitor Monitor) (sum v1alpha1.ObjectCounts, known bool) {
	for m := range o.Members() {
		// The monitor leaves a deleted HelmRelease alone.
		if m.Child == nil || !m.Child.DeletionTimestamp.IsZero() {
			continue
		}
		counts, checked := monitor.ObjectCounts(m.Child)
		if !checked {
			return sum, false
		}
		sum.Total += counts.Total
		sum.Ready += counts.Ready
		sum.Unready += counts.Unready
		sum.Unknown += counts.Unknown
		sum.Drifted += counts.Drifted
	}
	return sum, true
}

// SetCondition writes one of a set's conditions.
func SetCondition(
	set *v1alpha1.HelmReleaseSet,
	conditionType string,
	state metav1.ConditionStatus,
	reason, message string,
) {
	meta.SetStatusCondition(&set.Status.Conditions, metav1.Condition{
		Type:               conditionType,
		Status:             state,
		Reason:             reason,
		Message:            status.Truncate(message, 4*maxMessage),
		ObservedGeneration: set.Generation,
	})
}
