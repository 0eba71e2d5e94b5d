// Package argo is the engine that makes each run a Workflow of Argo Workflows.
// It knows Argo's objects only as unstructured ones.
package argo

import (
	"context"
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
)

// Engine starts and watches Workflows in one namespace. It needs no Argo until it is given a run.
type Engine struct{ *podrun.Store }

// New returns an engine whose runs live in namespace.
func New(cluster *kube.Cluster, namespace string, wake engine.Wake) (*Engine, error) {
	store, err := podrun.NewStore(cluster.Client, namespace, kind, wake)
	return &Engine{store}, err
}

// Submit implements engine.Engine. The request's Pipeline is a WorkflowTemplate.
func (e *Engine) Submit(ctx context.Context, request engine.Request) error {
	var params []any
	for _, param := range podrun.Params(request) {
		// A tenant chooses the names of Git tags, and Argo's controller would evaluate what is between the braces.
		if strings.Contains(param.Value, "{{") {
			return fmt.Errorf(
				"its parameter %s is %q, and Argo Workflows takes {{ for the start of an expression. "+
					"Use a name without it, or another engine",
				param.Name, param.Value,
			)
		}
		params = append(params, map[string]any{"name": param.Name, "value": param.Value})
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(podSettingsOf(request))
	if err != nil {
		return err
	}
	spec["workflowTemplateRef"] = map[string]any{"name": request.Pipeline}
	spec["arguments"] = map[string]any{"parameters": params}
	spec["serviceAccountName"] = names.RunnerAccount
	if request.Timeout > 0 {
		spec["activeDeadlineSeconds"] = int64(request.Timeout.Seconds())
	}
	// Argo's executor would run as root. The controller's own user is one that the namespace admits, on OpenShift too.
	if user := os.Getuid(); user > 0 {
		spec["securityContext"] = map[string]any{"runAsNonRoot": true, "runAsUser": int64(user)}
	}
	run := newWorkflow()
	run.Object["spec"] = spec
	return e.Create(ctx, request, run)
}

// podSettings are the fields of a Workflow's spec that Argo copies to its pods.
type podSettings struct {
	Metadata          podMetadata         `json:"podMetadata"`
	NodeSelector      map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations       []corev1.Toleration `json:"tolerations,omitempty"`
	Affinity          *corev1.Affinity    `json:"affinity,omitempty"`
	PriorityClassName string              `json:"podPriorityClassName,omitempty"`
}

type podMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func podSettingsOf(request engine.Request) *podSettings {
	place := request.Placement
	return &podSettings{
		Metadata: podMetadata{
			Labels:      labels.Merge(place.PodLabels(), podrun.Labels(request)),
			Annotations: place.PodAnnotations(),
		},
		NodeSelector:      place.PodNodeSelector(),
		Tolerations:       place.Tolerations,
		Affinity:          place.Affinity,
		PriorityClassName: place.PriorityClassName,
	}
}

// Find implements engine.Engine.
func (e *Engine) Find(ctx context.Context, release types.NamespacedName, name string) (*engine.Run, error) {
	object, err := e.Get(ctx, release, name)
	found, ok := object.(*unstructured.Unstructured)
	if !ok {
		return nil, err
	}
	run := stateOf(found).Run
	if !run.Done {
		run.Obstacle = e.obstacle(ctx, found)
	} else if !run.Succeeded {
		run.Message = e.cause(ctx, found)
	}
	return &run, nil
}
