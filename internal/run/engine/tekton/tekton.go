// Package tekton is the engine that makes each run a PipelineRun.
package tekton

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tektoncd/pipeline/pkg/apis/pipeline"
	"github.com/tektoncd/pipeline/pkg/apis/pipeline/pod"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/engine/podrun"
)

// Engine starts and watches PipelineRuns in one namespace. It needs no Tekton until it is given a run.
type Engine struct {
	*podrun.Store
	sidecars *sidecarFinder
}

var kind = podrun.Kind{
	Name: "PipelineRun", Product: "Tekton Pipelines",
	New:     func() client.Object { return &tektonv1.PipelineRun{} },
	NewList: func() client.ObjectList { return &tektonv1.PipelineRunList{} },
	State:   func(run client.Object) podrun.State { return stateOf(asRun(run)) },
	// The bulk of a run is the copy of its Pipeline.
	Slim: func(run client.Object) {
		asRun(run).Status.PipelineRunStatusFields = tektonv1.PipelineRunStatusFields{}
	},
}

func asRun(object client.Object) *tektonv1.PipelineRun {
	run, _ := object.(*tektonv1.PipelineRun)
	return run
}

// NewClient returns a client that knows Tekton's kinds, and pods.
func NewClient(cluster *kube.Cluster) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(tektonv1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(
		cluster.Config,
		client.Options{HTTPClient: cluster.HTTP, Scheme: scheme, Mapper: cluster.Mapper},
	)
}

// New returns an engine whose runs live in namespace.
func New(cluster *kube.Cluster, namespace string, wake engine.Wake) (*Engine, error) {
	c, err := NewClient(cluster)
	if err != nil {
		return nil, err
	}
	store, err := podrun.NewStore(c, namespace, kind, wake)
	return &Engine{store, &sidecarFinder{pods: c, namespace: namespace, findings: map[string]finding{}}}, err
}

// Submit implements engine.Engine.
func (e *Engine) Submit(ctx context.Context, request engine.Request) error {
	var params tektonv1.Params
	for _, param := range podrun.Params(request) {
		params = append(params, tektonv1.Param{Name: param.Name, Value: *tektonv1.NewStructuredValues(param.Value)})
	}
	timeout := &metav1.Duration{Duration: request.Timeout}
	var named tektonv1.Pipeline
	err := e.Client.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: request.Pipeline}, &named)
	// Creating the run reports a missing Tekton, and Tekton reports a missing Pipeline.
	if err != nil && !kube.Missing(err) {
		return fmt.Errorf("reading Pipeline %s/%s: %w", e.Namespace, request.Pipeline, err)
	}
	run := &tektonv1.PipelineRun{
		// Tekton copies a run's labels and annotations to its pods.
		ObjectMeta: metav1.ObjectMeta{
			Labels:      request.Placement.PodLabels(),
			Annotations: request.Placement.PodAnnotations(),
		},
		Spec: tektonv1.PipelineRunSpec{
			PipelineRef:  &tektonv1.PipelineRef{Name: request.Pipeline},
			Params:       params,
			Timeouts:     &tektonv1.TimeoutFields{Pipeline: timeout},
			TaskRunSpecs: taskTimeouts(&named.Spec, timeout),
			TaskRunTemplate: tektonv1.PipelineTaskRunTemplate{
				ServiceAccountName: names.RunnerAccount,
				PodTemplate:        podTemplate(request),
			},
		},
	}
	// Only a Pipeline that can be made compact is sure to declare no sidecar.
	spec := Compact(&named)
	wantsNone := spec != nil && !request.Placement.AllowSidecarInjection
	if wantsNone && e.sidecars.expectsNone(ctx, request.Pipeline, request.Name) {
		run.Annotations[readyAnnotation] = readyValue
	}
	if spec != nil && request.Compact {
		// Tekton's flag disable-inline-spec, or an admission policy, may allow only runs that refer to a Pipeline.
		if err := e.Create(ctx, request, embedding(run, &named, spec)); !refused(err) {
			return err
		}
	}
	return e.Create(ctx, request, run)
}

func refused(err error) bool {
	return apierrors.IsBadRequest(err) || apierrors.IsInvalid(err) || apierrors.IsForbidden(err)
}

// taskTimeouts gives the run's timeout to each of a Pipeline's tasks that sets no limit of its own.
// A TaskRun does not inherit timeouts.pipeline, and would get Tekton's default of one hour.
// It inherits timeouts.tasks, but not in all the releases of Tekton that we support.
func taskTimeouts(spec *tektonv1.PipelineSpec, timeout *metav1.Duration) []tektonv1.PipelineTaskRunSpec {
	var specs []tektonv1.PipelineTaskRunSpec
	for _, task := range slices.Concat(spec.Tasks, spec.Finally) {
		if task.Timeout == nil || task.Timeout.Duration == 0 {
			specs = append(specs, tektonv1.PipelineTaskRunSpec{PipelineTaskName: task.Name, Timeout: timeout})
		}
	}
	return specs
}

func podTemplate(request engine.Request) *pod.PodTemplate {
	place := request.Placement
	template := &pod.PodTemplate{
		Env:          request.Env(),
		NodeSelector: place.PodNodeSelector(),
		Tolerations:  place.Tolerations,
		Affinity:     place.Affinity,
	}
	if place.PriorityClassName != "" {
		template.PriorityClassName = &place.PriorityClassName
	}
	return template.DeepCopy()
}

// Find implements engine.Engine.
func (e *Engine) Find(ctx context.Context, release types.NamespacedName, name string) (*engine.Run, error) {
	object, err := e.Get(ctx, release, name)
	if object == nil {
		return nil, err
	}
	pipelineRun := asRun(object)
	run := stateOf(pipelineRun).Run
	switch outcome := pipelineRun.Status.GetCondition(apis.ConditionSucceeded); {
	case outcome == nil:
		run.Obstacle = "Tekton has not taken it up. Is Tekton's controller running?"
	case !run.Done:
		run.Obstacle = e.tasks(ctx, name, stuck)
	case outcome.Reason == tektonv1.PipelineRunReasonFailed.String():
		run.Message = cmp.Or(e.tasks(ctx, name, (*apis.Condition).IsFalse), run.Message)
	}
	return &run, nil
}

// stuck says whether a TaskRun's pod is kept from starting, and not just slow to.
func stuck(outcome *apis.Condition) bool {
	reasons := []string{
		"ExceededResourceQuota",
		"ExceededNodeResources",
		"PullImageFailed",
		"CreateContainerConfigError",
		"PodCreationFailed",
	}
	return outcome != nil && outcome.IsUnknown() &&
		(slices.Contains(reasons, outcome.Reason) || strings.Contains(outcome.Message, `"PodScheduled":"False"`))
}

// tasks quotes the conditions of some of a run's Tasks, where a PipelineRun only counts them.
func (e *Engine) tasks(ctx context.Context, run string, wanted func(*apis.Condition) bool) string {
	var tasks tektonv1.TaskRunList
	if e.Client.List(
		ctx,
		&tasks,
		client.InNamespace(e.Namespace),
		client.MatchingLabels{pipeline.PipelineRunLabelKey: run},
	) != nil {
		return ""
	}
	var causes []string
	for _, task := range tasks.Items {
		if outcome := task.Status.GetCondition(apis.ConditionSucceeded); wanted(outcome) {
			why := cmp.Or(e.unscheduled(ctx, task.Status.PodName), strings.TrimSpace(outcome.Message))
			causes = append(causes, fmt.Sprintf("task %s: %s", task.Labels[pipeline.PipelineTaskLabelKey], why))
		}
	}
	return strings.Join(causes, "; ")
}

// unscheduled gives the scheduler's words on a pod, where Tekton may say only that it "exceeded available resources".
func (e *Engine) unscheduled(ctx context.Context, name string) string {
	var waiting corev1.Pod
	if name == "" || e.Client.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: name}, &waiting) != nil {
		return ""
	}
	return podrun.Unscheduled(&waiting)
}

func stateOf(run *tektonv1.PipelineRun) podrun.State {
	state := podrun.State{
		Run:     engine.Run{Name: run.Name, Done: run.IsDone(), Succeeded: run.IsSuccessful()},
		Release: ReleaseOf(run),
	}
	if !state.Done {
		return state
	}
	outcome := run.Status.GetCondition(apis.ConditionSucceeded)
	state.Ended = outcome.LastTransitionTime.Inner.Time
	if !state.Succeeded {
		state.Message = outcome.Message
	}
	return state
}

// ReleaseOf returns the HelmRelease that a PipelineRun is for, by its parameter.
func ReleaseOf(run *tektonv1.PipelineRun) types.NamespacedName {
	for _, param := range run.Spec.Params {
		if param.Name == names.HelmReleaseParam {
			return podrun.ParseRelease(param.Value.StringVal)
		}
	}
	return types.NamespacedName{}
}
