package preflight

import (
	"context"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/apply"
)

// podName is that of the pods that are sent as dry runs.
const podName = "preflight"

// templatePaths lead to the pod template of each kind that has one. A Pod is its own.
var templatePaths = map[string][]string{
	"Pod":                   {},
	"ReplicationController": {"spec", "template"},
	"Deployment.apps":       {"spec", "template"},
	"ReplicaSet.apps":       {"spec", "template"},
	"StatefulSet.apps":      {"spec", "template"},
	"DaemonSet.apps":        {"spec", "template"},
	"Job.batch":             {"spec", "template"},
	"CronJob.batch":         {"spec", "jobTemplate", "spec", "template"},
}

// podTemplateOf returns nil for an object that makes no pods.
func podTemplateOf(object *unstructured.Unstructured) *corev1.PodTemplateSpec {
	if object == nil {
		return nil
	}
	path, makesPods := templatePaths[object.GroupVersionKind().GroupKind().String()]
	if !makesPods {
		return nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	fields, _ := field.(map[string]any)
	var template corev1.PodTemplateSpec
	// What can't be read is refused by the workload's own dry run.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &template)
	return &template
}

// replicasOf returns how many pods a workload keeps, where it says so.
func replicasOf(object *unstructured.Unstructured) (count int64, stated bool) {
	if object == nil {
		return 0, false
	}
	count, stated, _ = unstructured.NestedInt64(object.Object, "spec", "replicas")
	return count, stated
}

// workload is an object that would make new pods.
type workload struct {
	before, after *unstructured.Unstructured
}

// checkPods sends one pod of the i-th object as a dry run, if that object would make new ones. The API server accepts
// a workload whose pods it will refuse, and the rollout then waits out its time-out.
func (k *check) checkPods(ctx context.Context, i int) *workload {
	o := k.outcomes[i]
	if o.idle || o.refusal != nil && !o.refusal.Recreatable || o.Want.GetKind() == "Pod" {
		return nil
	}
	w := &workload{before: o.Before, after: o.After}
	if o.refusal != nil {
		w.after = o.Want
	}
	template := podTemplateOf(w.after)
	now, counted := replicasOf(w.after)
	earlier, _ := replicasOf(w.before)
	sameTemplate := !o.Anew && reflect.DeepEqual(template, podTemplateOf(w.before))
	if template == nil || counted && now == 0 || sameTemplate && now <= earlier {
		return w
	}
	ref := kube.RefOf(o.Want)
	err := k.Applier.Cluster.Client.Create(ctx, k.podOf(i, template), client.DryRunAll)
	changesRules := func(earlier outcome) bool {
		sameNamespace := earlier.Want.GetNamespace() == ref.Namespace
		limits := earlier.Want.GetKind() == "LimitRange" || earlier.Want.GetKind() == "ResourceQuota"
		return isNamespaceOf(o.Want)(earlier) || sameNamespace && limits
	}
	switch first := k.firstWritten(i, changesRules); {
	case err == nil || apierrors.IsAlreadyExists(err) || apply.ExceedsQuota(err):
		// The old pods make room, which checkQuotas allows for.
	case apply.BarsAnyPod(err) && first != nil:
		k.addUnchecked(ref, "its pods are refused for now, but "+makesFirst(first))
	case apply.BarsAnyPod(err):
		k.addProblems(Problem{
			Object: ref,
			Field:  templateField(o.Want),
			Cause:  "its pods would be refused: " + k.Applier.Quote(err.Error(), o.Want),
			Fix:    "Change the pod template, or that rule of the namespace",
		})
	case apierrors.IsForbidden(err) &&
		!k.may(ctx, "create", kube.Ref{APIVersion: "v1", Kind: "Pod", Namespace: ref.Namespace}):
		k.addUnchecked(ref, "it takes the permission to create pods to check its pod template")
	default:
		// Other admission rules may go by who creates the pod, and that will be a controller.
		k.addUnchecked(ref, "a dry run of its pod gave no verdict: "+k.Applier.Quote(err.Error(), o.Want))
	}
	return w
}

// podOf returns a pod of the i-th object that admission can judge now.
func (k *check) podOf(i int, template *corev1.PodTemplateSpec) *corev1.Pod {
	owner := k.outcomes[i].Want
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name, pod.GenerateName, pod.Namespace = podName, "", owner.GetNamespace()
	// Pods are made again and again, so what they name may as well be written after their owner.
	for _, o := range k.outcomes {
		switch name := o.Want.GetName(); {
		case o.Before != nil:
		case o.Want.GetKind() == "ServiceAccount" && name == pod.Spec.ServiceAccountName:
			pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
		case o.Want.GetKind() == "PriorityClass" && name == pod.Spec.PriorityClassName:
			pod.Spec.PriorityClassName = ""
		case o.Want.GetKind() == "RuntimeClass" && reflect.DeepEqual(&name, pod.Spec.RuntimeClassName):
			pod.Spec.RuntimeClassName = nil
		}
	}
	for _, claim := range claimTemplatesOf(owner) {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}
		pod.Spec.Volumes = append(withoutVolume(pod.Spec.Volumes, claim.Name), corev1.Volume{
			Name: claim.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source},
		})
	}
	return pod
}

func withoutVolume(volumes []corev1.Volume, name string) []corev1.Volume {
	return slices.DeleteFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == name })
}

func claimTemplatesOf(object *unstructured.Unstructured) []corev1.PersistentVolumeClaim {
	if object == nil || object.GetKind() != "StatefulSet" {
		return nil
	}
	var statefulSet appsv1.StatefulSet
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &statefulSet)
	return statefulSet.Spec.VolumeClaimTemplates
}

func templateField(object *unstructured.Unstructured) string {
	return strings.Join(templatePaths[object.GroupVersionKind().GroupKind().String()], ".")
}
