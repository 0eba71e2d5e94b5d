package tekton

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tektoncd/pipeline/pkg/apis/pipeline"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Tekton holds a pod's first step back until it has seen the pod run, in case a webhook has injected a sidecar.
// That costs a second or two. It then sets this annotation, so a pod that is created with it starts at once.
const (
	readyAnnotation = "tekton.dev/ready"
	readyValue      = "READY"
)

// findingLasts is how long a look at one pod stands for the runs that follow. In a burst, those come before their pods.
const findingLasts = time.Minute

// sidecarFinder tells from the pod of the last run whether the next will get a sidecar. It is safe for concurrent use.
type sidecarFinder struct {
	pods      client.Reader
	namespace string

	mu      sync.Mutex
	lastRun string
	// foundNone is when a pod was last found to have only steps. It is zero once one has had more.
	foundNone time.Time
}

// expectsNone says whether the pod of a run that is about to be created is known to get no sidecar.
// It is for runs whose Task declares none. If a mesh is new, one such run starts too early, and the next waits.
func (f *sidecarFinder) expectsNone(ctx context.Context, run string) bool {
	f.mu.Lock()
	last := f.lastRun
	f.lastRun = run
	f.mu.Unlock()

	pod := f.podOf(ctx, last)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case pod == nil:
	case slices.ContainsFunc(pod.Spec.Containers, isSidecar):
		f.foundNone = time.Time{}
	default:
		f.foundNone = time.Now()
	}
	return time.Since(f.foundNone) < findingLasts
}

// podOf returns nil if the run has no pod, or that can't be read.
func (f *sidecarFinder) podOf(ctx context.Context, run string) *corev1.Pod {
	var pods corev1.PodList
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	ofRun := client.MatchingLabels{pipeline.PipelineRunLabelKey: run}
	if run == "" || f.pods.List(ctx, &pods, fromCache, client.InNamespace(f.namespace), ofRun) != nil ||
		len(pods.Items) == 0 {
		return nil
	}
	return &pods.Items[0]
}

// isSidecar passes over init containers, which the kubelet itself waits for.
func isSidecar(container corev1.Container) bool { return !strings.HasPrefix(container.Name, "step-") }
