package preflight

import (
	"context"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
)

const takesNoDryRun = "a webhook or the API that serves it takes no dry runs"

// excuse says why the refusal of a dry run tells nothing of the real write, or returns "".
func (k *check) excuse(ctx context.Context, i int) string {
	o := k.outcomes[i]
	if apply.RefusesDryRun(o.refusal) {
		return takesNoDryRun
	}
	if k.schemaChanges(i) {
		return "the release writes its CRD first"
	}
	if o.refusal.Has(apply.Unserved) {
		runsPods := func(earlier outcome) bool { return earlier.Stage < o.Stage && podTemplateOf(earlier.Want) != nil }
		// A manifest is refused all the same, as by Helm. The message then says that a hook may help.
		if o.Stage != Manifest && slices.ContainsFunc(k.outcomes[:i], runsPods) {
			return "its kind is not served yet, and the release's pods may define it first"
		}
		return ""
	}
	if !o.refusal.Has(apply.Denied) {
		return ""
	}
	if needed := k.firstWritten(i, isNamespaceOf(o.Want)); needed != nil && needed.Before == nil {
		return makesFirst(needed)
	}
	if verb := k.missingPermission(ctx, o); verb != "" {
		return k.excuseMissingPermission(ctx, i, verb)
	}
	if needed := k.firstWritten(i, func(earlier outcome) bool { return dependsOn(o, earlier) }); needed != nil {
		return makesFirst(needed)
	}
	sameKind := func(live *unstructured.Unstructured) bool { return live.GetKind() == o.Want.GetKind() }
	if slices.ContainsFunc(k.Uninstalled, sameKind) &&
		(apply.ExceedsQuota(o.refusal) || !apierrors.IsForbidden(o.refusal)) {
		// A quota may be full, and a webhook may refuse a second object for one host name.
		return "the old release, which may be in its way, is uninstalled first"
	}
	if o.Stage == PostHook && apply.WebhookIsDown(o.refusal) {
		return "a webhook does not answer, which the release's pods may serve by then"
	}
	if k.ReadOnly && kube.IDOf(o.Want).Group == rbacv1.GroupName && apierrors.IsForbidden(o.refusal) {
		return "this preview may not grant its permissions"
	}
	return ""
}

func makesFirst(needed *outcome) string {
	if needed.Before == nil {
		return fmt.Sprintf("the release creates %s first", kube.RefOf(needed.Want))
	}
	return fmt.Sprintf("the release changes %s first", kube.RefOf(needed.Want))
}

// firstWritten returns the first write before the i-th that changes something and passes a test, or nil.
func (k *check) firstWritten(i int, test func(outcome) bool) *outcome {
	at := slices.IndexFunc(k.outcomes[:i], func(earlier outcome) bool {
		return !earlier.idle && !earlier.Record && test(earlier)
	})
	if at < 0 {
		return nil
	}
	return &k.outcomes[at]
}

func isNamespaceOf(object *unstructured.Unstructured) func(outcome) bool {
	return func(o outcome) bool {
		return o.Want.GetKind() == "Namespace" && o.Want.GetName() == object.GetNamespace()
	}
}

// schemaChanges says whether the release creates or changes the CRD of the i-th object before it writes that.
func (k *check) schemaChanges(i int) bool {
	kind := k.outcomes[i].Want.GroupVersionKind()
	return k.firstWritten(i, func(earlier outcome) bool {
		sameSpec := earlier.refusal == nil && earlier.Before != nil &&
			earlier.Before.GetGeneration() == earlier.After.GetGeneration()
		return !sameSpec && slices.Contains(kube.Definitions(earlier.Want)[kind.GroupKind()].Versions, kind.Version)
	}) != nil
}

// dependsOn says whether an earlier write may be what admission lacks for o.
func dependsOn(o, earlier outcome) bool {
	kind, name := earlier.Want.GetKind(), earlier.Want.GetName()
	sameNamespace := earlier.Want.GetNamespace() == o.Want.GetNamespace()
	if !sameNamespace && earlier.Want.GetNamespace() != "" {
		return false
	}
	switch {
	case changesAdmission(earlier), isNamespaceOf(o.Want)(earlier):
		return true
	case apply.LacksPolicyParameters(o.refusal):
		return earlier.Before == nil
	case kind == "ResourceQuota" || kind == "LimitRange":
		// A new one only adds limits.
		return earlier.Before != nil && apierrors.IsForbidden(o.refusal)
	case kind == "Role" || kind == "ClusterRole":
		return text(o.Want, "roleRef", "kind") == kind && text(o.Want, "roleRef", "name") == name
	case o.Want.GetKind() == "Pod":
		names := func(field string) bool { return text(o.Want, "spec", field) == name }
		return earlier.Before == nil && slices.ContainsFunc(podFields[kind], names)
	case o.Want.GetKind() == "PersistentVolumeClaim":
		return kind == "StorageClass" && text(o.Want, "spec", "storageClassName") == name
	}
	// An operator's webhook may look whether what a custom resource refers to exists.
	custom := !scheme.Scheme.IsGroupRegistered(kube.IDOf(o.Want).Group)
	return custom && earlier.Before == nil && mentions(o.Want.Object["spec"], name)
}

// podFields are the fields by which a pod names an object that must exist for it to be admitted, by that one's kind.
var podFields = map[string][]string{
	"ServiceAccount": {"serviceAccountName", "serviceAccount"},
	"PriorityClass":  {"priorityClassName"},
	"RuntimeClass":   {"runtimeClassName"},
}

// changesAdmission says whether a write changes a webhook or an admission policy that is in force.
func changesAdmission(o outcome) bool {
	return kube.IDOf(o.Want).Group == admissionv1.GroupName && o.Before != nil && !o.idle
}

func text(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func mentions(value any, name string) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if mentions(child, name) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return mentions(item, name) })
	}
	return value == name
}
