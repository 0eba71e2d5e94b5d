// Package tekton is the engine that makes each run a PipelineRun.
package tekton

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tektoncd/pipeline/pkg/apis/pipeline"
	"github.com/tektoncd/pipeline/pkg/apis/pipeline/pod"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/engine"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/names"
)

// Engine starts and watches PipelineRuns in one namespace. It needs no Tekton until it is given a run.
type Engine struct {
	client    client.WithWatch
	namespace string
	informer  cache.SharedIndexInformer
}

// NewClient returns a client that knows Tekton's kinds, and pods.
func NewClient(cluster *kube.Cluster) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(tektonv1.AddToScheme(scheme), corev1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(cluster.Config, client.Options{HTTPClient: cluster.HTTP, Scheme: scheme, Mapper: cluster.Mapper})
}

// New returns an engine whose runs live in namespace.
func New(cluster *kube.Cluster, namespace string, wake engine.Wake) (*Engine, error) {
	c, err := NewClient(cluster)
	if err != nil {
		return nil, err
	}
	e := &Engine{client: c, namespace: namespace}
	e.informer, err = newInformer(c, namespace, wake)
	return e, err
}

// Start implements engine.Engine.
func (e *Engine) Start(ctx context.Context) error {
	e.informer.RunWithContext(ctx)
	return nil
}

func labelsOf(release types.NamespacedName) map[string]string {
	return map[string]string{names.RunNamespaceLabel: release.Namespace, names.RunNameLabel: names.LabelValue(release.Name)}
}

// Submit implements engine.Engine.
func (e *Engine) Submit(ctx context.Context, request engine.Request) error {
	params := tektonv1.Params{{Name: names.HelmReleaseParam, Value: *tektonv1.NewStructuredValues(request.Release.String())}}
	if request.Pin != "" {
		params = append(params, tektonv1.Param{Name: names.SourceRevisionParam, Value: *tektonv1.NewStructuredValues(request.Pin)})
	}
	if request.Revision > 0 {
		params = append(params, tektonv1.Param{Name: names.RevisionParam, Value: *tektonv1.NewStructuredValues(strconv.Itoa(request.Revision))})
	}
	labels := labelsOf(request.Release)
	if request.Shard != "" {
		labels[names.ShardLabel] = request.Shard
	}
	timeout := &metav1.Duration{Duration: request.Timeout}
	err := e.client.Create(ctx, &tektonv1.PipelineRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: e.namespace, Name: request.Name, Labels: labels},
		Spec: tektonv1.PipelineRunSpec{
			PipelineRef: &tektonv1.PipelineRef{Name: request.Pipeline},
			Params:      params,
			Timeouts:    &tektonv1.TimeoutFields{Pipeline: timeout},
			TaskRunTemplate: tektonv1.PipelineTaskRunTemplate{
				ServiceAccountName: names.RunnerAccount,
				// So that our steps know their run even in a team's Pipeline that doesn't pass its name on.
				PodTemplate: &pod.PodTemplate{Env: []corev1.EnvVar{{Name: "HELMRUN_RUN", Value: request.Name}}},
			},
		},
	})
	if absent(err) {
		return fmt.Errorf("this cluster has no Tekton Pipelines. Install it, or set the annotation %s: %s", names.EngineAnnotation, names.LocalEngine)
	}
	return client.IgnoreAlreadyExists(err)
}

func absent(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// Runs implements engine.Engine.
func (e *Engine) Runs(ctx context.Context, release types.NamespacedName) ([]engine.Run, error) {
	var runs []engine.Run
	if e.informer.HasSynced() {
		cached, err := e.informer.GetIndexer().ByIndex(releaseIndex, release.String())
		for _, item := range cached {
			if run, ok := item.(*tektonv1.PipelineRun); ok {
				runs = append(runs, stateOf(run))
			}
		}
		return runs, err
	}
	var list tektonv1.PipelineRunList
	if err := e.client.List(ctx, &list, client.InNamespace(e.namespace), client.MatchingLabels(labelsOf(release))); err != nil && !absent(err) {
		return nil, fmt.Errorf("listing PipelineRuns: %w", err)
	}
	for i := range list.Items {
		runs = append(runs, stateOf(&list.Items[i]))
	}
	return runs, nil
}

// Find implements engine.Engine.
func (e *Engine) Find(ctx context.Context, release types.NamespacedName, name string) (*engine.Run, error) {
	var pipelineRun tektonv1.PipelineRun
	err := e.client.Get(ctx, client.ObjectKey{Namespace: e.namespace, Name: name}, &pipelineRun)
	if absent(err) || err == nil && ReleaseOf(&pipelineRun) != release {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading PipelineRun %s: %w", name, err)
	}
	run := stateOf(&pipelineRun)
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
	reasons := []string{"ExceededResourceQuota", "ExceededNodeResources", "PullImageFailed", "CreateContainerConfigError", "PodCreationFailed"}
	return outcome != nil && outcome.IsUnknown() && (slices.Contains(reasons, outcome.Reason) || strings.Contains(outcome.Message, `"PodScheduled":"False"`))
}

// tasks quotes the conditions of some of a run's Tasks, where a PipelineRun only counts them.
func (e *Engine) tasks(ctx context.Context, run string, wanted func(*apis.Condition) bool) string {
	var tasks tektonv1.TaskRunList
	if e.client.List(ctx, &tasks, client.InNamespace(e.namespace), client.MatchingLabels{pipeline.PipelineRunLabelKey: run}) != nil {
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
	if name == "" || e.client.Get(ctx, client.ObjectKey{Namespace: e.namespace, Name: name}, &waiting) != nil {
		return ""
	}
	for _, condition := range waiting.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return fmt.Sprintf("pod %s is unschedulable: %s", name, condition.Message)
		}
	}
	return ""
}

// Abandon implements engine.Engine. It deletes the run, since cancelling one needs Tekton's controller.
func (e *Engine) Abandon(ctx context.Context, name string) error {
	return client.IgnoreNotFound(e.client.Delete(ctx, &tektonv1.PipelineRun{ObjectMeta: metav1.ObjectMeta{Namespace: e.namespace, Name: name}}))
}

func stateOf(run *tektonv1.PipelineRun) engine.Run {
	state := engine.Run{Name: run.Name, Done: run.IsDone(), Succeeded: run.IsSuccessful()}
	if state.Done && !state.Succeeded {
		state.Message = run.Status.GetCondition(apis.ConditionSucceeded).Message
	}
	return state
}

// ReleaseOf returns the HelmRelease that a PipelineRun is for, by its parameter.
func ReleaseOf(run *tektonv1.PipelineRun) types.NamespacedName {
	for _, param := range run.Spec.Params {
		if param.Name == names.HelmReleaseParam {
			namespace, name, _ := strings.Cut(param.Value.StringVal, "/")
			return types.NamespacedName{Namespace: namespace, Name: name}
		}
	}
	return types.NamespacedName{}
}
