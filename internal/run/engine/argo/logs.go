package argo

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
)

// What Argo puts on a Workflow's pods.
const (
	runLabel           = "workflows.argoproj.io/workflow"
	nodeIDAnnotation   = "workflows.argoproj.io/node-id"
	nodeNameAnnotation = "workflows.argoproj.io/node-name"
)

// chatter matches what Argo's executor adds to every step's log, as text or JSON, when nothing is wrong with it.
var chatter = regexp.MustCompile(
	`^time=\S+ level=(?i:info|debug) .* ` +
		`argo=true|^\{"time":.*"level":"(?i:info|debug)".*"argo":true|^Error: exit status \d+$`,
)

// NewLogs returns a reader that needs no Argo: without it, there are no runs.
func NewLogs(cluster *kube.Cluster, namespace string) (*podrun.Logs, error) {
	e, err := New(cluster, namespace, nil)
	if err != nil {
		return nil, err
	}
	return podrun.NewLogs(cluster, e.Store, e.Find, podrun.Layout{
		RunLabel: runLabel, Step: stepName, Chatter: chatter,
		Task: func(pod *corev1.Pod) string { return taskName(pod.Annotations[nodeNameAnnotation]) },
	})
}

// taskName shortens a node's name, such as web-1[0].deploy.release.
func taskName(node string) string { return node[strings.LastIndex(node, ".")+1:] }

func stepName(pod *corev1.Pod, container string) (string, bool) {
	if container == "main" {
		return cmp.Or(pod.Annotations[names.MainStepAnnotation], container), true
	}
	return container, container != "wait"
}
