package release

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"

	helmkube "helm.sh/helm/v3/pkg/kube"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmrun/helmrun/internal/health"
	"github.com/helmrun/helmrun/internal/marks"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/plan"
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
	// unsettled is the manifests that the cluster may hold parts of.
	unsettled []string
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
	if err == nil && !isHook(resources) {
		resources, err = c.withoutForeign(resources)
	}
	if err != nil {
		c.hidden = err
	}
	return resources, err
}

func (c *kubeClient) Create(resources helmkube.ResourceList) (*helmkube.Result, error) {
	hook := isHook(resources)
	if !hook && (c.how.stamp.ServerSide || len(c.unsettled) > 0) {
		return c.Update(nil, resources, false)
	}
	if hook {
		if err := c.removeOldHooks(resources); err != nil {
			return nil, err
		}
	}
	return c.watching(resources, func() (*helmkube.Result, error) { return c.Client.Create(resources) })
}

// removeOldHooks removes what is left of a hook's earlier run, where Helm would only fail on it. A run that was killed
// may have left any Job or Pod, and anything that its policy would have deleted afterwards.
func (c *kubeClient) removeOldHooks(resources helmkube.ResourceList) error {
	last := c.how.after.Last()
	resumed := last.Stamp.Spoilt == plan.SpoiltByInterruption || last.State == plan.Uninstalling || c.how.stamp.Action == plan.Test
	old := resources.Filter(func(info *resource.Info) bool {
		found, err := resource.NewHelper(info.Client, info.Mapping).Get(info.Namespace, info.Name)
		live, ok := found.(*unstructured.Unstructured)
		if err != nil || !ok || live.GetKind() == "CustomResourceDefinition" {
			return false
		}
		owner, annotations := marks.Origin(live).Name, live.GetAnnotations()
		ours := annotations[helmrelease.HookAnnotation] != "" && (owner == "" || owner == names.LabelValue(c.release.Object.Name))
		passing := strings.Contains(annotations[helmrelease.HookDeleteAnnotation], helmrelease.HookSucceeded.String())
		return ours && (passing || resumed && runsOnce(info, true))
	})
	if _, errs := c.Delete(old); len(errs) > 0 {
		return errors.Join(errs...)
	}
	return c.WaitForDelete(old, c.release.Object.GetTimeout().Duration)
}

// Update patches three-way. Helm's own patches custom resources two-way, and leaves an adopted object as it was.
func (c *kubeClient) Update(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	c.cutOff.Store(false)
	original = c.withLeftovers(original)
	dropped := original.Difference(target)
	doomed, err := c.withoutForeign(dropped)
	if err != nil {
		// Helm, too, goes on without deleting what it can't read.
		c.release.Log.Warnf("not removed: %v", err)
	}
	original = original.Difference(dropped.Difference(doomed))
	result, err := c.watching(target, func() (*helmkube.Result, error) {
		if c.how.stamp.ServerSide {
			return c.applyServerSide(original, target)
		}
		return c.Client.UpdateThreeWayMerge(original, target, force)
	})
	if err == nil && c.cutOff.Load() {
		// Helm only logs its failure to delete an object that the revision drops.
		err = errCutOff
	}
	return result, err
}

func (c *kubeClient) UpdateThreeWayMerge(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return c.Update(original, target, force)
}

// Delete is how Helm removes hooks and cleans up after a failure. An interruption is no failure, and removes nothing.
func (c *kubeClient) Delete(resources helmkube.ResourceList) (*helmkube.Result, []error) {
	if c.ctx.Err() != nil || len(resources) == 0 {
		return &helmkube.Result{}, nil
	}
	return c.Client.Delete(resources)
}

func (c *kubeClient) DeleteWithPropagationPolicy(resources helmkube.ResourceList, policy metav1.DeletionPropagation) (*helmkube.Result, []error) {
	result, errs := c.Client.DeleteWithPropagationPolicy(append(resources, c.withLeftovers(resources).Difference(resources)...), policy)
	c.hidden = errors.Join(errs...)
	return result, errs
}

func isHook(resources helmkube.ResourceList) bool {
	if len(resources) == 0 {
		return false
	}
	annotations, _ := meta.NewAccessor().Annotations(resources[0].Object)
	return annotations[helmrelease.HookAnnotation] != ""
}
