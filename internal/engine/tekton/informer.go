package tekton

import (
	"context"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/engine"
	"github.com/helmrun/helmrun/internal/names"
)

const releaseIndex = "release"

// newInformer follows the controller's PipelineRuns. It is not the manager's, which would not start without Tekton:
// this one keeps trying until Tekton is there.
func newInformer(c client.WithWatch, namespace string, wake engine.Wake) (cache.SharedIndexInformer, error) {
	scope := func(raw metav1.ListOptions) []client.ListOption {
		return []client.ListOption{
			&client.ListOptions{Raw: &raw, Namespace: namespace, Limit: raw.Limit, Continue: raw.Continue},
			client.HasLabels{names.RunNameLabel},
		}
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			list := &tektonv1.PipelineRunList{}
			return list, c.List(ctx, list, scope(raw)...)
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, &tektonv1.PipelineRunList{}, scope(raw)...)
		},
	}
	informer := cache.NewSharedIndexInformer(source, &tektonv1.PipelineRun{}, 0, cache.Indexers{
		releaseIndex: func(item any) ([]string, error) { return []string{ReleaseOf(asRun(item)).String()}, nil },
	})
	if err := informer.SetTransform(slim); err != nil {
		return nil, err
	}
	ended := func(item any) { wake(ReleaseOf(asRun(item))) }
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(item any) {
			if asRun(item).IsDone() {
				ended(item)
			}
		},
		UpdateFunc: func(before, after any) {
			if asRun(after).IsDone() && !asRun(before).IsDone() {
				ended(after)
			}
		},
		DeleteFunc: ended,
	})
	return informer, err
}

func asRun(item any) *tektonv1.PipelineRun {
	if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	if run, ok := item.(*tektonv1.PipelineRun); ok {
		return run
	}
	return &tektonv1.PipelineRun{}
}

// slim drops the bulk of a run, which is the copy of its Pipeline.
func slim(item any) (any, error) {
	run := asRun(item)
	run.ManagedFields, run.Annotations = nil, nil
	run.Status.PipelineRunStatusFields = tektonv1.PipelineRunStatusFields{}
	return item, nil
}
