// Package marks reads what Helm and Flux write on a release's objects to say whose they are.
package marks

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/names"
)

// What Helm reads and writes on a release's objects.
const (
	ManagedByLabel             = "app.kubernetes.io/managed-by"
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"

	policyAnnotation = "helm.sh/resource-policy"
)

// Release returns the Helm release that a live object is marked with. Its name is empty if there is none.
func Release(live metav1.Object) types.NamespacedName {
	annotations := live.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[ReleaseNamespaceAnnotation], Name: annotations[ReleaseNameAnnotation]}
}

// Foreign says whether a live object is marked with a release, and with another than this one.
func Foreign(live metav1.Object, release types.NamespacedName) bool {
	marked := Release(live)
	return marked.Name != "" && marked != release
}

// Kept says whether Helm leaves an object in place when a revision drops it.
func Kept(object metav1.Object) bool { return object.GetAnnotations()[policyAnnotation] == "keep" }

// Origin returns the HelmRelease that an object's labels name, with its name cut to fit a label.
// That is empty on what the Helm CLI wrote, and so on an adopted release until its next upgrade.
func Origin(object metav1.Object) types.NamespacedName {
	labels := object.GetLabels()
	return types.NamespacedName{Namespace: labels[names.OriginNamespaceLabel], Name: labels[names.OriginNameLabel]}
}

// From says whether an object's labels name this HelmRelease.
func From(object, helmRelease metav1.Object) bool {
	return Origin(object) == types.NamespacedName{Namespace: helmRelease.GetNamespace(), Name: names.LabelValue(helmRelease.GetName())}
}
