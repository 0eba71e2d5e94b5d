// Package install installs, upgrades and removes helmrun itself, after inspecting what the cluster has.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// ControllerName is that of the controller's Deployment and service account.
const ControllerName = "helmrun-controller"

// VersionLabel is on every object of the chart and the catalog.
const VersionLabel = "app.kubernetes.io/version"

// PodSecurityLabel names the level that a namespace's pods must pass.
const PodSecurityLabel = "pod-security.kubernetes.io/enforce"

const (
	// product is the name of a new Helm release, and the value of partOfLabel on all that we install.
	product        = "helmrun"
	partOfLabel    = "app.kubernetes.io/part-of"
	nameLabel      = "app.kubernetes.io/name"
	instanceLabel  = "app.kubernetes.io/instance"
	componentLabel = "app.kubernetes.io/component"
)

// Refusal is an error in what was asked for, found before the cluster was changed.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// ClusterState is what a cluster has of helmrun, of its engines and of Flux.
type ClusterState struct {
	Cluster *kube.Cluster
	// Client knows Kubernetes' own kinds and HelmReleases.
	Client client.Client
	// Namespace is where helmrun is, or is to go.
	Namespace string
	// Own is nil if no controller is installed there.
	Own *Controller
	// Others are Flux's helm-controllers, and helmrun's in other namespaces.
	Others []Controller
	// Engines has those that run in pods, whether or not the cluster has them.
	Engines  []Engine
	Releases []helmv2.HelmRelease

	// releaseName is that of helmrun's Helm release, and elsewhere the other namespaces that have one.
	releaseName string
	elsewhere   []string
}

// Inspect reads what a cluster has. With no namespace, it finds the one that helmrun is installed in.
func Inspect(ctx context.Context, cluster *kube.Cluster, namespace string) (*ClusterState, error) {
	c, err := newClient(cluster)
	if err != nil {
		return nil, err
	}
	// All of them: Flux goes by many labels, and one that is overlooked would fight over releases.
	var deployments appsv1.DeploymentList
	if err := c.List(ctx, &deployments); err != nil {
		return nil, fmt.Errorf(
			"listing the Deployments of %s: %w. Check --kubeconfig and --context; this takes an administrator's rights",
			cluster.Config.Host, err,
		)
	}
	s := &ClusterState{Cluster: cluster, Client: c, Others: controllersIn(deployments.Items)}
	if err := s.locate(ctx, namespace); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(s.Others, func(c Controller) bool { return !c.Flux && c.Namespace == s.Namespace })
	if i >= 0 {
		s.Own = new(s.Others[i])
		s.Others = slices.Delete(s.Others, i, i+1)
	}
	if err := s.findEngines(ctx, deployments.Items); err != nil {
		return nil, err
	}
	return s, s.listReleases(ctx)
}

func newClient(cluster *kube.Cluster) (client.Client, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), helmv2.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.New(cluster.Config, client.Options{HTTPClient: cluster.HTTP, Scheme: scheme, Mapper: cluster.Mapper})
}

// locate goes by the controller's account too, which Helm writes before the Deployment and deletes after it.
func (s *ClusterState) locate(ctx context.Context, asked string) error {
	accounts, err := s.List(ctx, corev1.SchemeGroupVersion.WithKind("ServiceAccount"),
		client.MatchingLabels{partOfLabel: product}, client.MatchingFields{"metadata.name": ControllerName})
	if err != nil {
		return err
	}
	releases := map[string]string{}
	note := func(object metav1.Object) {
		releases[object.GetNamespace()] = cmp.Or(ownership.Release(object).Name, object.GetLabels()[instanceLabel])
	}
	for i := range accounts {
		note(&accounts[i])
	}
	for _, controller := range s.Others {
		if !controller.Flux {
			note(controller)
		}
	}
	switch found := slices.Sorted(maps.Keys(releases)); {
	case asked != "" || len(found) == 0 || slices.Contains(found, names.Namespace):
		s.Namespace = cmp.Or(asked, names.Namespace)
	case len(found) > 1:
		return refuse("helmrun is installed in several namespaces: %s. Choose one with -n", strings.Join(found, ", "))
	default:
		s.Namespace = found[0]
	}
	s.releaseName = cmp.Or(releases[s.Namespace], product)
	delete(releases, s.Namespace)
	s.elsewhere = slices.Sorted(maps.Keys(releases))
	return nil
}

func (s *ClusterState) listReleases(ctx context.Context) error {
	var list helmv2.HelmReleaseList
	if err := s.Client.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing HelmReleases: %w", err)
	}
	s.Releases = list.Items
	return nil
}

// Release is helmrun's own Helm release, under the name that whoever installed it chose.
func (s *ClusterState) Release() action.Unmanaged {
	return action.Unmanaged{Cluster: s.Cluster, Namespace: s.Namespace, Name: s.releaseName}
}

func (s *ClusterState) releaseKey() client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace, Name: s.Release().Name}
}

// Serves says whether the cluster has a kind, in that version.
func (s *ClusterState) Serves(kind schema.GroupVersionKind) (bool, error) {
	_, err := s.Cluster.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil && !meta.IsNoMatchError(err) {
		return false, fmt.Errorf("asking whether the cluster serves %s: %w", kind.GroupKind(), err)
	}
	return err == nil, nil
}

// Metadata returns an object's metadata, or nil if there is no such object.
func (s *ClusterState) Metadata(
	ctx context.Context,
	kind schema.GroupVersionKind,
	namespace, name string,
) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, name, err)
	}
	object.SetGroupVersionKind(kind)
	return object, nil
}

// List returns the objects of a kind, which are none if the cluster doesn't serve it.
func (s *ClusterState) List(
	ctx context.Context,
	kind schema.GroupVersionKind,
	opts ...client.ListOption,
) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := s.Client.List(ctx, list, opts...); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing %ss: %w", kind.Kind, err)
	}
	return list.Items, nil
}

// refuseManaged fails if a HelmRelease keeps helmrun's own release, and so would undo a change to it.
func (s *ClusterState) refuseManaged() error {
	for i := range s.Releases {
		if hr := &s.Releases[i]; s.Own != nil && ownership.From(s.Own, hr) && !hr.Spec.Suspend {
			return refuse(
				"helmrun itself is deployed by HelmRelease %s/%s, which would undo this. Edit that, or suspend it: "+
					"helmrun suspend %[2]s -n %[1]s",
				hr.Namespace, hr.Name,
			)
		}
	}
	return nil
}

// refusePart is the error for a helmrun that came with another chart, whose release is not ours to change.
func (s *ClusterState) refusePart(chart string) error {
	return refuse("helmrun is part of Helm release %s, of the chart %s. Change that with Helm", s.releaseKey(), chart)
}

// Ours says whether an object bears the label of all that helmrun installs.
func Ours(object metav1.Object) bool { return object.GetLabels()[partOfLabel] == product }

// Some lists the first few of many names.
func Some(items []string) string {
	const most = 3
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// Count is like "1 HelmRelease" or "2 HelmReleases".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
