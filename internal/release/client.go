package release

import (
	"context"
	"encoding/base64"
	"errors"
	"io"

	helmkube "helm.sh/helm/v3/pkg/kube"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmrun/helmrun/internal/health"
	"github.com/helmrun/helmrun/internal/plan"
)

// kubeClient is Helm's client with our own waits and patches. It embeds the concrete client
// because Helm asserts it to further interfaces.
type kubeClient struct {
	*helmkube.Client
	ctx     context.Context
	release Release
	how     settings
	checker *health.Checker

	// watches were begun before their objects were written.
	watches map[health.Ref]*health.Watch
	// hidden is the cause of a failed removal, which Helm leaves out of its error.
	hidden error
}

func (c *kubeClient) Build(reader io.Reader, validate bool) (helmkube.ResourceList, error) {
	resources, err := c.Client.Build(reader, validate)
	for _, info := range resources {
		c.conceal(info)
	}
	if action := c.how.stamp.Action; err != nil && (action == plan.Uninstall || action == plan.Purge) {
		// Objects went with their CRD, so there is nothing to delete.
		if err = utilerrors.FilterOut(err, meta.IsNoMatchError); err == nil {
			c.release.Log.Warnf("skipping objects of kinds that the cluster no longer serves")
		}
		c.hidden = err
	}
	return resources, err
}

// conceal masks a Secret's data, which the API server may quote when it refuses the object.
func (c *kubeClient) conceal(info *resource.Info) {
	secret, ok := info.Object.(*unstructured.Unstructured)
	if !ok || secret.GetKind() != "Secret" {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		entries, _ := secret.Object[field].(map[string]any)
		for _, entry := range entries {
			text, _ := entry.(string)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				text = string(decoded)
			}
			// Charts often keep their own name in a Secret, and a message without it would be of no use.
			if text != c.release.Target.Name && text != c.release.Target.Namespace {
				c.release.Mask.Add(text)
			}
		}
	}
}

func (c *kubeClient) Create(resources helmkube.ResourceList) (*helmkube.Result, error) {
	if c.how.stamp.ServerSide && !isHook(resources) {
		return c.Update(nil, resources, false)
	}
	return c.watching(resources, func() (*helmkube.Result, error) { return c.Client.Create(resources) })
}

// Update patches three-way. Helm's own patches custom resources two-way, and leaves an adopted object as it was.
func (c *kubeClient) Update(original, target helmkube.ResourceList, force bool) (*helmkube.Result, error) {
	return c.watching(target, func() (*helmkube.Result, error) {
		if c.how.stamp.ServerSide {
			return c.applyServerSide(original, target)
		}
		return c.Client.UpdateThreeWayMerge(original, target, force)
	})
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
	result, errs := c.Client.DeleteWithPropagationPolicy(resources, policy)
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
