package releaseset

import (
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/suspension"
)

// MemberStatus is how a HelmRelease is doing with what the set last wrote to it.
type MemberStatus struct {
	State           v1alpha1.ClusterState
	Reason, Message string
	// Serving says that its objects were healthy at the last look, whichever revision they are of.
	Serving bool
	// Since is set in the state Ready.
	Since time.Time
}

func statusOf(hr *helmv2.HelmRelease, record Record) MemberStatus {
	if hr == nil {
		return MemberStatus{
			State:   v1alpha1.ClusterPending,
			Reason:  string(v1alpha1.ClusterPending),
			Message: "It has no HelmRelease yet",
		}
	}
	ready, health, unreachable := status.Ready(hr), status.HealthOf(hr), status.Unreachable(hr)
	healthy := meta.FindStatusCondition(hr.Status.Conditions, status.HealthyCondition)
	current := ready.ObservedGeneration == hr.Generation && !record.awaitsAnswer(hr)
	s := MemberStatus{
		State:   v1alpha1.ClusterProgressing,
		Reason:  ready.Reason,
		Message: ready.Message,
		Serving: health.Phase == status.HealthRunning,
	}
	setState := func(state v1alpha1.ClusterState, reason, message string) {
		s.State, s.Reason, s.Message = state, reason, message
	}
	switch {
	case !hr.DeletionTimestamp.IsZero():
		s.State = v1alpha1.ClusterRemoving
		if ready.ObservedGeneration != hr.Generation {
			s.Reason, s.Message = v1alpha1.DeletingReason, "Its HelmRelease is being deleted"
		}
	case hr.Spec.Suspend:
		terms, _ := suspension.Of(hr) // The HelmRelease's events tell of a mistake.
		setState(
			v1alpha1.ClusterSuspended,
			v1alpha1.SuspendedReason,
			fmt.Sprintf("Its HelmRelease is suspended%s. To go on: helmrun resume %s -n %s",
				terms.Clause(), hr.Name, hr.Namespace),
		)
	case current && ready.Status == metav1.ConditionFalse && failedToConnect(ready, unreachable):
		s.State = v1alpha1.ClusterUnreachable
	case unreachable != nil:
		message := "the release can't be read: " + unreachable.Message
		setState(v1alpha1.ClusterUnreachable, v1alpha1.UnreachableReason, message)
	case !current:
		setState(v1alpha1.ClusterProgressing, v1alpha1.ProgressingReason, "Its HelmRelease has a change to take up")
	case ready.Status == metav1.ConditionFalse && ready.Reason != string(failure.DependencyNotReady) &&
		ready.Reason != string(status.WindowClosed):
		s.State = v1alpha1.ClusterFailed
	case ready.Status != metav1.ConditionTrue && hr.Status.LastAttemptedGeneration == hr.Generation &&
		hr.Status.InstallFailures+hr.Status.UpgradeFailures > 0:
		// Ready is Unknown during each retry, which must not let the rollout go on.
		setState(v1alpha1.ClusterFailed, "Retrying", "It has failed, and is being tried again. "+ready.Message)
	case ready.Status != metav1.ConditionTrue || status.LastRun(hr).Phase == v1alpha1.RunRunningPipeline:
	case healthy == nil || healthy.ObservedGeneration != hr.Generation || health.Phase == status.HealthChecking:
		setState(v1alpha1.ClusterProgressing, string(status.HealthChecking), "Its health is being checked")
	case !s.Serving:
		setState(v1alpha1.ClusterUnhealthy, healthy.Reason, healthy.Message)
	default:
		// Ill health moves Healthy's time even if it is over before the set looks, so a soak needs no memory.
		times := []time.Time{record.ChangedAt.Time, ready.LastTransitionTime.Time, health.Since}
		s.State = v1alpha1.ClusterReady
		s.Since = slices.MaxFunc(times, time.Time.Compare)
	}
	return s
}

// failedToConnect says whether Ready is False for want of a connection. unreachable may be nil.
func failedToConnect(ready metav1.Condition, unreachable *metav1.Condition) bool {
	reason := failure.Reason(ready.Reason)
	return reason == failure.RESTClientError || reason == failure.StateError ||
		unreachable != nil && unreachable.Reason == ready.Reason
}

// LostChart says that the source no longer yields the chart that the HelmRelease is pinned to.
func (s MemberStatus) LostChart() bool {
	return s.State == v1alpha1.ClusterFailed &&
		(s.Reason == string(failure.SourceNotReady) || s.Reason == string(failure.ArtifactFailed))
}

// newest does not use History.Latest, which sorts: hr may be the cache's own.
func newest(hr *helmv2.HelmRelease) *helmv2.Snapshot {
	found := &helmv2.Snapshot{}
	for _, snapshot := range hr.Status.History {
		if snapshot != nil && snapshot.Version > found.Version {
			found = snapshot
		}
	}
	return found
}
