package action

import (
	"context"
	"io"
	"sync"
	"time"

	helmkube "helm.sh/helm/v3/pkg/kube"
	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// kubeClient is what Helm's actions call to write, await and delete objects. Helm decides when, and keeps the records.
// The rest is ours, because Helm's own client merges lists wrongly, can't read a manifest whose API version has gone,
// and ignores a refused deletion. It embeds that client because Helm asserts it to further interfaces.
type kubeClient struct {
	*helmkube.Client
	ctx       context.Context
	interrupt context.CancelCauseFunc
	release   Release
	how       settings
	checker   *health.Checker
	store     *labellingDriver

	// footprint is what the earlier revisions may have left in the cluster, and next is the revision to be applied.
	footprint footprint
	next      contents
	// watches were begun before their objects were written.
	watches map[health.Ref]*health.Watch
	// outages are those that the action has met since it was last known to be on course.
	outages *outageLog
	// webhookWait is the action's patience with the release's own webhooks.
	webhookWait webhookWait
	// warned are the API server's warnings that have been logged.
	warned sync.Map
	// crdsWritten says when the action wrote the CRD of a kind.
	crdsWritten map[schema.GroupKind]time.Time
	// hooksRun are the objects of the hooks that the action has run, with their UIDs.
	hooksRun map[kube.ID]types.UID
	// generatedNames are the names that hooks with generateName were last given.
	generatedNames map[hookItem]string
	// deleted are the objects that the action has deleted, and kept are the protected ones that it has not.
	deleted []health.Deletion
	kept    []protect.Kept
	// removedAll says that an uninstall has come to its deletion.
	removedAll bool
	// evidence shows why a wait failed.
	evidence string
	// hidden is the cause of a failed removal, which Helm leaves out of its error.
	hidden error
}

// handle is what Helm holds in the place of objects, and hands back.
type handle struct {
	metav1.PartialObjectMetadata
	// hook is set if the objects are a hook's.
	hook    *helmrelease.Hook
	objects []*unstructured.Unstructured
}

// wrap returns the one resource that stands for a handle. Helm's install looks whether it exists, so it is named as
// a record that never does.
func (c *kubeClient) wrap(h *handle) (helmkube.ResourceList, error) {
	core, err := c.Factory.KubernetesClientSet()
	if err != nil {
		return nil, err
	}
	h.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	return helmkube.ResourceList{{
		Object:    h,
		Name:      c.release.recordName(0),
		Namespace: c.release.Target.StorageNamespace,
		Client:    core.CoreV1().RESTClient(),
		Mapping: &meta.RESTMapping{
			GroupVersionKind: h.GroupVersionKind(),
			Resource:         corev1.SchemeGroupVersion.WithResource("secrets"),
			Scope:            meta.RESTScopeNamespace,
		},
	}}, nil
}

func unwrap(resources []*resource.Info) *handle {
	if len(resources) > 0 {
		if h, ok := resources[0].Object.(*handle); ok {
			return h
		}
	}
	return &handle{}
}

// IsReachable saves a request. Each action has just read the release's records.
func (c *kubeClient) IsReachable() error { return nil }

// Build reads a hook. A revision's manifest is not read here: c.next and c.footprint have its objects.
func (c *kubeClient) Build(reader io.Reader, _ bool) (helmkube.ResourceList, error) {
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	h := &handle{hook: c.store.hooks[string(text)]}
	if skipped := c.footprint.preDeleteHooksDone && !c.removedAll; h.hook != nil && !skipped {
		if h.objects, err = c.release.objectsOfHook(h.hook, c.release.Target.Namespace); err != nil {
			return nil, err
		}
	}
	return c.wrap(h)
}

// Create is how Helm runs a hook, and how it installs.
func (c *kubeClient) Create(resources helmkube.ResourceList) (*helmkube.Result, error) {
	if h := unwrap(resources); h.hook != nil {
		return &helmkube.Result{}, c.createHook(h)
	}
	return c.Update(nil, nil, false)
}

// Update makes the cluster hold the next revision.
func (c *kubeClient) Update(_, _ helmkube.ResourceList, _ bool) (*helmkube.Result, error) {
	c.outages.forget()
	c.store.written = decide.WrittenPartly
	created, err := c.writeRevision()
	// Helm reads the result of a failed update too, to clean up.
	result := &helmkube.Result{}
	if len(created) > 0 {
		result.Created, _ = c.wrap(&handle{objects: created})
	}
	if err != nil {
		return result, err
	}
	c.store.written = decide.WrittenFully
	c.outages.forgetDryRuns()
	if err := c.removeDropped(); err != nil {
		return result, err
	}
	if c.inOutage() {
		return result, errCutOff
	}
	c.store.cleared = true
	return result, nil
}

func (c *kubeClient) UpdateThreeWayMerge(_, _ helmkube.ResourceList, _ bool) (*helmkube.Result, error) {
	return c.Update(nil, nil, false)
}

// Delete is how Helm removes hooks and cleans up after a failure. An interruption is no failure, and removes nothing.
func (c *kubeClient) Delete(resources helmkube.ResourceList) (*helmkube.Result, []error) {
	var err error
	switch h := unwrap(resources); {
	case c.ctx.Err() != nil || len(h.objects) == 0:
	case h.hook != nil:
		err = c.removeHook(c.lastRunOf(h))
	case !c.inOutage():
		err = c.removeCreated(h.objects)
	}
	return deleteResult(err)
}

// DeleteWithPropagationPolicy is how Helm uninstalls. After an error here, it keeps the records.
func (c *kubeClient) DeleteWithPropagationPolicy(
	_ helmkube.ResourceList, policy metav1.DeletionPropagation,
) (*helmkube.Result, []error) {
	if c.hidden = c.store.checkUninstallRecorded(); c.hidden == nil {
		c.hidden = c.removeAll(policy)
	}
	return deleteResult(c.hidden)
}

func deleteResult(err error) (*helmkube.Result, []error) {
	if err != nil {
		return nil, []error{err}
	}
	return &helmkube.Result{}, nil
}
