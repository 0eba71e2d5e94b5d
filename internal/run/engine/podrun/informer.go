package podrun

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
)

const releaseIndex = "release"

// newInformer follows the controller's runs. It is not the manager's, which would not start without their CRD:
// this one keeps trying until that is there.
func (s *Store) newInformer(wake engine.Wake) error {
	scope := func(raw metav1.ListOptions) []client.ListOption {
		return []client.ListOption{
			&client.ListOptions{Raw: &raw, Namespace: s.Namespace, Limit: raw.Limit, Continue: raw.Continue},
			client.HasLabels{names.RunNameLabel},
		}
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			list := s.kind.NewList()
			return list, s.Client.List(ctx, list, scope(raw)...)
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			return s.Client.Watch(ctx, s.kind.NewList(), scope(raw)...)
		},
	}
	s.informer = cache.NewSharedIndexInformer(source, s.kind.New(), 0, cache.Indexers{
		releaseIndex: func(item any) ([]string, error) { return []string{s.stateOf(item).Release.String()}, nil },
	})
	if err := s.informer.SetTransform(s.slim); err != nil {
		return err
	}
	ended := func(item any) { wake(s.stateOf(item).Release) }
	_, err := s.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(item any) {
			if s.stateOf(item).Done {
				ended(item)
			}
		},
		UpdateFunc: func(before, after any) {
			if s.stateOf(after).Done && !s.stateOf(before).Done {
				ended(after)
			}
		},
		DeleteFunc: ended,
	})
	return err
}

func (s *Store) asRun(item any) client.Object {
	if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	if run, ok := item.(client.Object); ok {
		return run
	}
	return s.kind.New()
}

func (s *Store) stateOf(item any) State { return s.kind.State(s.asRun(item)) }

func (s *Store) slim(item any) (any, error) {
	run := s.asRun(item)
	run.SetManagedFields(nil)
	run.SetAnnotations(nil)
	s.kind.Slim(run)
	return item, nil
}
