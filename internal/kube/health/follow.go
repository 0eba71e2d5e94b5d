package health

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	// drainTimeout is how long a log may go on after its hook is over, as a sidecar's or a timed-out hook's does.
	drainTimeout = 3 * time.Second
	rewatchDelay = time.Second
)

// follower streams the logs of one Job's or Pod's containers.
type follower struct {
	checker *Checker
	pods    corev1client.PodInterface
	line    func(source, text string)
	seen    map[string]bool
	streams sync.WaitGroup
}

// FollowLogs calls line, from any goroutine, for each line that the containers of a Pod or of a Job's pods print.
// stop waits for the lines that are still on their way. What the identity may not read is left out.
func (c *Checker) FollowLogs(
	ctx context.Context,
	ref Ref,
	uid types.UID,
	line func(source, text string),
) (stop func()) {
	selector := metav1.ListOptions{LabelSelector: batchv1.ControllerUidLabel + "=" + string(uid)}
	switch ref.GroupVersionKind().GroupKind() {
	case podKind:
		selector = metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", ref.Name).String()}
	case jobKind:
	default:
		return func() {}
	}
	f := &follower{checker: c, pods: c.Core.CoreV1().Pods(ref.Namespace), line: line, seen: map[string]bool{}}
	streaming, endStreams := context.WithCancel(ctx)
	watching, endWatch := context.WithCancel(streaming)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		f.watch(watching, streaming, selector)
	}()
	return func() {
		defer endStreams()
		defer time.AfterFunc(drainTimeout, endStreams).Stop()
		endWatch()
		<-watched
		// A Job can be seen to end before its pod is seen to have run.
		if list, err := f.pods.List(streaming, selector); err == nil {
			for i := range list.Items {
				f.follow(streaming, &list.Items[i])
			}
		}
		f.streams.Wait()
	}
}

func (f *follower) watch(ctx, streaming context.Context, selector metav1.ListOptions) {
	for {
		changes, err := f.pods.Watch(ctx, selector)
		if err == nil {
			for change := range changes.ResultChan() {
				if pod, ok := change.Object.(*corev1.Pod); ok {
					f.follow(streaming, pod)
				}
			}
			changes.Stop()
		} else if unwatchable(err) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(rewatchDelay):
		}
	}
}

func (f *follower) follow(ctx context.Context, pod *corev1.Pod) {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, container := range containers {
		key := fmt.Sprint(pod.UID, container.Name, container.RestartCount)
		if container.State.Running == nil && container.State.Terminated == nil || f.seen[key] {
			continue
		}
		f.seen[key] = true
		source := pod.Name
		if len(containers) > 1 {
			source += "/" + container.Name
		}
		f.streams.Go(func() { f.stream(ctx, pod, container.Name, source) })
	}
}

func (f *follower) stream(ctx context.Context, pod *corev1.Pod, container, source string) {
	if err := f.checker.redactSecretsOf(ctx, pod); err != nil {
		if ctx.Err() == nil {
			f.line(source, pointToLog(pod, container, err))
		}
		return
	}
	log, err := f.pods.GetLogs(pod.Name, &corev1.PodLogOptions{Container: container, Follow: true}).Stream(ctx)
	if err != nil {
		return
	}
	defer func() { _ = log.Close() }()
	reader := bufio.NewReaderSize(log, maxLogBytes)
	for {
		line, err := reader.ReadSlice('\n')
		text := strings.TrimRight(string(line), "\r\n")
		// A secret that is cut in two can't be masked, so no part of such a line is shown.
		for errors.Is(err, bufio.ErrBufferFull) {
			text = "(a line too long to show)"
			_, err = reader.ReadSlice('\n')
		}
		if text != "" && ctx.Err() == nil {
			f.line(source, text)
		}
		if err != nil {
			return
		}
	}
}
