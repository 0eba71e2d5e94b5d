package sets

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/releaseset"
)

// syncTimeout bounds the wait for a first list of Cluster API's Clusters, which never comes without the right to it.
const syncTimeout = 10 * time.Second

// clusters finds a namespace's clusters in the cache, which has only the metadata of Secrets.
type clusters struct {
	cache   cache.Cache
	mapper  meta.RESTMapper
	changed func(ctx context.Context, namespace string)

	mu sync.Mutex
	// capi is the kind of Cluster API's Clusters, once they are watched. It is looked for again after nextLook.
	capi     schema.GroupVersionKind
	nextLook time.Time
}

func (c *clusters) metadata(ctx context.Context, kind schema.GroupVersionKind, namespace string) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := c.cache.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// in fails rather than leave out labels, since a cluster that stops matching loses its release.
func (c *clusters) in(ctx context.Context, namespace string) ([]releaseset.Cluster, error) {
	secrets, err := c.metadata(ctx, corev1.SchemeGroupVersion.WithKind("Secret"), namespace)
	if err != nil {
		return nil, err
	}
	var described []metav1.PartialObjectMetadata
	if releaseset.UsesCAPI(secrets) {
		kind, err := c.watchCAPI(ctx)
		if err == nil && !kind.Empty() {
			described, err = c.metadata(ctx, kind, namespace)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the labels of Cluster API's Clusters, which the controller must be allowed to list and watch: %w", err)
		}
	}
	return releaseset.Clusters(secrets, described), nil
}

// watchCAPI returns an empty kind for a cluster that has no Cluster API.
func (c *clusters) watchCAPI(ctx context.Context) (schema.GroupVersionKind, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.capi.Empty() || time.Now().Before(c.nextLook) {
		return c.capi, nil
	}
	mapping, err := c.mapper.RESTMapping(releaseset.CAPICluster)
	if meta.IsNoMatchError(err) {
		c.nextLook = time.Now().Add(retryDelay)
		return c.capi, nil
	} else if err != nil {
		return c.capi, err
	}
	waiting, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	example := &metav1.PartialObjectMetadata{}
	example.SetGroupVersionKind(mapping.GroupVersionKind)
	informer, err := c.cache.GetInformer(waiting, example)
	if err != nil {
		return c.capi, err
	}
	changed := func(item any) {
		if name, err := toolscache.DeletionHandlingObjectToName(item); err == nil {
			c.changed(context.WithoutCancel(ctx), name.Namespace)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, item any) { changed(item) }})
	if err == nil {
		c.capi = mapping.GroupVersionKind
	}
	return c.capi, err
}

// gone says whether a Secret is known not to exist.
func (c *clusters) gone(ctx context.Context, key client.ObjectKey) bool {
	secret := &metav1.PartialObjectMetadata{}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	err := c.cache.Get(ctx, key, secret)
	return err != nil && client.IgnoreNotFound(err) == nil
}
