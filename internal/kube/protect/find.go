package protect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// parallelLists bounds the requests in flight.
const parallelLists = 16

// Labelled is an object that is marked as kept.
type Labelled struct {
	Kept
	Owner Owner

	madeFor string
}

// Search says where to look for kept objects.
type Search struct {
	// Name, if set, is that of the HelmRelease, cut to fit a label.
	Name string
	// Namespace is where to look for the kinds that the caller may not list in all namespaces.
	Namespace string
}

// Find returns the kept objects of every kind that the caller may list. If that leaves out claims, or if a list fails,
// the error says so, and the objects that were found are returned all the same.
func Find(ctx context.Context, cluster *kube.Cluster, search Search) ([]Labelled, error) {
	kinds, err := listableKinds(cluster)
	if err != nil {
		return nil, err
	}
	results := make([][]Labelled, len(kinds))
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for i, kind := range kinds {
		group.Go(func() (err error) {
			results[i], err = listLabelled(ctx, cluster.Client, kind.GroupVersionKind, "", search.Name)
			if apierrors.IsForbidden(err) && kind.namespaced && search.Namespace != "" {
				results[i], err = listLabelled(
					ctx, cluster.Client, kind.GroupVersionKind, search.Namespace, search.Name,
				)
			}
			if err == nil || kube.Missing(err) || apierrors.IsForbidden(err) && kind.GroupKind() != claimKind {
				return nil
			}
			return fmt.Errorf("listing each %s: %w", kind.Kind, err)
		})
	}
	err = group.Wait()
	all := slices.Concat(results...)
	slices.SortFunc(all, func(a, b Labelled) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return all, err
}

func listLabelled(
	ctx context.Context, from client.Reader, kind schema.GroupVersionKind, namespace, name string,
) ([]Labelled, error) {
	var selector client.ListOption = client.HasLabels{names.KeptByLabel}
	if name != "" {
		selector = client.MatchingLabels{names.KeptByLabel: name}
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(listKind(kind))
	err := from.List(ctx, list, client.InNamespace(namespace), selector)
	var found []Labelled
	for i := range list.Items {
		object := &list.Items[i]
		storage, release, marked := strings.Cut(object.Annotations[releaseAnnotation], "/")
		// Operators copy labels to what they make.
		copied := metav1.GetControllerOf(object) != nil && kind.GroupKind() != claimKind
		if !marked || copied || object.DeletionTimestamp != nil {
			continue
		}
		found = append(found, Labelled{
			Kept:    Kept{Ref: refOf(kind, object), Reason: object.Annotations[reasonAnnotation]},
			madeFor: object.Annotations[madeForAnnotation],
			Owner: Owner{
				HelmRelease: types.NamespacedName{
					Namespace: object.Annotations[namespaceAnnotation],
					Name:      object.Labels[names.KeptByLabel],
				},
				Release: types.NamespacedName{Namespace: storage, Name: release},
			},
		})
	}
	return found, err
}

type listableKind struct {
	schema.GroupVersionKind
	namespaced bool
}

// listableKinds returns one version of each kind that can be listed and deleted.
func listableKinds(cluster *kube.Cluster) ([]listableKind, error) {
	server, err := cluster.Discovery()
	if err != nil {
		return nil, err
	}
	lists, err := server.ServerPreferredResources()
	// An aggregated API that is down, such as that of metrics, stores nothing that a chart makes.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("asking for the cluster's kinds: %w", err)
	}
	var kinds []listableKind
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists) {
		for _, resource := range list.APIResources {
			// Events are many, and never a release's.
			if resource.Kind != "Event" {
				kinds = append(
					kinds,
					listableKind{schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind), resource.Namespaced},
				)
			}
		}
	}
	return kinds, nil
}
