package action

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/health"
)

// Await waits, for as long as the spec's time-out, until the objects of a revision are ready.
// If they are not, it also returns the events and logs that show why.
func (r Release) Await(ctx context.Context, revision int) (evidence string, err error) {
	record, err := r.record(ctx, revision)
	if err != nil {
		return "", err
	}
	objects, err := r.objects(record)
	if err != nil {
		return "", err
	}
	checker, err := r.checker()
	if err != nil {
		return "", err
	}
	within, cancel := withTimeout(ctx, r.Object.GetTimeout().Duration)
	defer cancel()
	err = checker.Wait(
		within,
		refsOfObjects(objects),
		health.Options{Jobs: true, Progress: func(unready []health.State) {
			var lines []string
			for _, state := range unready {
				lines = append(lines, state.String()+" "+state.Message)
			}
			r.Log.Progressf("%s", strings.Join(lines, "\n"))
		}},
	)
	if failed, ok := errors.AsType[*health.UnreadyError](err); ok && ctx.Err() == nil {
		evidence = checker.Evidence(ctx, failed.Unready, true)
	}
	return evidence, err
}

// Health returns the present state of each object of a revision.
func (r Release) Health(ctx context.Context, revision int) ([]health.State, error) {
	refs, err := r.Objects(ctx, revision)
	if err != nil {
		return nil, err
	}
	return r.Check(ctx, refs)
}

// Objects names the objects of a revision, hooks and the chart's crds folder aside.
func (r Release) Objects(ctx context.Context, revision int) ([]health.Ref, error) {
	record, err := r.record(ctx, revision)
	if err != nil {
		return nil, err
	}
	objects, err := r.objects(record)
	return refsOfObjects(objects), err
}

// Check returns the present state of some of the release's objects.
func (r Release) Check(ctx context.Context, refs []health.Ref) ([]health.State, error) {
	checker, err := r.checker()
	if err != nil {
		return nil, err
	}
	return checker.Check(ctx, refs, health.Options{Jobs: true})
}

// States returns the present state of objects by the release's rules. One that can't be read has no status,
// and the error as its message.
func (r Release) States(ctx context.Context, refs []health.Ref) ([]health.State, error) {
	checker, err := r.checker()
	if err != nil {
		return nil, err
	}
	states := make([]health.State, len(refs))
	var group errgroup.Group
	group.SetLimit(parallelLookups)
	for i, ref := range refs {
		group.Go(func() error {
			found, err := checker.Check(ctx, []health.Ref{ref}, health.Options{Jobs: true})
			if err != nil {
				states[i] = health.State{Ref: ref, Message: err.Error()}
			} else {
				states[i] = found[0]
			}
			return ctx.Err()
		})
	}
	return states, group.Wait()
}

func refsOfObjects(objects []*unstructured.Unstructured) []health.Ref {
	refs := make([]health.Ref, 0, len(objects))
	for _, object := range objects {
		// An object with a generated name can't be found again.
		if object.GetName() != "" {
			refs = append(refs, kube.RefOf(object))
		}
	}
	return refs
}
