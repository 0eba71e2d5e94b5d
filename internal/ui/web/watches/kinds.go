package watches

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// Kind is one that can be watched.
type Kind struct {
	Resource schema.GroupResource
	example  client.Object
	newList  func() client.ObjectList
}

// The kinds.
var (
	Releases = &Kind{
		Resource: helmv2.GroupVersion.WithResource("helmreleases").GroupResource(),
		example:  &helmv2.HelmRelease{},
		newList:  func() client.ObjectList { return &helmv2.HelmReleaseList{} },
	}
	Sets = &Kind{
		Resource: v1alpha1.GroupVersion.WithResource("helmreleasesets").GroupResource(),
		example:  &v1alpha1.HelmReleaseSet{},
		newList:  func() client.ObjectList { return &v1alpha1.HelmReleaseSetList{} },
	}
	Plans = &Kind{
		Resource: v1alpha1.GroupVersion.WithResource("releaseplans").GroupResource(),
		example:  &v1alpha1.ReleasePlan{},
		newList:  func() client.ObjectList { return &v1alpha1.ReleasePlanList{} },
	}
	// Namespaces are watched only by a server that may not watch the other kinds in all of them.
	Namespaces = &Kind{
		Resource: corev1.Resource("namespaces"),
		example:  &corev1.Namespace{},
		newList:  func() client.ObjectList { return &corev1.NamespaceList{} },
	}
	// Runs are watched only to learn that one has changed.
	Runs = &Kind{
		Resource: v1alpha1.GroupVersion.WithResource("releaseruns").GroupResource(),
		example:  &metav1.PartialObjectMetadata{},
		newList: func() client.ObjectList {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.ReleaseRunKind + "List"))
			return list
		},
	}
)

// slim drops what no list shows. A page about one object reads that from the API server.
func slim(item any) (any, error) {
	switch object := item.(type) {
	case *helmv2.HelmRelease:
		object.Spec.Values, object.Spec.PostRenderers, object.Status.Inventory = nil, nil, nil
		// Latest sorts in place, which readers of a shared object may do only to a list of one.
		if latest := object.Status.History.Latest(); latest != nil {
			object.Status.History = helmv2.Snapshots{latest}
		}
	case *v1alpha1.HelmReleaseSet:
		object.Spec.Template, object.Status.Members = v1alpha1.Template{}, nil
	case *v1alpha1.ReleasePlan:
		object.Spec.Change.Diff = ""
	case *metav1.PartialObjectMetadata:
		object.Labels, object.Annotations = nil, nil
	}
	if object, ok := item.(client.Object); ok {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return item, nil
}

// subject is the name of the HelmRelease or set on whose page an object shows.
func subject(object client.Object) string {
	if _, isRun := object.(*metav1.PartialObjectMetadata); isRun && len(object.GetOwnerReferences()) > 0 {
		return object.GetOwnerReferences()[0].Name
	}
	return object.GetName()
}
