package tekton

import (
	"context"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/engine"
	"github.com/helmrun/helmrun/internal/names"
)

// Finished implements engine.Engine.
func (e *Engine) Finished() []engine.Finished {
	if !e.informer.HasSynced() {
		return nil
	}
	var finished []engine.Finished
	for _, item := range e.informer.GetStore().List() {
		if run := asRun(item); run.IsDone() && run.DeletionTimestamp == nil {
			finished = append(finished, engine.Finished{
				Name: run.Name, UID: run.UID, Release: ReleaseOf(run), Shard: run.Labels[names.ShardLabel], Succeeded: run.IsSuccessful(),
				Ended: run.Status.GetCondition(apis.ConditionSucceeded).LastTransitionTime.Inner.Time,
			})
		}
	}
	return finished
}

// Delete implements engine.Engine. The garbage collector takes the TaskRuns and pods.
func (e *Engine) Delete(ctx context.Context, run engine.Finished) error {
	err := e.client.Delete(ctx, &tektonv1.PipelineRun{ObjectMeta: metav1.ObjectMeta{Namespace: e.namespace, Name: run.Name}}, client.Preconditions{UID: &run.UID})
	if absent(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
