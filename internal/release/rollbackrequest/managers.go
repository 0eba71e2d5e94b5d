package rollbackrequest

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/names"
)

const lastAppliedAnnotation = corev1.LastAppliedConfigAnnotation

// manifestWriters are the field managers that write a manifest by other means than server-side apply.
var manifestWriters = []string{
	"kubectl-client-side-apply", "kubectl-create", "kubectl-replace",
	"argocd-controller", "argocd-application-controller",
	"helm", "helm-controller",
}

// TrimManagedFields drops the object's managed fields, to keep a cache small, unless this package needs them.
func TrimManagedFields(object metav1.Object) {
	annotations := object.GetAnnotations()
	_, asked := annotations[names.RollbackAnnotation]
	_, noted := annotations[handledAnnotation]
	if !asked && !noted && !strings.Contains(annotations[lastAppliedAnnotation], names.RollbackAnnotation) {
		object.SetManagedFields(nil)
	}
}

// manifestManagers returns the owners of helmrun.dev/rollback that wrote it as part of a manifest.
func manifestManagers(object metav1.Object) []metav1.ManagedFieldsEntry {
	value, asked := object.GetAnnotations()[names.RollbackAnnotation]
	if !asked {
		return nil
	}
	appliedValue, applied := lastApplied(object)[names.RollbackAnnotation]
	return slices.DeleteFunc(owners(object, names.RollbackAnnotation), func(manager metav1.ManagedFieldsEntry) bool {
		serverSide := manager.Operation == metav1.ManagedFieldsOperationApply
		clientSide := owns(manager, lastAppliedAnnotation) && applied && appliedValue == value
		restored := owns(manager, handledAnnotation) && isHandled(object)
		return !serverSide && !clientSide && !restored && !slices.Contains(manifestWriters, manager.Manager)
	})
}

// reappliesByItself says whether a manager may be a GitOps tool, which puts back what is removed from its manifest.
func reappliesByItself(manager metav1.ManagedFieldsEntry) bool {
	return manager.Manager != "kubectl" && !strings.HasPrefix(manager.Manager, "kubectl-")
}

// droppedFromManifest says whether the manifest that had the request has since been applied without it.
// That the annotation is gone does not show this: the controller removes it, and so may a person.
func droppedFromManifest(object metav1.Object) bool {
	applier, found := notedApplier(object)
	switch {
	case !found || owns(applier, handledAnnotation):
		// The object was restored from a backup, and its manifest has not been applied since.
		return false
	case owns(applier, lastAppliedAnnotation):
		_, applied := lastApplied(object)[names.RollbackAnnotation]
		return !applied
	}
	return applyMark(applier) != object.GetAnnotations()[appliedAnnotation]
}

// notedApplier returns the entry of the manager that applied the request which was handled last.
func notedApplier(object metav1.Object) (applier metav1.ManagedFieldsEntry, found bool) {
	mark := object.GetAnnotations()[appliedAnnotation]
	for _, entry := range object.GetManagedFields() {
		// One manager can have an entry for its applies, and another for its updates.
		preferred := !found || entry.Operation == metav1.ManagedFieldsOperationApply
		if preferred && entry.Subresource == "" && strings.HasPrefix(mark, entry.Manager+"@") {
			applier, found = entry, true
		}
	}
	return applier, found
}

// applyMark changes with each apply by the manager that changes the object.
func applyMark(manager metav1.ManagedFieldsEntry) string {
	if manager.Time == nil {
		return manager.Manager + "@"
	}
	return manager.Manager + "@" + manager.Time.UTC().Format(time.RFC3339)
}

func owners(object metav1.Object, annotation string) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		return !owns(entry, annotation)
	})
}

// owns says whether a manager has written an annotation. Owning what it wrote itself, FieldManager never counts.
func owns(manager metav1.ManagedFieldsEntry, annotation string) bool {
	var fields struct {
		Metadata struct {
			Annotations map[string]struct{} `json:"f:annotations"`
		} `json:"f:metadata"`
	}
	if manager.Manager == FieldManager || manager.FieldsV1 == nil {
		return false
	}
	data, err := manager.FieldsV1.MarshalJSON()
	if err != nil || json.Unmarshal(data, &fields) != nil {
		return false
	}
	_, owned := fields.Metadata.Annotations["f:"+annotation]
	return owned
}

// lastApplied returns the annotations of the manifest that was last applied client-side.
func lastApplied(object metav1.Object) map[string]string {
	var applied metav1.PartialObjectMetadata
	if json.Unmarshal([]byte(object.GetAnnotations()[lastAppliedAnnotation]), &applied) != nil {
		return nil
	}
	return applied.Annotations
}
