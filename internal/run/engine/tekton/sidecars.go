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

// podPatience is how long a finding stands while the run that is to renew it has no pod, as in a burst.
const podPatience = time.Minute

// sidecarFinder tells from an earlier run's pod whether the next will get a sidecar. It is safe for concurrent use.
type sidecarFinder struct {
	pods      client.Reader
	namespace string

	mu sync.Mutex
	// findings are by Pipeline, since the annotations of one may ask for a sidecar.
	findings map[string]finding
}

type finding struct {
	// none says that the pod that was looked at last had only steps.
	none bool
	// run was submitted at that look, and its pod is the next to be looked at.
	run       string
	submitted time.Time
}

// expectsNone says whether the pod of a run that is about to be created is known to get no sidecar.
// It is for Pipelines that declare none. If a mesh is new, runs start too early until one of them has a pod.
func (f *sidecarFinder) expectsNone(ctx context.Context, pipelineName, run string) bool {
	f.mu.Lock()
	last := f.findings[pipelineName]
	f.mu.Unlock()

	pod := f.podOf(ctx, last.run)
	if pod == nil && time.Since(last.submitted) < podPatience {
		return last.none
	}
	none := pod != nil && !slices.ContainsFunc(pod.Spec.Containers, isSidecar)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.findings[pipelineName] = finding{none: none, run: run, submitted: time.Now()}
	return none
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
func isSidecar(container corev1.Container) bool {
	return !strings.HasPrefix(container.Name, stepPrefix)
}
