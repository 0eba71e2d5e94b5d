package health

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Evidence has to fit in an event.
const (
	maxObjectsShown = 2
	maxEventsShown  = 5
	// LogLines is how many of a container's last lines are shown.
	LogLines    = 15
	maxLogBytes = 64 << 10
)

const (
	// evidenceTimeout is long, because logs come from a kubelet, which may be the very thing that is overloaded.
	evidenceTimeout = 20 * time.Second
	// A container's log can't be had for a moment while it is being replaced.
	logTries      = 3
	logRetryDelay = time.Second
)

// Evidence returns the events of some unready objects and of a pod of each, and with logs, the end of that pod's log.
// It may hold anything that a container has printed, so mask it. What the identity may not read is left out.
func (c *Checker) Evidence(ctx context.Context, unready []State, logs bool) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), evidenceTimeout)
	defer cancel()
	var out strings.Builder
	for _, state := range unready[:min(len(unready), maxObjectsShown)] {
		object, err := c.get(ctx, state.Ref)
		if err != nil || object == nil {
			continue
		}
		pod := c.podOf(ctx, object)
		if object.GroupVersionKind().GroupKind() != podKind {
			writeEvents(&out, state.String(), c.events(ctx, object))
		}
		if pod == nil {
			continue
		}
		writeEvents(&out, "pod "+pod.Name, c.podEvents(ctx, pod))
		if logs {
			c.writeLog(ctx, &out, pod)
		}
	}
	return out.String()
}

// podOf returns the pod that best shows what is wrong with an object.
func (c *Checker) podOf(ctx context.Context, object *unstructured.Unstructured) *corev1.Pod {
	pods := make([]corev1.Pod, 1)
	if object.GroupVersionKind().GroupKind() != podKind ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pods[0]) != nil {
		pods = unreadyAmong(c.podsOf(ctx, object), object)
	}
	if len(pods) == 0 {
		return nil
	}
	return &pods[max(0, slices.IndexFunc(pods, func(pod corev1.Pod) bool { return c.podCause(ctx, &pod) != "" }))]
}

func writeEvents(out io.Writer, subject string, events []corev1.Event) {
	if len(events) > 0 {
		_, _ = fmt.Fprintf(out, "Events of %s:\n", subject)
	}
	for _, event := range slices.Backward(events[:min(len(events), maxEventsShown)]) {
		_, _ = fmt.Fprintf(out, "  %s %s: %s\n", event.Type, event.Reason, strings.TrimSpace(event.Message))
	}
}

func (c *Checker) writeLog(ctx context.Context, out io.Writer, pod *corev1.Pod) {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	i := slices.IndexFunc(containers, func(container corev1.ContainerStatus) bool {
		return containerTrouble(container) != ""
	})
	if i < 0 {
		i = slices.IndexFunc(containers, func(container corev1.ContainerStatus) bool {
			return container.State.Running != nil && !container.Ready
		})
	}
	if i < 0 {
		return
	}
	if err := c.redactSecretsOf(ctx, pod); err != nil {
		_, _ = fmt.Fprintln(out, pointToLog(pod, containers[i].Name, err))
		return
	}
	for try := 1; ; try++ {
		text, again := c.lastLines(ctx, pod, containers[i])
		if text != "" {
			_, _ = fmt.Fprintf(out, "Log of container %s of pod %s:\n  %s\n",
				containers[i].Name, pod.Name, strings.ReplaceAll(text, "\n", "\n  "))
		}
		if !again || try == logTries {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(logRetryDelay):
		}
	}
}

// lastLines returns the end of a container's log, or else whether it is worth asking again.
func (c *Checker) lastLines(
	ctx context.Context,
	pod *corev1.Pod,
	container corev1.ContainerStatus,
) (text string, again bool) {
	// A container that has just been restarted has not said anything yet.
	restarted := container.RestartCount > 0
	first := container.State.Running != nil && restarted
	for _, previous := range []bool{first, !first} {
		options := &corev1.PodLogOptions{
			Container:  container.Name,
			Previous:   previous,
			TailLines:  new(int64(LogLines)),
			LimitBytes: new(int64(maxLogBytes)),
		}
		data, err := c.Core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
		if apierrors.IsForbidden(err) {
			return "", false
		}
		text := string(data)
		if len(text) >= maxLogBytes {
			// A secret that is cut in two can't be masked.
			text = text[:strings.LastIndexByte(text, '\n')+1]
		}
		text = strings.TrimRight(text, "\n")
		if err == nil && text != "" && !isMissingLog(text) {
			return text, false
		}
	}
	return "", restarted
}
