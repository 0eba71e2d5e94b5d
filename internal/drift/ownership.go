package drift

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/names"
)

// What Helm reads and writes on a release's objects.
const (
	managedByLabel             = "app.kubernetes.io/managed-by"
	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
	policyAnnotation           = "helm.sh/resource-policy"
	hookAnnotation             = "helm.sh/hook"
)

// marked returns a copy of an object with the marks that Helm adds as it writes one.
func (c *check) marked(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	metadata, ok := object.Object["metadata"].(map[string]any)
	if !ok {
		return object
	}
	mark := func(field, key, value string) {
		entries, _ := metadata[field].(map[string]any)
		if entries == nil {
			entries = map[string]any{}
		}
		entries[key], metadata[field] = value, entries
	}
	mark("labels", managedByLabel, "Helm")
	mark("annotations", releaseNameAnnotation, c.Release.Name)
	mark("annotations", releaseNamespaceAnnotation, c.Release.Namespace)
	return object
}

// ReleaseOf returns the Helm release that a live object is marked with. Its name is empty if there is none.
func ReleaseOf(live client.Object) client.ObjectKey {
	annotations := live.GetAnnotations()
	return client.ObjectKey{Namespace: annotations[releaseNamespaceAnnotation], Name: annotations[releaseNameAnnotation]}
}

// Kept says whether Helm leaves an object in place when a revision drops it.
func Kept(object client.Object) bool { return object.GetAnnotations()[policyAnnotation] == "keep" }

// orphan looks for an object that only earlier revisions have.
func (c *check) orphan(ctx context.Context, dropped *unstructured.Unstructured) (finding, error) {
	if Kept(dropped) {
		return finding{}, nil
	}
	live, err := c.get(ctx, dropped)
	if unserved(err) {
		// The object may live on under another version of its kind.
		var mapping *meta.RESTMapping
		if mapping, err = c.Client.RESTMapper().RESTMapping(dropped.GroupVersionKind().GroupKind()); err == nil {
			dropped = dropped.DeepCopy()
			dropped.SetGroupVersionKind(mapping.GroupVersionKind)
			live, err = c.get(ctx, dropped)
		}
	}
	if err != nil {
		if unserved(err) {
			err = nil
		}
		return finding{}, client.IgnoreNotFound(err)
	}
	labels := live.GetLabels()
	// What the Helm CLI wrote before an adoption has no origin labels.
	ours := ReleaseOf(live) == c.Release && (labels[names.OriginNameLabel] == "" ||
		labels[names.OriginNameLabel] == names.LabelValue(c.Owner.Name) && labels[names.OriginNamespaceLabel] == c.Owner.Namespace)
	if !ours || Kept(live) || optedOut(live) || live.GetDeletionTimestamp() != nil || live.GetAnnotations()[hookAnnotation] != "" {
		return finding{}, nil
	}
	return finding{drift: Object{State: Orphaned}}, nil
}
