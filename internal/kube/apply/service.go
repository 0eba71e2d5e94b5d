package apply

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func isService(object *unstructured.Unstructured) bool {
	return object != nil && object.GroupVersionKind() == corev1.SchemeGroupVersion.WithKind("Service")
}

// staysHeadless says that the manifest no longer has a Service headless. The API server would accept that, and
// leave the Service as it is.
func (w *write) staysHeadless() bool {
	spec := func(object *unstructured.Unstructured, field string) string {
		value, _, _ := unstructured.NestedString(object.Object, "spec", field)
		return value
	}
	isHeadless := func(object *unstructured.Unstructured) bool {
		return spec(object, "clusterIP") == corev1.ClusterIPNone
	}
	wantsAddress := spec(w.Want, "clusterIP") == "" && spec(w.Want, "type") != string(corev1.ServiceTypeExternalName)
	return isService(w.Want) && wantsAddress && isHeadless(w.Before) && slices.ContainsFunc(w.Previous, isHeadless)
}

// WithoutAddressesOf returns an object for the dry run of its creation, which is to follow the deletion of others.
// A Service then leaves out the node ports and cluster addresses that those still hold.
func WithoutAddressesOf(
	object *unstructured.Unstructured,
	going ...*unstructured.Unstructured,
) *unstructured.Unstructured {
	if !isService(object) {
		return object
	}
	var held []any
	for _, live := range going {
		if isService(live) {
			visitAddresses(live, func(fields map[string]any, key string) { held = append(held, fields[key]) })
		}
	}
	object = object.DeepCopy()
	visitAddresses(object, func(fields map[string]any, key string) {
		same := func(value any) bool { return covers(value, fields[key]) }
		if fields[key] != corev1.ClusterIPNone && slices.ContainsFunc(held, same) {
			delete(fields, key)
		}
	})
	return object
}

func visitAddresses(service *unstructured.Unstructured, visit func(fields map[string]any, key string)) {
	visitMaps(service.Object["spec"], fieldSchema{}, func(fields map[string]any, _ fieldSchema) {
		for _, key := range []string{"nodePort", "healthCheckNodePort", "clusterIP", "clusterIPs"} {
			if fields[key] != nil {
				visit(fields, key)
			}
		}
	})
}
