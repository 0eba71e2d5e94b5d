package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/test/internal/rig"
)

const (
	dropTimeout = 5 * time.Minute
	// crowd is how many releases are too many to wait for the controller over each.
	crowd           = 50
	suspension      = `{"spec": {"suspend": true}}`
	parallelPatches = 8
	unstickPeriod   = 500 * time.Millisecond
)

// litter is the namespaces that rounds have left.
type litter []*rig.Space

// clear removes them side by side, since Kubernetes takes seconds over each. It does so even if ctx has ended.
func (l *litter) clear(ctx context.Context) error {
	errs := make([]error, len(*l))
	var group sync.WaitGroup
	for i, space := range *l {
		group.Go(func() { errs[i] = discard(ctx, space) })
	}
	group.Wait()
	*l = nil
	return errors.Join(errs...)
}

// discard lets the releases go with their namespace. To uninstall them would take as long as the round did.
func discard(ctx context.Context, space *rig.Space) error {
	always, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	dropping, stop := context.WithTimeout(always, dropTimeout)
	defer stop()
	err := drop(dropping, space)
	go unstick(always, space)
	err = errors.Join(err, space.Remove(ctx))
	if cancel(); err == nil && ctx.Err() == nil {
		err = space.AwaitGone(ctx)
	}
	return err
}

// drop deletes the HelmReleases one by one, as a request for all of them may time out, and leaves their releases.
func drop(ctx context.Context, space *rig.Space) error {
	return eachRelease(ctx, space, func(hr client.Object, count int) error {
		patch := suspension
		if count >= crowd {
			patch = `{"metadata": {"finalizers": null}, "spec": {"suspend": true}}`
		}
		if err := space.Client.Patch(ctx, hr, mergePatch(patch)); err != nil {
			return err
		}
		return space.Client.Delete(ctx, hr)
	})
}

func suspend(ctx context.Context, space *rig.Space) error {
	return eachRelease(ctx, space, func(hr client.Object, _ int) error {
		return space.Client.Patch(ctx, hr, mergePatch(suspension))
	})
}

func eachRelease(ctx context.Context, space *rig.Space, do func(hr client.Object, count int) error) error {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind + "List"))
	if err := space.Client.List(ctx, &list, client.InNamespace(space.Name)); err != nil {
		return fmt.Errorf("listing the HelmReleases of namespace %s: %w", space.Name, err)
	}
	var group errgroup.Group
	group.SetLimit(parallelPatches)
	for i := range list.Items {
		group.Go(func() error { return client.IgnoreNotFound(do(&list.Items[i], len(list.Items))) })
	}
	return group.Wait()
}

// unstick ends the waits for stuck rollouts, until ctx ends: a Deployment with no pods is ready.
// A failure only leaves a wait to its time-out.
func unstick(ctx context.Context, space *rig.Space) {
	for ; ctx.Err() == nil; _ = pause(ctx, unstickPeriod) {
		var list unstructured.UnstructuredList
		list.SetAPIVersion("apps/v1")
		list.SetKind("DeploymentList")
		_ = space.Client.List(ctx, &list, client.InNamespace(space.Name))
		for _, deployment := range list.Items {
			if replicas, _, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas"); replicas > 0 {
				_ = space.Client.Patch(ctx, &deployment, mergePatch(`{"spec": {"replicas": 0}}`))
			}
		}
	}
}

func mergePatch(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }
