// Package diff compares two manifests object by object and field by field, and never holds a Secret's values.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/manifest"
)

// Action is what happens to an object, a field or a line.
type Action string

// The actions. Only a line can be Unchanged.
const (
	Added     Action = "added"
	Changed   Action = "changed"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
)

// Change is what happens to one object.
type Change struct {
	Action     Action `json:"action"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Fields is set for a changed object only.
	Fields []Field `json:"fields,omitempty"`
}

// Field is what happens to one field of an object.
type Field struct {
	// Path is like spec.containers[app].args[0] or metadata.labels["app.kubernetes.io/name"].
	Path   string `json:"path"`
	Action Action `json:"action"`
	Before any    `json:"before,omitempty"`
	After  any    `json:"after,omitempty"`
	// Lines takes the place of Before and After for text of several lines: those that differ, and their neighbours.
	Lines []Line `json:"lines,omitempty"`
	// Reordered means that the list's items moved. Before and After are then their names.
	Reordered bool `json:"reordered,omitempty"`
	// Hidden means that the values are a Secret's, and left out.
	Hidden bool `json:"hidden,omitempty"`
}

// Line is a line of a text field.
type Line struct {
	Action Action `json:"action"`
	// Number counts from 1, in the old text for a removed line and in the new text for others.
	Number int `json:"number"`
	// Text includes the newline, if the line has one.
	Text string `json:"text"`
}

// Manifests returns the changes from one manifest to another, sorted by kind, namespace and name.
// namespace is that of objects which name none. A null field counts as absent.
func Manifests(before, after string, namespace string) ([]Change, error) {
	olds, err := manifest.Objects(before)
	if err != nil {
		return nil, fmt.Errorf("reading the old manifest: %w", err)
	}
	news, err := manifest.Objects(after)
	if err != nil {
		return nil, fmt.Errorf("reading the new manifest: %w", err)
	}
	clusterWide := clusterKinds(slices.Concat(olds, news))
	oldByID, newByID := index(olds, namespace, clusterWide), index(news, namespace, clusterWide)

	var changes []Change
	record := func(action Action, id identity, object *unstructured.Unstructured, fields []Field) {
		changes = append(changes, Change{
			Action: action, APIVersion: object.GetAPIVersion(), Kind: id.kind.Kind, Namespace: id.namespace, Name: id.name, Fields: fields,
		})
	}
	for id, object := range newByID {
		if old, ok := oldByID[id]; !ok {
			record(Added, id, object, nil)
		} else if fields := compareObjects(old, object); len(fields) > 0 {
			record(Changed, id, object, fields)
		}
	}
	for id, object := range oldByID {
		if _, ok := newByID[id]; !ok {
			record(Removed, id, object, nil)
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.APIVersion, b.APIVersion))
	})
	return changes, nil
}

// Summary counts changes, as in "1 added, 2 changed, 0 removed".
func Summary(changes []Change) string {
	count := map[Action]int{}
	for _, change := range changes {
		count[change.Action]++
	}
	return fmt.Sprintf("%d added, %d changed, %d removed", count[Added], count[Changed], count[Removed])
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

// index keeps the last of objects that are given twice, as that is the one that the cluster ends up with.
func index(objects []*unstructured.Unstructured, namespace string, clusterWide map[schema.GroupKind]bool) map[identity]*unstructured.Unstructured {
	byID := make(map[identity]*unstructured.Unstructured, len(objects))
	for _, object := range objects {
		id := identity{kind: object.GroupVersionKind().GroupKind(), name: cmp.Or(object.GetName(), object.GetGenerateName())}
		if !clusterWide[id.kind] {
			id.namespace = cmp.Or(object.GetNamespace(), namespace)
		}
		// Spelling out the release's namespace changes nothing.
		unstructured.RemoveNestedField(object.Object, "metadata", "namespace")
		byID[id] = object
	}
	return byID
}

// clusterKinds returns the kinds that have no namespace: Kubernetes' own, and those that objects define.
func clusterKinds(objects []*unstructured.Unstructured) map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	for group, names := range map[string][]string{
		"": {"Namespace", "Node", "PersistentVolume"},
		"admissionregistration.k8s.io": {
			"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
			"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
		},
		"apiextensions.k8s.io":         {"CustomResourceDefinition"},
		"apiregistration.k8s.io":       {"APIService"},
		"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
		"networking.k8s.io":            {"IngressClass", "ServiceCIDR"},
		"node.k8s.io":                  {"RuntimeClass"},
		"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
		"resource.k8s.io":              {"DeviceClass"},
		"scheduling.k8s.io":            {"PriorityClass"},
		"storage.k8s.io":               {"CSIDriver", "StorageClass", "VolumeAttributesClass"},
	} {
		for _, name := range names {
			kinds[schema.GroupKind{Group: group, Kind: name}] = true
		}
	}
	for _, object := range objects {
		if scope, _, _ := unstructured.NestedString(object.Object, "spec", "scope"); scope == "Cluster" && object.GetKind() == "CustomResourceDefinition" {
			group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			kinds[schema.GroupKind{Group: group, Kind: kind}] = true
		}
	}
	return kinds
}
