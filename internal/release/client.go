package release

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	helmkube "helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmrun/helmrun/internal/health"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/protect"
)

var errCutOff = errors.New("the API server was out of reach for a moment, so the action may be incomplete")

// kubeClient is Helm's client with our own waits and patches. It embeds the concrete client
// because Helm asserts it to further interfaces.
type kubeClient struct {
	*helmkube.Client
	ctx       context.Context
	interrupt context.CancelCauseFunc
	release   Release
	how       settings
	checker   *health.Checker

	// watches were begun before their objects were written.
	watches map[health.Ref]*health.Watch
	// cutOff is set once a request has failed to reach the API server.
	cutOff *atomic.Bool
	// footprint is what the earlier revisions may have left in the cluster, and hooks are those of the new one.
	footprint footprint
	hooks     []*unstructured.Unstructured
	// hooksRun are the objects of the hooks that the action has run.
	hooksRun map[kube.ID]bool
	// staying says of each object that Helm has asked to delete whether it stays. kept are the protected ones.
	staying map[kube.ID]bool
	kept    []protect.Kept
	// removedAll says that an uninstall has come to its deletion.
	removedAll bool
	// evidence shows why a wait failed.
	evidence string
	// hidden is the cause of a failed removal, which Helm leaves out of its error.
	hidden error
}

func (c *kubeClient) Build(reader io.Reader, validate bool) (helmkube.ResourceList, error) {
	resources, err := c.Client.Build(reader, validate)
	for _, info := range resources {
		c.release.conceal(info.Object)
	}
	if action := c.how.stamp.Action; action != plan.Uninstall && action != plan.Purge {
		return resources, err
	}
	if err != nil {
		// Objects went with their CRD, so there is nothing to delete.
		if err = utilerrors.FilterOut(err, meta.IsNoMatchError); err == nil {
			c.release.Log.Warnf("skipping objects of kinds that the cluster no longer serves")
		}
	}
	if err != nil {
		c.hidden = err
	}
	return resources, err
}

func (c *kubeClient) Create(resources helmkube.ResourceList) (*helmkube.Result, error) {
	if isHook(resources) {
		return c.createHook(resources)
	}
	if c.how.stamp.ServerSide || len(c.footprint.unsettled) > 0 {
		return c.Update(nil, resources, false)
	}
	result, err := c.watching(resources, func() (*helmkube.Result, error) { return c.Client.Create(resources) })
	if err == nil {
		c.takeBack(objectsOf(resources))
	}
	return result, err
}

func (c *kubeClient) createHook(resources helmkube.ResourceList) (*helmkube.Result, error) {
	for _, ref := range refsOf(resources) {
		c.hooksRun[ref.ID()] = true
	}
	resources, err := c.clearWayForHook(resources)
	if err != nil || len(resources) == 0 {
		return &helmkube.Result{}, err
	}
	return c.watching(resources, func() (*helmkube.Result, error) { return c.Client.Create(resources) })
}

// Update patches three-way. Helm's own patches custom resources two-way, and leaves an adopted object as it was.
func (c *kubeClient) Update(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	c.cutOff.Store(false)
	// Without an original, Helm would compare with the live object, and strip a kept claim of its volume.
	original = c.withLeftovers(original)
	original = append(original, target.Difference(original)...)
	result, err := c.watching(target, func() (*helmkube.Result, error) {
		switch {
		case c.how.stamp.ServerSide:
			return applyServerSide(target)
		case force:
			return c.replace(original, target)
		}
		return c.patch(original, target, false)
	})
	if err != nil {
		return result, err
	}
	c.takeBack(objectsOf(target))
	c.removeDropped(target)
	if c.cutOff.Load() {
		return result, errCutOff
	}
	return result, nil
}

// patch leaves out the originals that target lacks, since Helm would delete those.
func (c *kubeClient) patch(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return c.Client.UpdateThreeWayMerge(original.Intersect(target), target, force)
}

// replace is an update with force. It patches a protected object all the same: a replacement would wipe what the
// cluster has written into it, such as the binding of a volume or an operator's finalizer.
func (c *kubeClient) replace(original, target helmkube.ResourceList) (*helmkube.Result, error) {
	ctx, objects := c.uninterrupted(), objectsOf(target)
	// What can't be read can't be replaced either, and Helm will say so.
	candidates, _ := c.release.candidates(ctx, objects, func(_, _ *unstructured.Unstructured) string { return "" })
	protected := map[kube.ID]bool{}
	for _, d := range c.release.guard().Judge(ctx, protect.Removal{Candidates: candidates}).Decisions {
		protected[d.ID()] = d.Outcome == protect.Keep
	}
	all := &helmkube.Result{}
	for _, info := range target {
		result, err := c.patch(original, helmkube.ResourceList{info}, !protected[refOf(info).ID()])
		all.Created, all.Updated = append(all.Created, result.Created...), append(all.Updated, result.Updated...)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func (c *kubeClient) UpdateThreeWayMerge(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return c.Update(original, target, force)
}

// Delete is how Helm removes hooks and cleans up after a failure. An interruption is no failure, and removes nothing.
func (c *kubeClient) Delete(resources helmkube.ResourceList) (*helmkube.Result, []error) {
	var err error
	switch {
	case c.ctx.Err() != nil || len(resources) == 0:
	case isHook(resources):
		err = c.removeHook(resources)
	default:
		err = c.removeCreated(objectsOf(resources))
	}
	return deleteResult(err)
}

// DeleteWithPropagationPolicy is how Helm uninstalls. It knows the objects of one revision only.
func (c *kubeClient) DeleteWithPropagationPolicy(
	_ helmkube.ResourceList, policy metav1.DeletionPropagation,
) (*helmkube.Result, []error) {
	c.hidden = c.removeAll(policy)
	return deleteResult(c.hidden)
}

func deleteResult(err error) (*helmkube.Result, []error) {
	if err != nil {
		return nil, []error{err}
	}
	return &helmkube.Result{}, nil
}

// objectOf returns an object as Helm has built or last written it, in the namespace where it belongs.
func objectOf(info *resource.Info) *unstructured.Unstructured {
	object, ok := info.Object.(*unstructured.Unstructured)
	if ref := refOf(info); !ok {
		return ref.Stub()
	} else if object.GetNamespace() != ref.Namespace {
		object = object.DeepCopy()
		object.SetNamespace(ref.Namespace)
	}
	return object
}

func objectsOf(resources helmkube.ResourceList) []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, len(resources))
	for i, info := range resources {
		objects[i] = objectOf(info)
	}
	return objects
}
