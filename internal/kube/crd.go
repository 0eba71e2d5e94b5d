package kube

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// CRDKind is the kind of a CustomResourceDefinition.
var CRDKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// Definition is what a CRD says of the kind that it defines.
type Definition struct {
	schema.GroupKind
	Namespaced bool
	// Versions are those that are served.
	Versions []string
}

// Definitions reads the CRDs among objects.
func Definitions(objects ...*unstructured.Unstructured) map[schema.GroupKind]Definition {
	found := map[schema.GroupKind]Definition{}
	for _, object := range objects {
		if object.GroupVersionKind().GroupKind() != CRDKind {
			continue
		}
		var d Definition
		d.Group, _, _ = unstructured.NestedString(object.Object, "spec", "group")
		d.Kind, _, _ = unstructured.NestedString(object.Object, "spec", "names", "kind")
		scope, _, _ := unstructured.NestedString(object.Object, "spec", "scope")
		d.Namespaced = scope != "Cluster"
		field, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "versions")
		versions, _ := field.([]any)
		for _, entry := range versions {
			version, _ := entry.(map[string]any)
			if name, ok := version["name"].(string); ok && version["served"] == true {
				d.Versions = append(d.Versions, name)
			}
		}
		found[d.GroupKind] = d
	}
	return found
}
