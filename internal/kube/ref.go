package kube

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Ref names an object. The namespace is ignored for a kind that has none.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// ID is the same for an object in every version of its kind.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// RefOf names an object.
func RefOf(object *unstructured.Unstructured) Ref {
	return Ref{
		APIVersion: object.GetAPIVersion(),
		Kind:       object.GetKind(),
		Namespace:  object.GetNamespace(),
		Name:       object.GetName(),
	}
}

// IDOf identifies an object.
func IDOf(object *unstructured.Unstructured) ID { return RefOf(object).ID() }

// IDsOf returns the set of the objects' IDs.
func IDsOf(objects []*unstructured.Unstructured) map[ID]bool {
	ids := make(map[ID]bool, len(objects))
	for _, object := range objects {
		ids[IDOf(object)] = true
	}
	return ids
}

// String is like "Deployment shop/web".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// GroupVersionKind returns the object's kind.
func (r Ref) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// ID identifies the object.
func (r Ref) ID() ID {
	return ID{GroupKind: r.GroupVersionKind().GroupKind(), Namespace: r.Namespace, Name: r.Name}
}

// Key is the object's namespace and name.
func (r Ref) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// Stub returns an object that has only its kind and name, to read into, patch or delete.
func (r Ref) Stub() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(r.GroupVersionKind())
	object.SetNamespace(r.Namespace)
	object.SetName(r.Name)
	return object
}
