package chaos

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tektoncd/pipeline/pkg/apis/pipeline"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/engine/tekton"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

const (
	// actionWrites is a little more than the writes of ConfigMaps that one Helm action makes before its wait.
	actionWrites = 12
	// longestSilence bounds the wait for a pod's first write.
	longestSilence = 30 * time.Second
)

// tektonKiller kills the pods that the sandbox's controller starts for one namespace. Such a kill takes up to seconds
// to arrive, so the gate stays shut until it has: the run can't have finished first.
type tektonKiller struct {
	*releasetest.Rig
	runs     client.Client
	struck   map[types.UID]bool
	runShape string
	// rested says that no blow has been aimed since a run was let be.
	rested bool
}

// manner is a way to kill a run. deal reports whether it is done: it is called until it is.
type manner struct {
	name string
	deal func(k *tektonKiller, pod *corev1.Pod) bool
}

var manners = []manner{
	{"pod deleted", func(k *tektonKiller, pod *corev1.Pod) bool {
		k.Must(k.Client.Delete(k.T.Context(), pod))
		return true
	}},
	{"pod deleted with no grace", func(k *tektonKiller, pod *corev1.Pod) bool {
		k.Must(k.Client.Delete(k.T.Context(), pod, client.GracePeriodSeconds(0)))
		return true
	}},
	{"step gets SIGKILL", (*tektonKiller).killStep},
	{"PipelineRun cancelled", func(k *tektonKiller, pod *corev1.Pod) bool {
		k.Must(
			k.runs.Patch(
				k.T.Context(),
				runOf(pod),
				client.RawPatch(types.MergePatchType, []byte(`{"spec": {"status": "Cancelled"}}`)),
			),
		)
		return true
	}},
	{"PipelineRun deleted", func(k *tektonKiller, pod *corev1.Pod) bool {
		k.Must(k.runs.Delete(k.T.Context(), runOf(pod)))
		return true
	}},
	{"PipelineRun timed out", (*tektonKiller).timeOut},
}

func newTektonKiller(r *releasetest.Rig, shape string) *tektonKiller {
	cluster, err := kube.New(r.Config)
	r.Must(err)
	k := &tektonKiller{Rig: r, struck: map[types.UID]bool{}, runShape: shape}
	k.runs, err = tekton.NewClient(cluster)
	r.Must(err)
	r.T.Cleanup(func() {
		if !r.T.Failed() {
			r.Must(k.runs.DeleteAllOf(context.WithoutCancel(r.T.Context()), &tektonv1.PipelineRun{},
				client.InNamespace(names.Namespace), client.MatchingLabels{names.RunNamespaceLabel: r.Namespace}))
		}
	})
	return k
}

func (k *tektonKiller) engine() string { return names.TektonEngine }

func (k *tektonKiller) shape() string { return k.runShape }

// blows is always the most, since each act costs one more pod, for the run that is let be.
func (k *tektonKiller) blows(*rand.Rand) int { return maxBlows }

func (k *tektonKiller) rest() { k.rested = true }

func (k *tektonKiller) aim(l *lane, a act) func() *blow {
	if k.rested {
		// That run's pod outlives its act by a moment, and a blow to it would hit nothing.
		anyPod := func(*corev1.Pod) bool { return true }
		l.await("the last act's pod to end", func() bool { return k.live(anyPod) == nil })
		k.rested = false
	}
	writes, quiet := l.random.IntN(actionWrites), time.Second+time.Duration(l.random.Int64N(int64(2*time.Second)))
	how, earlier := manners[l.random.IntN(len(manners))], l.history().Last().Number
	return func() *blow {
		var pod *corev1.Pod
		// A step may make all its writes before the kubelet reports the pod as running.
		l.await("a pod", func() bool {
			pod = k.live(func(pod *corev1.Pod) bool { return !k.struck[pod.UID] && pod.DeletionTimestamp == nil })
			return pod != nil || l.over(a)
		})
		if pod == nil {
			return nil
		}
		k.struck[pod.UID] = true
		l.Equal("the run is compact", len(pod.Spec.Containers) == 1, k.runShape == names.CompactShape)
		same := func(other *corev1.Pod) bool { return other.UID == pod.UID }
		alive, patient := func() bool { return k.live(same) != nil }, longestSilence
		if a.action == remediating {
			// Other acts see to upgrades, so this one's blow waits for the rollback.
			l.await("the remediation to begin", func() bool {
				last := l.history().Last()
				return last.Number > earlier && last.State == decide.PendingRollback || !alive()
			})
			patient = quiet
		}
		seen := k.awaitWrites(writes, patient, quiet)
		if seen == 0 {
			l.await("pod "+pod.Name+" to run", func() bool {
				now := k.live(same)
				return now == nil || now.Status.Phase == corev1.PodRunning
			})
		}
		history, dealt := l.history(), false
		if alive() {
			l.await("the blow to land", func() bool {
				ended := !alive()
				dealt = how.deal(k, pod)
				return dealt || ended
			})
		}
		if !dealt {
			l.note("pod %s ended by itself", pod.Name)
			return nil
		}
		l.note("%s: %s, after %d of %d writes, with records %s", pod.Name, how.name, seen, writes, history)
		l.await("pod "+pod.Name+" to end", func() bool { return !alive() })
		return &blow{engine: k.engine(), manner: k.runShape + ", " + how.name, action: l.actionOf(a, history)}
	}
}

// live returns a matching pod that has not ended, or nil.
func (k *tektonKiller) live(match func(*corev1.Pod) bool) *corev1.Pod {
	var pods corev1.PodList
	k.Must(k.Client.List(k.T.Context(), &pods,
		client.InNamespace(names.Namespace), client.MatchingLabels{names.RunNamespaceLabel: k.Namespace},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}},
	))
	for i, pod := range pods.Items {
		if (pod.Status.Phase == corev1.PodPending || pod.Status.Phase == corev1.PodRunning) && match(&pod) {
			return &pods.Items[i]
		}
	}
	return nil
}

// awaitWrites returns after so many writes of ConfigMaps, or after a silence: patient before the first write, quiet
// after it. It says how many it has seen.
func (k *tektonKiller) awaitWrites(writes int, patient, quiet time.Duration) (seen int) {
	var list corev1.ConfigMapList
	k.Must(k.Client.List(k.T.Context(), &list, client.InNamespace(k.Namespace)))
	changes, err := k.Client.Watch(
		k.T.Context(),
		&list,
		&client.ListOptions{Namespace: k.Namespace, Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}},
	)
	k.Must(err)
	defer changes.Stop()
	for silence := patient; seen < writes; seen, silence = seen+1, quiet {
		select {
		case <-changes.ResultChan():
		case <-time.After(silence):
			return seen
		}
	}
	return seen
}

func runOf(pod *corev1.Pod) *tektonv1.PipelineRun {
	return &tektonv1.PipelineRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Labels[pipeline.PipelineRunLabelKey]},
	}
}

// killStep does what the OOM killer does, to the step that is at work in this very pod.
// Between two steps there is none.
func (k *tektonKiller) killStep(pod *corev1.Pod) bool {
	processes, err := filepath.Glob("/proc/[0-9]*")
	k.Must(err)
	for _, dir := range processes {
		// A process may end at any time, and then matches nothing.
		cgroup, _ := os.ReadFile(filepath.Join(dir, "cgroup"))
		if !bytes.Contains(cgroup, []byte("/pod"+pod.UID+"/")) {
			continue
		}
		command, _ := os.ReadFile(filepath.Join(dir, "cmdline"))
		if bytes.HasPrefix(command, []byte("/usr/local/bin/")) {
			pid, err := strconv.Atoi(filepath.Base(dir))
			k.Must(err)
			step, err := os.FindProcess(pid)
			return err == nil && step.Kill() == nil
		}
	}
	return false
}

// timeOut moves the run's start back by its time-out, which is an hour or more, and leaves the rest to Tekton.
func (k *tektonKiller) timeOut(pod *corev1.Pod) bool {
	run := runOf(pod)
	k.Must(k.runs.Get(k.T.Context(), client.ObjectKeyFromObject(run), run))
	if run.IsDone() {
		return run.Status.Conditions[0].Reason == tektonv1.PipelineRunReasonTimedOut.String()
	}
	start := run.CreationTimestamp.Add(-run.Spec.Timeouts.Pipeline.Duration).UTC().Format(time.RFC3339)
	k.Must(
		k.runs.Status().
			Patch(k.T.Context(), run,
				client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"startTime": %q}}`, start))),
	)
	// Tekton may write the status over, so this is done only once the run has ended.
	return false
}
