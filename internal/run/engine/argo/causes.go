package argo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/run/engine/podrun"
)

// stuck lists the reasons for which a container is kept from starting, and not just slow to.
var stuck = []string{
	"ErrImagePull",
	"ImagePullBackOff",
	"ErrImageNeverPull",
	"InvalidImageName",
	"CreateContainerConfigError",
	"CreateContainerError",
}

// obstacle says why a live run is not getting anywhere, or "".
func (e *Engine) obstacle(ctx context.Context, run *unstructured.Unstructured) string {
	switch field[string](run, "status", "phase") {
	case "":
		return "Argo Workflows has not taken it up. Is its controller running, " +
			"and does it watch namespace " + e.Namespace + "?"
	case pending:
		return field[string](run, "status", "message")
	}
	return e.tasks(ctx, run, func(n node, pod *corev1.Pod) string {
		switch {
		case n.suspend || n.phase != pending && n.phase != running:
			return ""
		case pod != nil:
			return cmp.Or(podrun.Unscheduled(pod), unstarted(pod))
		case n.phase == pending:
			// Argo keeps trying to create a pod that is over a quota.
			return n.message
		}
		return ""
	})
}

// cause says why a run failed, where the Workflow's own message is empty or only has a node's ID.
func (e *Engine) cause(ctx context.Context, run *unstructured.Unstructured) string {
	if strategy := field[string](run, "spec", "shutdown"); strategy != "" {
		return fmt.Sprintf("it was cancelled (the Workflow's spec.shutdown is %s)", strategy)
	}
	causes := e.tasks(ctx, run, func(n node, pod *corev1.Pod) string {
		switch {
		case n.phase != failed && n.phase != errored:
			return ""
		case pod != nil && strings.Contains(n.message, "(exit code "):
			return cmp.Or(exited(pod), n.message)
		}
		return cmp.Or(n.message, "it failed")
	})
	return cmp.Or(causes, stateOf(run).Message)
}

// tasks joins what describe says of each node. Its pod is nil if there is none, or it can't be read.
func (e *Engine) tasks(
	ctx context.Context,
	run *unstructured.Unstructured,
	describe func(node, *corev1.Pod) string,
) string {
	var list corev1.PodList
	_ = e.Client.List(ctx, &list, client.InNamespace(e.Namespace), client.MatchingLabels{runLabel: run.GetName()})
	pods := map[string]*corev1.Pod{}
	for i, pod := range list.Items {
		pods[pod.Annotations[nodeIDAnnotation]] = &list.Items[i]
	}
	var said []string
	for _, n := range nodesOf(run) {
		if why := describe(n, pods[n.id]); why != "" {
			said = append(said, fmt.Sprintf("task %s: %s", n.task, why))
		}
	}
	return strings.Join(said, "; ")
}

// unstarted looks at Argo's init container too, of which a node's message says nothing.
func unstarted(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && slices.Contains(stuck, waiting.Reason) {
			// The kubelet takes turns between these two, and each new text would be a new event.
			if waiting.Reason == "ErrImagePull" || waiting.Reason == "ImagePullBackOff" {
				return fmt.Sprintf("pod %s can't pull the image %s. Its events say why", pod.Name, container.Image)
			}
			return fmt.Sprintf("pod %s is in %s: %s", pod.Name, waiting.Reason, waiting.Message)
		}
	}
	return ""
}

// exited names the first step that failed. All that follow it fail too, and Argo quotes any one of them.
func exited(pod *corev1.Pod) string {
	for _, container := range pod.Spec.Containers {
		step, isStep := stepName(pod, container.Name)
		for _, status := range pod.Status.ContainerStatuses {
			if end := status.State.Terminated; isStep && status.Name == container.Name && end != nil &&
				end.ExitCode != 0 {
				return fmt.Sprintf("step %s exited with code %d (%s)", step, end.ExitCode, end.Reason)
			}
		}
	}
	return ""
}
