package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/run/step"
)

// unwatchedRecheck is how often to read an object whose changes no watch is sure to show.
const unwatchedRecheck = 2 * time.Second

// awaitObjects waits, for spec.timeout at most, until all the objects that hr depends on are ready.
// An earlier release may have only just created them.
func (a *applier) awaitObjects(ctx context.Context, hr *helmv2.HelmRelease) error {
	objects, err := a.objectsInCluster(ctx, hr)
	if err != nil || len(objects) == 0 {
		return err
	}
	cluster, err := a.connect(ctx, hr)
	if err != nil {
		return err
	}
	timeout := hr.GetTimeout().Duration
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for told := ""; ; {
		err := checkAll(ctx, cluster, hr, objects)
		unready, waitable := errors.AsType[*dependson.ObjectError](err)
		switch {
		case !waitable || unready.Failed || unready.Unreadable:
			return err
		case waiting.Err() != nil:
			return fmt.Errorf("after %s, which is spec.timeout, %w", timeout, err)
		case err.Error() != told:
			told = err.Error()
			a.out.Entry(step.Entry{Step: "apply", Level: step.Progress, Topic: "waiting", Message: told})
		}
		awaitChange(waiting, cluster, unready)
	}
}

// objectsInCluster returns the dependencies that are to be read from the cluster.
// It checks the others, which are releases of the files.
func (a *applier) objectsInCluster(ctx context.Context, hr *helmv2.HelmRelease) ([]dependson.Object, error) {
	objects, err := dependson.Objects(hr)
	if err != nil {
		return nil, err
	}
	var inCluster []dependson.Object
	for _, o := range objects {
		_, inFiles := a.outcomes[o.Key()]
		switch {
		case o.IsRelease(hr) && o.Kind != helmv2.HelmReleaseKind:
			// It is a set, whose HelmRelease dependson.Check has looked at.
		case o.IsRelease(hr) && inFiles:
			if err := a.checkApplied(ctx, hr, o); err != nil {
				return nil, err
			}
		default:
			inCluster = append(inCluster, o)
		}
	}
	return inCluster, nil
}

func (a *applier) checkApplied(ctx context.Context, hr *helmv2.HelmRelease, o dependson.Object) error {
	var dep helmv2.HelmRelease
	if err := a.objects.Get(ctx, o.Key(), &dep); err != nil {
		return err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&dep)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(o.GroupVersionKind())
	return o.CheckAgainst(ctx, hr, object)
}

func checkAll(ctx context.Context, cluster *kube.Cluster, hr *helmv2.HelmRelease, objects []dependson.Object) error {
	for _, o := range objects {
		if err := o.Check(ctx, cluster, hr); err != nil {
			return err
		}
	}
	return nil
}

// awaitChange returns when the object is worth another look, or ctx ends.
func awaitChange(ctx context.Context, cluster *kube.Cluster, unready *dependson.ObjectError) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var recheck <-chan time.Time
	changed, err := unready.Watch(ctx, cluster)
	if err != nil || unready.Unserved {
		recheck = time.After(unwatchedRecheck)
	}
	select {
	case <-changed:
	case <-recheck:
	case <-ctx.Done():
	}
}
