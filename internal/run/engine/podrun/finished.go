package podrun

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// Finished implements engine.Engine.
func (s *Store) Finished() []engine.Finished {
	if !s.informer.HasSynced() {
		return nil
	}
	var finished []engine.Finished
	for _, item := range s.informer.GetStore().List() {
		if run, state := s.asRun(item), s.stateOf(item); state.Done && run.GetDeletionTimestamp() == nil {
			finished = append(finished, engine.Finished{
				Name: state.Name, UID: run.GetUID(), Release: state.Release, Shard: run.GetLabels()[names.ShardLabel],
				Succeeded: state.Succeeded, Ended: state.Ended,
			})
		}
	}
	return finished
}

// Delete implements engine.Engine. The garbage collector takes the pods.
func (s *Store) Delete(ctx context.Context, run engine.Finished) error {
	err := s.Client.Delete(ctx, s.named(run.Name), client.Preconditions{UID: &run.UID})
	if kube.Missing(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
