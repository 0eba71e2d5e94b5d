package tekton

import (
	"strings"

	"github.com/tektoncd/pipeline/pkg/apis/pipeline"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
)

// stepPrefix begins the name of each container that Tekton makes for a step.
const stepPrefix = "step-"

// NewLogs returns a reader that needs no Tekton: without it, there are no runs.
func NewLogs(cluster *kube.Cluster, namespace string) (*podrun.Logs, error) {
	e, err := New(cluster, namespace, nil)
	if err != nil {
		return nil, err
	}
	return podrun.NewLogs(cluster, e.Store, e.Find, podrun.Layout{
		RunLabel: pipeline.PipelineRunLabelKey,
		Task:     func(pod *corev1.Pod) string { return pod.Labels[pipeline.PipelineTaskLabelKey] },
		Step: func(_ *corev1.Pod, container string) (string, bool) {
			return strings.CutPrefix(container, stepPrefix)
		},
	})
}
