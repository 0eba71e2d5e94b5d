package podrun

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// logPoll is how often a reader looks for a pod or container that has yet to start.
const logPoll = 250 * time.Millisecond

// Layout says where an engine puts a run's steps.
type Layout struct {
	// RunLabel holds the run's name, on each of its pods.
	RunLabel string
	Task     func(*corev1.Pod) string
	// Step returns false for a container of the engine's own.
	Step func(pod *corev1.Pod, container string) (string, bool)
	// Chatter, if set, matches the lines to leave out.
	Chatter *regexp.Regexp
}

// Find is an engine's.
type Find func(ctx context.Context, release types.NamespacedName, name string) (*engine.Run, error)

// Logs reads the logs of the runs in a store.
type Logs struct {
	store  *Store
	find   Find
	layout Layout
	pods   corev1client.PodInterface
}

// NewLogs returns a reader. The store need not be started.
func NewLogs(cluster *kube.Cluster, store *Store, find Find, layout Layout) (*Logs, error) {
	core, err := corev1client.NewForConfigAndClient(cluster.Config, cluster.HTTP)
	if err != nil {
		return nil, err
	}
	return &Logs{store: store, find: find, layout: layout, pods: core.Pods(store.Namespace)}, nil
}

// Kind is what the engine calls a run.
func (l *Logs) Kind() string { return l.store.kind.Name }

// Started is a run, and when it was created.
type Started struct {
	engine.Run
	At time.Time
}

// Runs returns a release's runs, whoever started them.
func (l *Logs) Runs(ctx context.Context, release types.NamespacedName) ([]Started, error) {
	byHand, err := labels.Parse("!" + names.RunNameLabel)
	if err != nil {
		return nil, err
	}
	var runs []Started
	for _, selector := range []labels.Selector{labels.SelectorFromSet(releaseLabels(release)), byHand} {
		listed, err := l.store.list(ctx, client.MatchingLabelsSelector{Selector: selector})
		if err != nil {
			return nil, err
		}
		for _, run := range listed {
			if state := l.store.kind.State(run); state.Release == release {
				runs = append(runs, Started{state.Run, run.GetCreationTimestamp().Time})
			}
		}
	}
	return runs, nil
}

// Pods returns a run's pods, oldest first.
func (l *Logs) Pods(ctx context.Context, run string) ([]corev1.Pod, error) {
	list, err := l.pods.List(ctx, metav1.ListOptions{LabelSelector: labels.Set{l.layout.RunLabel: run}.String()})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of %s %s: %w", l.Kind(), run, err)
	}
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return list.Items, nil
}

// LogSink is told what a run's pods print.
type LogSink interface {
	// Task announces the task whose lines come next.
	Task(name string)
	Line(step, text string)
	// Waiting says why there is nothing to read yet.
	Waiting(why string)
}

// Read sends sink the log of each of a run's steps, pod by pod, and returns the run as it then is, or nil if it is
// gone. With follow, it waits for each pod and step, until the run has ended.
func (l *Logs) Read(
	ctx context.Context,
	release types.NamespacedName,
	name string,
	follow bool,
	sink LogSink,
) (*engine.Run, error) {
	shown := map[types.UID]bool{}
	for {
		// The run is read first: if it has ended, the list that follows has all its pods.
		run, err := l.find(ctx, release, name)
		if err != nil || run == nil {
			return nil, err
		}
		pods, err := l.Pods(ctx, name)
		if err != nil {
			return nil, err
		}
		live := follow && !run.Done
		for i := range pods {
			if pod := &pods[i]; !shown[pod.UID] {
				shown[pod.UID] = true
				if err := l.readPod(ctx, release, pod, live, sink); err != nil {
					return nil, err
				}
			}
		}
		if len(shown) == 0 && !run.Done {
			sink.Waiting(l.store.kind.Product + " has not made the run's pod yet")
		}
		if !live {
			return run, nil
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

func (l *Logs) readPod(
	ctx context.Context,
	release types.NamespacedName,
	pod *corev1.Pod,
	follow bool,
	sink LogSink,
) error {
	sink.Task(l.layout.Task(pod))
	for _, container := range pod.Spec.Containers {
		step, isStep := l.layout.Step(pod, container.Name)
		if !isStep {
			continue
		}
		for why := obstacle(pod, container.Name); why != ""; why = obstacle(pod, container.Name) {
			sink.Waiting(why)
			if !follow {
				return nil
			}
			var err error
			if pod, err = l.later(ctx, release, pod); err != nil || pod == nil {
				return err
			}
		}
		err := l.readContainer(ctx, pod.Name, container.Name, follow, func(text string) { sink.Line(step, text) })
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the log of step %s in pod %s: %w", step, pod.Name, err)
		}
	}
	return nil
}

// later returns the pod as it is after a pause, or nil if nothing more will start in it.
func (l *Logs) later(ctx context.Context, release types.NamespacedName, pod *corev1.Pod) (*corev1.Pod, error) {
	if err := pause(ctx); err != nil {
		return nil, err
	}
	run, err := l.find(ctx, release, pod.Labels[l.layout.RunLabel])
	if err != nil {
		return nil, err
	}
	now, err := l.pods.Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	over := run == nil || run.Done || pod.Status.Phase == corev1.PodFailed
	if over && now.ResourceVersion == pod.ResourceVersion {
		return nil, nil
	}
	return now, nil
}

// obstacle says why a container has no log, or "" if it has one.
func obstacle(pod *corev1.Pod, container string) string {
	why := "has not started"
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			why = "can't be scheduled: " + condition.Message
		}
	}
	for _, state := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting := state.State.Waiting; {
		case state.Name == container && waiting == nil && state.ContainerID != "":
			return ""
		case waiting != nil && waiting.Message != "":
			why = fmt.Sprintf("is in %s: %s", waiting.Reason, waiting.Message)
		}
	}
	return "pod " + pod.Name + " " + why
}

func (l *Logs) readContainer(ctx context.Context, pod, container string, follow bool, line func(string)) error {
	stream, err := l.pods.GetLogs(pod, &corev1.PodLogOptions{Container: container, Follow: follow}).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	for reader := bufio.NewReader(stream); ; {
		text, err := reader.ReadString('\n')
		bare := strings.TrimSuffix(text, "\n")
		if text != "" && (l.layout.Chatter == nil || !l.layout.Chatter.MatchString(bare)) {
			line(bare)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(logPoll):
		return nil
	}
}
