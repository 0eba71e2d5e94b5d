// Package ownership reads what Helm and Flux write on a release's objects to say whose they are.
package ownership

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// What Helm reads and writes on a release's objects.
const (
	ManagedByLabel             = "app.kubernetes.io/managed-by"
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"

	policyAnnotation = "helm.sh/resource-policy"
	hookAnnotation   = "helm.sh/hook"
)

// Release returns the Helm release that a live object is marked with. Its name is empty if there is none.
func Release(live metav1.Object) types.NamespacedName {
	annotations := live.GetAnnotations()
	return types.NamespacedName{
		Namespace: annotations[ReleaseNamespaceAnnotation],
		Name:      annotations[ReleaseNameAnnotation],
	}
}

// Foreign says whether a live object is marked with a release, and with another than this one.
func Foreign(live metav1.Object, release types.NamespacedName) bool {
	marked := Release(live)
	return marked.Name != "" && marked != release
}

// KeptReason completes "it stays, as" for an object that Kept holds for.
const KeptReason = "it has the annotation " + policyAnnotation

// Kept says whether an object is annotated to stay when its release drops it.
func Kept(object metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(object.GetAnnotations()[policyAnnotation]), "keep")
}

// HasPolicy says whether an object has a resource policy. Helm's uninstall leaves it whatever the value.
func HasPolicy(object metav1.Object) bool {
	_, found := object.GetAnnotations()[policyAnnotation]
	return found
}

// IsHook says whether an object is one of Helm's hooks.
func IsHook(object metav1.Object) bool { return object.GetAnnotations()[hookAnnotation] != "" }

// Origin returns the HelmRelease that an object's labels name, with its name cut to fit a label.
// That is empty on what the Helm CLI wrote, and so on an adopted release until its next upgrade.
func Origin(object metav1.Object) types.NamespacedName {
	labels := object.GetLabels()
	return types.NamespacedName{Namespace: labels[names.OriginNamespaceLabel], Name: labels[names.OriginNameLabel]}
}

// From says whether an object's labels name this HelmRelease.
func From(object, helmRelease metav1.Object) bool {
	return Origin(object) == types.NamespacedName{
		Namespace: helmRelease.GetNamespace(),
		Name:      names.LabelValue(helmRelease.GetName()),
	}
}

// Owned returns a copy of a manifest's object with the marks that Helm adds as it writes one.
func Owned(object *unstructured.Unstructured, release types.NamespacedName) *unstructured.Unstructured {
	object = object.DeepCopy()
	Set(object, "labels", ManagedByLabel, "Helm")
	Set(object, "annotations", ReleaseNameAnnotation, release.Name)
	Set(object, "annotations", ReleaseNamespaceAnnotation, release.Namespace)
	return object
}

// Set sets a label or an annotation. Unlike SetLabels, it leaves a malformed one for the API server to refuse.
func Set(object *unstructured.Unstructured, field, key, value string) {
	metadata, ok := object.Object["metadata"].(map[string]any)
	if !ok {
		return
	}
	if metadata[field] == nil {
		metadata[field] = map[string]any{}
	}
	if entries, ok := metadata[field].(map[string]any); ok {
		entries[key] = value
	}
}
