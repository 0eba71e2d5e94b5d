package action

import (
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/release/decide"
)

// touchedNamespaces returns the namespaces that a revision writes to: those of its objects, of its hooks and tests,
// and of the earlier objects that it may delete. A Namespace object counts as being in itself.
func (r Release) touchedNamespaces(record *helmrelease.Release, lists ...[]*unstructured.Unstructured) []string {
	objects := slices.Concat(lists...)
	for _, hook := range record.Hooks {
		// Helm refuses a hook that can't be read when it comes to run it.
		hookObjects, _ := r.objectsOfHook(hook, record.Namespace)
		objects = append(objects, hookObjects...)
	}
	var namespaces []string
	for _, object := range objects {
		switch {
		case object.GroupVersionKind() == corev1.SchemeGroupVersion.WithKind("Namespace"):
			namespaces = append(namespaces, object.GetName())
		case object.GetNamespace() != "":
			namespaces = append(namespaces, object.GetNamespace())
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// checkNamespaces puts the manifest that Helm is about to apply to CheckNamespaces. The preview is not enough:
// a chart can render another manifest the second time.
func (s *session) checkNamespaces(record *helmrelease.Release, objects []*unstructured.Unstructured) error {
	action := s.client.how.labels.Action
	if s.CheckNamespaces == nil || action != decide.Install && action != decide.Upgrade {
		return nil
	}
	return s.CheckNamespaces(s.touchedNamespaces(record, objects, s.client.footprint.objects))
}
