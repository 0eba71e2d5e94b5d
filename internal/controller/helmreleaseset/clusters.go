package helmreleaseset

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset"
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

func (c *clusters) metadata(
	ctx context.Context,
	kind schema.GroupVersionKind,
	namespace string,
) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := c.cache.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// snapshot is one look at a namespace. All of a reconcile's decisions rest on the same.
type snapshot struct {
	clusters []releaseset.Cluster
	secrets  []metav1.PartialObjectMetadata
	// undescribed has the Secrets of Cluster API whose Cluster, and so most of whose labels, are missing.
	undescribed map[string]bool
}

// in fails rather than leave out labels, since a cluster that stops matching loses its release.
func (c *clusters) in(ctx context.Context, namespace string) (s snapshot, err error) {
	if s.secrets, err = c.metadata(ctx, corev1.SchemeGroupVersion.WithKind("Secret"), namespace); err != nil {
		return s, err
	}
	var kind schema.GroupVersionKind
	var described []metav1.PartialObjectMetadata
	if releaseset.UsesCAPI(s.secrets) {
		if kind, err = c.watchCAPI(ctx); err == nil && !kind.Empty() {
			described, err = c.metadata(ctx, kind, namespace)
		}
		if err != nil {
			return s, fmt.Errorf(
				"reading the labels of Cluster API's Clusters, "+
					"which the controller must be allowed to list and watch: %w",
				err,
			)
		}
	}
	s.clusters, s.undescribed = releaseset.Clusters(s.secrets, described), map[string]bool{}
	if !kind.Empty() {
		exists := map[string]bool{"": true}
		for i := range described {
			exists[described[i].Name] = true
		}
		for i := range s.secrets {
			s.undescribed[s.secrets[i].Name] = !exists[releaseset.CAPIName(&s.secrets[i])]
		}
	}
	return s, nil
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
	_, err = informer.AddEventHandler(
		toolscache.ResourceEventHandlerFuncs{
			AddFunc:    changed,
			DeleteFunc: changed,
			UpdateFunc: func(_, item any) { changed(item) },
		},
	)
	if err == nil {
		c.capi = mapping.GroupVersionKind
	}
	return c.capi, err
}

// reasonToKeep says why a HelmRelease's Secret is no proof that its cluster was meant to lose the release.
// It returns "" if there is no such reason.
func (s snapshot) reasonToKeep(hr *helmv2.HelmRelease) string {
	if hr.Spec.KubeConfig == nil || hr.Spec.KubeConfig.SecretRef == nil {
		return ""
	}
	name := hr.Spec.KubeConfig.SecretRef.Name
	i := slices.IndexFunc(s.secrets, func(secret metav1.PartialObjectMetadata) bool { return secret.Name == name })
	if i < 0 {
		return "Secret " + name + " is gone"
	}
	switch cluster := releaseset.ClusterOf(&s.secrets[i]); {
	case cluster == "" && s.secrets[i].CreationTimestamp.After(hr.CreationTimestamp.Time):
		return "Secret " + name + " was made anew with no label " + v1alpha1.ClusterLabel
	case cluster != "" && names.LabelValue(cluster) != hr.Labels[v1alpha1.ClusterLabel]:
		return "Secret " + name + " now calls its cluster " + cluster
	case s.undescribed[name]:
		return "the Cluster of Secret " + name + " is gone"
	}
	return ""
}
