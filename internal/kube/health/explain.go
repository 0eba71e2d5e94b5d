package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	maxPodsListed    = 500
	maxPodsExplained = 5
)

// explained adds the cause to the state of an unready object. What the identity may not read is left out.
func (c *Checker) explained(ctx context.Context, state State, object *unstructured.Unstructured) State {
	if !state.Ready && object != nil && c.Core != nil {
		why, refused := c.cause(ctx, object)
		state.Message = join(state.Message, why)
		// A Job that has failed got its pods in the end.
		if refused && (!state.Failed() || object.GroupVersionKind().GroupKind() != jobKind) {
			state.PodsRefused = why
		}
	}
	return state
}

// cause says why an object is not ready, and whether that is the API server's refusal of its pods.
func (c *Checker) cause(ctx context.Context, object *unstructured.Unstructured) (why string, podsRefused bool) {
	switch object.GroupVersionKind().GroupKind() {
	case podKind:
		var pod corev1.Pod
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) != nil {
			return "", false
		}
		return c.podCause(ctx, &pod), false
	case deploymentKind, statefulSetKind, daemonSetKind, replicaSetKind, jobKind:
		// Pods that were refused, by a quota for one, leave nothing else behind.
		if why, ok := condition(object, "ReplicaFailure"); ok {
			return why, true
		}
		pods := c.podsOf(ctx, object)
		for _, pod := range unreadyAmong(pods, object) {
			if why := c.podCause(ctx, &pod); why != "" {
				return why, false
			}
		}
		// A refusal is over once a later pod has got through.
		return latest(c.events(ctx, object), func(e corev1.Event) bool {
			return e.Reason == "FailedCreate" && (len(pods) == 0 || !pods[0].CreationTimestamp.After(lastSeen(e)))
		}), true
	case claimKind:
		return c.claimCause(ctx, object), false
	}
	return latest(c.events(ctx, object), warning), false
}

// podsOf returns a workload's pods, the newest first.
func (c *Checker) podsOf(ctx context.Context, workload *unstructured.Unstructured) []corev1.Pod {
	raw, _, _ := unstructured.NestedMap(workload.Object, "spec", "selector")
	var wanted metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &wanted) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&wanted)
	if err != nil || selector.Empty() {
		return nil
	}
	list, err := c.Core.CoreV1().
		Pods(workload.GetNamespace()).
		List(ctx, metav1.ListOptions{LabelSelector: selector.String(), Limit: maxPodsListed})
	if err != nil {
		return nil
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !belongs(&pod, workload) })
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int {
		return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	})
	return pods
}

// unreadyAmong returns the first few of a workload's pods that are not well.
func unreadyAmong(pods []corev1.Pod, workload *unstructured.Unstructured) []corev1.Pod {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool {
		// A rollout's old pods are no evidence, but those of a Job that its TTL is removing are.
		leaving := pod.DeletionTimestamp != nil && workload.GetKind() != jobKind.Kind
		return leaving || pod.Status.Phase == corev1.PodSucceeded ||
			slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})
	})
	return pods[:min(len(pods), maxPodsExplained)]
}

// belongs rules out other workloads' pods: charts often give a hook the labels that their Deployment selects.
func belongs(pod *corev1.Pod, workload *unstructured.Unstructured) bool {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return pod.Annotations["helm.sh/hook"] == ""
	}
	if workload.GetKind() == deploymentKind.Kind {
		hash, ok := strings.CutPrefix(owner.Name, workload.GetName()+"-")
		return owner.Kind == replicaSetKind.Kind && ok && !strings.Contains(hash, "-")
	}
	return owner.UID == workload.GetUID()
}

func (c *Checker) podCause(ctx context.Context, pod *corev1.Pod) string {
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return join(fmt.Sprintf("pod %s was stopped (%s)", pod.Name, pod.Status.Reason), pod.Status.Message)
	}
	for _, cond := range pod.Status.Conditions {
		if cond.Type == corev1.PodScheduled && cond.Status == corev1.ConditionFalse {
			return join(
				"pod "+pod.Name+" is unschedulable",
				cmp.Or(c.unboundClaim(ctx, pod, cond.Message), cond.Message),
			)
		}
	}
	events := c.podEvents(ctx, pod)
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, container := range containers {
		if why := containerTrouble(container); why != "" {
			if container.RestartCount > 0 {
				why = join(why, probeFailure(events, container.Name, "Liveness", "Startup"))
			}
			return fmt.Sprintf("container %s of pod %s %s", container.Name, pod.Name, why)
		}
	}
	for _, container := range containers {
		if container.State.Running == nil || container.Ready {
			continue
		}
		subject := fmt.Sprintf("container %s of pod %s", container.Name, pod.Name)
		probe, last := probeFailure(events, container.Name, ""), container.LastTerminationState.Terminated
		switch {
		// The first restart comes at once, and each later one after a back-off.
		case last != nil && container.RestartCount > 1:
			return join(subject+" is not ready after CrashLoopBackOff"+exit(last), probe)
		case probe != "":
			return join(subject+" fails its probe", probe)
		case last != nil:
			return subject + " is not ready after a restart" + exit(last)
		}
		return subject + " is running but not ready"
	}
	if why := cmp.Or(c.unboundClaim(ctx, pod, "PersistentVolumeClaim"), latest(events, warning)); why != "" {
		return join(fmt.Sprintf("pod %s is %s", pod.Name, pod.Status.Phase), why)
	}
	return ""
}

// containerTrouble leaves out a container's termination message, which can be its log.
func containerTrouble(container corev1.ContainerStatus) string {
	if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
		// The kubelet shows a container as ended for much of its back-off.
		if container.RestartCount > 0 {
			return "is in CrashLoopBackOff" + exit(ended)
		}
		return "failed" + exit(ended)
	}
	waiting := container.State.Waiting
	if waiting == nil {
		return ""
	}
	switch waiting.Reason {
	case "", "ContainerCreating", "PodInitializing":
		return ""
	case "CrashLoopBackOff":
		return "is in CrashLoopBackOff" + exit(container.LastTerminationState.Terminated)
	case "ImagePullBackOff", "ErrImagePull":
		// The kubelet goes back and forth between the two, and the cause is the same.
		return join("is in ImagePullBackOff (image "+container.Image+")", waiting.Message)
	}
	return join("is in "+waiting.Reason, waiting.Message)
}

func exit(ended *corev1.ContainerStateTerminated) string {
	switch {
	case ended == nil:
		return ""
	case ended.Reason == "" || ended.Reason == "Error" || ended.Reason == "Completed":
		return fmt.Sprintf(" (exit code %d)", ended.ExitCode)
	}
	return fmt.Sprintf(" (exit code %d, %s)", ended.ExitCode, ended.Reason)
}

func probeFailure(events []corev1.Event, container string, probes ...string) string {
	return latest(events, func(e corev1.Event) bool {
		return e.Reason == "Unhealthy" && strings.HasSuffix(e.InvolvedObject.FieldPath, "{"+container+"}") &&
			slices.ContainsFunc(probes, func(probe string) bool { return isAboutProbe(e, probe) })
	})
}

// unboundClaim names the claim that the scheduler's message speaks of without naming.
func (c *Checker) unboundClaim(ctx context.Context, pod *corev1.Pod, scheduler string) string {
	if !blamesClaim(scheduler) {
		return ""
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		claim, err := c.Core.CoreV1().
			PersistentVolumeClaims(pod.Namespace).
			Get(ctx, volume.PersistentVolumeClaim.ClaimName, metav1.GetOptions{})
		if err == nil && claim.Status.Phase != corev1.ClaimBound {
			return join("its PersistentVolumeClaim "+claim.Name+" is not bound to a volume", c.claimCause(ctx, claim))
		}
	}
	return ""
}

// claimCause takes any event, since those that say why a claim waits are mostly not warnings.
func (c *Checker) claimCause(ctx context.Context, claim metav1.Object) string {
	events := c.events(ctx, claim)
	return cmp.Or(latest(events, warning), latest(events, func(corev1.Event) bool { return true }))
}

// events returns an object's events, the newest first.
func (c *Checker) events(ctx context.Context, object metav1.Object) []corev1.Event {
	list, err := c.Core.CoreV1().
		Events(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)).
		List(ctx, metav1.ListOptions{
			FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", string(object.GetUID())).String(),
		})
	if err != nil {
		return nil
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	return list.Items
}

func lastSeen(event corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.CreationTimestamp.Time
}

func warning(event corev1.Event) bool { return event.Type == corev1.EventTypeWarning }

func latest(events []corev1.Event, wanted func(corev1.Event) bool) string {
	if i := slices.IndexFunc(events, wanted); i >= 0 {
		return events[i].Message
	}
	return ""
}
