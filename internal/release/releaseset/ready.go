package releaseset

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Condition returns one that is about the set's present generation, or a zero one.
func Condition(set *v1alpha1.HelmReleaseSet, conditionType string) metav1.Condition {
	found := meta.FindStatusCondition(set.Status.Conditions, conditionType)
	if found != nil && found.ObservedGeneration == set.Generation {
		return *found
	}
	return metav1.Condition{}
}

// caughtUp says whether the rollout has taken up the spec and the last poll, or refused them.
func caughtUp(set *v1alpha1.HelmReleaseSet) bool {
	switch accepted := Condition(set, v1alpha1.AcceptedCondition); {
	case accepted.Status != metav1.ConditionTrue:
		return accepted.Status == metav1.ConditionFalse
	case !Resolved(set):
		return set.Spec.Suspend || Condition(set, v1alpha1.PolledCondition).Status == metav1.ConditionFalse
	case Condition(set, v1alpha1.ValuesCopiedCondition).Status == metav1.ConditionFalse:
		return true
	}
	hold, held := HoldOf(set)
	return set.Status.LatestRevision == Latest(set).ID() &&
		(held && set.Status.Revision == hold.To || !held && set.Status.Revision == set.Status.LatestRevision)
}

// valuesCaughtUp says whether the objects in valuesFrom have been read since the last request to reconcile.
// A set that is refused, or has no chart, reads none.
func valuesCaughtUp(set *v1alpha1.HelmReleaseSet) bool {
	readsValues := set.Status.ValuesFrom != nil && Resolved(set) &&
		Condition(set, v1alpha1.AcceptedCondition).Status == metav1.ConditionTrue
	return !readsValues || set.Status.ValuesFrom.RequestedAt == set.Status.Poll.RequestedAt
}

// Label names the set's revision in a message.
func Label(set *v1alpha1.HelmReleaseSet) string {
	return fmt.Sprintf("version %s (revision %s)", set.Status.Version, set.Status.Revision)
}

// HowToApprove says what a wave waits for.
func HowToApprove(set *v1alpha1.HelmReleaseSet, wave string) string {
	return fmt.Sprintf("Wave %s awaits the approval of %s: helmrun approve hrset/%s -n %s",
		wave, Label(set), set.Name, set.Namespace)
}

func rejectionMessage(set *v1alpha1.HelmReleaseSet, wave *v1alpha1.WaveStatus) string {
	decision := v1alpha1.PlanDecision{
		Decision: v1alpha1.PlanRejected, By: wave.Rejection.By, Reason: wave.Rejection.Reason,
	}
	return fmt.Sprintf("For wave %s, %s was %s. Change the version or the template, roll back, "+
		"or have it approved after all: helmrun approve hrset/%s -n %s",
		wave.Name, Label(set), decision, set.Name, set.Namespace)
}

func requiresClusters(set *v1alpha1.HelmReleaseSet, wave string) bool {
	i := slices.IndexFunc(set.Spec.Targets, func(t v1alpha1.Target) bool { return t.Name == wave })
	return i >= 0 && (ptr.Deref(set.Spec.Targets[i].RequireClusters, false) || HoldsLaterWaves(set.Spec.Targets, i))
}

// readyCondition returns Ready. unready has the worst first, and current may be nil.
func readyCondition(
	set *v1alpha1.HelmReleaseSet,
	unready []v1alpha1.UnreadyCluster,
	current *v1alpha1.WaveStatus,
) metav1.Condition {
	is := func(state metav1.ConditionStatus, reason, format string, args ...any) metav1.Condition {
		return metav1.Condition{Status: state, Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
	const no, unknown = metav1.ConditionFalse, metav1.ConditionUnknown
	sum := set.Status
	tally := fmt.Sprintf("%d of %d clusters are ready on %s", sum.ReadyClusters, sum.DesiredClusters, Label(set))
	lift := fmt.Sprintf("helmrun resume hrset/%s -n %s", set.Name, set.Namespace)
	hold, held := HoldOf(set)
	copied := Condition(set, v1alpha1.ValuesCopiedCondition)
	switch accepted, written := Condition(set, v1alpha1.AcceptedCondition), Condition(set, v1alpha1.WrittenCondition); {
	case !set.DeletionTimestamp.IsZero():
		return is(no, v1alpha1.DeletingReason, "Waiting for %d HelmReleases to be removed", len(unready))
	case accepted.Status == no:
		return accepted
	case AwaitsRemovalApproval(set) && sum.PendingRemoval.ObservedGeneration == set.Generation:
		return is(no, v1alpha1.RemovalPendingReason, "%s", HowToApproveRemoval(set))
	case !caughtUp(set):
		return is(unknown, v1alpha1.ProgressingReason, "Taking up a change of the spec or the source")
	case written.Status == no:
		return written
	case held && hold.From != sum.LatestRevision && sum.Poll.ValuesFiles != "":
		return is(no, v1alpha1.HeldReason, "Rolled back: %s. A change in a values file, ConfigMap or Secret waits, "+
			"as that is not what the rollback undid. To lift the hold, change the version or the template, or run: %s",
			tally, lift)
	case held && hold.From != sum.LatestRevision:
		return is(no, v1alpha1.HeldReason, "Rolled back: %s. A change in a ConfigMap or Secret of valuesFrom waits, "+
			"as that object is not what the rollback undid. "+
			"To lift the hold, change the version or the template, or run: %s",
			tally, lift)
	case held:
		return is(no, v1alpha1.HeldReason,
			"Rolled back: %s. To lift the hold, change the version or the template, or run: %s",
			tally, lift)
	case copied.Status == no:
		return copied
	case set.Spec.Suspend && (len(unready) > 0 || !Resolved(set)):
		return is(unknown, v1alpha1.SuspendedReason, "Suspended, with %d of %d clusters ready. To go on: %s",
			sum.ReadyClusters, sum.DesiredClusters, lift)
	case !Resolved(set):
		return Condition(set, v1alpha1.PolledCondition)
	case len(unready) == 0 && sum.DesiredClusters == 0:
		return is(no, v1alpha1.NoClustersReason,
			"No cluster matches a target. A cluster is a kubeconfig Secret in namespace %s with the label %s",
			set.Namespace, v1alpha1.ClusterLabel)
	case len(unready) == 0:
		return is(metav1.ConditionTrue, v1alpha1.SucceededReason, "%s", tally)
	}
	// A cluster that has failed on an earlier revision, in a wave that is still to come, stops nothing.
	i := slices.IndexFunc(unready, func(c v1alpha1.UnreadyCluster) bool { return c.Wave == sum.CurrentWave })
	worst := unready[max(i, 0)]
	switch {
	case current != nil && current.Phase == v1alpha1.WaveAwaitingApproval && current.Rejection != nil:
		return is(no, v1alpha1.WaveRejectedReason, "%s", rejectionMessage(set, current))
	case current != nil && current.Phase == v1alpha1.WaveAwaitingApproval:
		return is(unknown, v1alpha1.AwaitingApprovalReason, "%s", HowToApprove(set, current.Name))
	case current != nil && current.SoakUntil != nil:
		return is(unknown, v1alpha1.SoakingReason, "Wave %s soaks until %s. %s",
			current.Name, current.SoakUntil.UTC().Format(time.RFC3339), tally)
	case current != nil && current.DesiredClusters == 0 &&
		(current.Phase == v1alpha1.WaveFailed || current.Phase == v1alpha1.WaveProgressing):
		return is(no, v1alpha1.NoClustersReason,
			"Wave %s lost its clusters before it was through with %s. Give it one, or remove the target",
			current.Name, Label(set))
	case current != nil && current.DesiredClusters == 0 && requiresClusters(set, current.Name):
		return is(no, v1alpha1.NoClustersReason, "Wave %s has no clusters to try %s on. "+
			"Mend its clusterSelector, or set requireClusters: false on it", current.Name, Label(set))
	case current != nil && current.Phase == v1alpha1.WaveFailed &&
		(worst.State == v1alpha1.ClusterFailed || worst.State == v1alpha1.ClusterUnhealthy):
		return is(no, v1alpha1.RolloutFailedReason, "Stopped in wave %s: %s. Cluster %s: %s",
			worst.Wave, tally, worst.Name, worst.Message)
	case worst.State == v1alpha1.ClusterUnreachable:
		return is(no, v1alpha1.UnreachableReason, "Wave %s waits for cluster %s: %s",
			worst.Wave, worst.Name, worst.Message)
	case worst.Wave == "":
		return is(unknown, v1alpha1.ProgressingReason, "Removing cluster %s: %s", worst.Name, worst.Message)
	case worst.Reason == string(status.WindowClosed):
		return is(unknown, worst.Reason, "Wave %s waits for cluster %s: %s", worst.Wave, worst.Name, worst.Message)
	case worst.State == v1alpha1.ClusterSuspended:
		return is(unknown, v1alpha1.SuspendedReason, "Wave %s waits for cluster %s: %s",
			worst.Wave, worst.Name, worst.Message)
	}
	return is(unknown, v1alpha1.ProgressingReason, "Wave %s is under way: %s", worst.Wave, tally)
}
