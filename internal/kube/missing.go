package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// Missing says whether an error means that there is no such object, be it only because the cluster lacks its kind.
func Missing(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// Unserved says whether an error means that the cluster does not serve a kind in the version that was asked for.
// The mapper remembers a version that has since been removed. The API server then answers with a 404 for no object.
func Unserved(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) {
		return meta.IsNoMatchError(err)
	}
	details := status.Status().Details
	return details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err)
}

// ServedVersion returns a version in which the cluster serves a kind now, or "" if there is none.
func (c *Cluster) ServedVersion(kind schema.GroupKind) (string, error) {
	server, err := c.Discovery()
	if err != nil {
		return "", err
	}
	_, lists, err := server.ServerGroupsAndResources()
	isKind := func(resource metav1.APIResource) bool {
		return resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/")
	}
	for _, list := range lists {
		served, _ := schema.ParseGroupVersion(list.GroupVersion)
		if served.Group == kind.Group && slices.ContainsFunc(list.APIResources, isKind) {
			return served.Version, nil
		}
	}
	failed, partly := discovery.GroupDiscoveryFailedErrorGroups(err)
	if !partly {
		return "", err
	}
	for version, cause := range failed {
		if version.Group == kind.Group {
			return "", fmt.Errorf("finding out whether the cluster serves %s: %w", kind, cause)
		}
	}
	return "", nil
}

// Live reads an object, in another version if the cluster no longer serves the one that ref has.
// It returns nil if there is no such object.
func (c *Cluster) Live(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	if ref.Name == "" {
		return nil, nil
	}
	live, kind := ref.Stub(), ref.ID().GroupKind
	err := c.Client.Get(ctx, ref.Key(), live)
	if Unserved(err) {
		var version string
		if version, err = c.ServedVersion(kind); version == "" {
			return nil, err
		}
		live.SetGroupVersionKind(kind.WithVersion(version))
		err = c.Client.Get(ctx, ref.Key(), live)
	}
	switch {
	case Missing(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return live, nil
}
