package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	podresources "k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
)

// usage is what counts against a ResourceQuota, under the names that a quota has for it.
type usage corev1.ResourceList

func (u usage) add(name string, amount resource.Quantity, times int64) {
	amount = amount.DeepCopy()
	amount.Mul(times)
	amount.Add(u[corev1.ResourceName(name)])
	u[corev1.ResourceName(name)] = amount
}

var one = resource.MustParse("1")

// checkQuotas adds up what the change needs. A dry run holds only one object against a quota, and no workload's pods.
// The sum is a lower bound, so it leaves out scoped quotas, and the pods of Jobs, DaemonSets and a rollout's surge.
func (k *check) checkQuotas(ctx context.Context, workloads []*workload) {
	if len(k.Uninstalled) > 0 {
		// The old release's objects still count.
		return
	}
	needs := map[string]usage{}
	in := func(object *unstructured.Unstructured) usage {
		if needs[object.GetNamespace()] == nil {
			needs[object.GetNamespace()] = usage{}
		}
		return needs[object.GetNamespace()]
	}
	rewritten := map[kube.ID]bool{}
	for i, o := range k.outcomes {
		rewritten[kube.IDOf(o.Want)] = !o.idle
		if o.Stage != Manifest || o.idle || o.refusal != nil || o.Want.GetNamespace() == "" {
			continue
		}
		if o.Before == nil {
			k.countObject(in(o.Want), o.After)
		}
		if w := workloads[i]; w != nil && podTemplateOf(w.after) != nil {
			countPods(in(o.Want), w.before, w.after)
		}
	}
	for _, live := range k.Deletes {
		// Objects are deleted after the writes, so that makes room only for pods, which are tried again.
		if need := needs[live.GetNamespace()]; need != nil && !rewritten[kube.IDOf(live)] {
			countPods(need, live, nil)
		}
	}
	for namespace, need := range needs {
		maps.DeleteFunc(need, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.Sign() <= 0 })
		if len(need) > 0 {
			k.checkQuotasOf(ctx, namespace, need, rewritten)
		}
	}
}

func (k *check) checkQuotasOf(ctx context.Context, namespace string, need usage, rewritten map[kube.ID]bool) {
	var quotas corev1.ResourceQuotaList
	// The API server's cache is recent enough. For an identity that may not list quotas, the dry runs must do.
	cached := &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	_ = k.Applier.Cluster.Client.List(ctx, &quotas, cached)
	for _, quota := range quotas.Items {
		ref := kube.Ref{APIVersion: "v1", Kind: "ResourceQuota", Namespace: namespace, Name: quota.Name}
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil || rewritten[ref.ID()] {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
			hard, used := quota.Status.Hard[name], quota.Status.Used[name]
			more, needed := need[name]
			total := more.DeepCopy()
			if total.Add(used); needed && total.Cmp(hard) > 0 {
				k.addProblems(Problem{
					Object: ref,
					Field:  "spec.hard." + string(name),
					Cause: fmt.Sprintf("the quota is %s, %s is used, and the change needs %s more",
						&hard, &used, &more),
					Fix: "Raise the quota, or ask for less",
				})
			}
		}
	}
}

func (k *check) countObject(need usage, object *unstructured.Unstructured) {
	kind := object.GroupVersionKind()
	mapping, err := k.Applier.Cluster.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return
	}
	need.add("count/"+mapping.Resource.GroupResource().String(), one, 1)
	if kind.Group != "" {
		return
	}
	need.add(mapping.Resource.Resource, one, 1)
	storage, err := resource.ParseQuantity(text(object, "spec", "resources", "requests", "storage"))
	if err == nil && kind.Kind == "PersistentVolumeClaim" {
		need.add("requests.storage", storage, 1)
	}
	if text(object, "spec", "type") == string(corev1.ServiceTypeLoadBalancer) {
		need.add("services.loadbalancers", one, 1)
	}
}

// countPods adds what a workload's pods need after the change, less what they need now. Either may be nil.
func countPods(need usage, before, after *unstructured.Unstructured) {
	old, wanted := podUsage(before), podUsage(after)
	oldCount, _ := replicasOf(before)
	count, _ := replicasOf(after)
	for name, amount := range old {
		need.add(string(name), amount, -oldCount)
	}
	for name, amount := range wanted {
		// Where the old pods state no amount, a LimitRange may have given them any.
		if _, stated := old[name]; stated || oldCount == 0 {
			need.add(string(name), amount, count)
		}
	}
}

// podUsage returns what one pod of a workload counts as.
func podUsage(object *unstructured.Unstructured) usage {
	template := podTemplateOf(object)
	if template == nil {
		return nil
	}
	pod := &corev1.Pod{Spec: template.Spec}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, container := range containers {
			// A pod's limit is its request too, unless it states another.
			requests := corev1.ResourceList{}
			maps.Copy(requests, container.Resources.Limits)
			maps.Copy(requests, container.Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	each := usage{"pods": one, "count/pods": one}
	for name, amount := range podresources.PodRequests(pod, podresources.PodResourcesOptions{}) {
		each[name], each["requests."+name] = amount, amount
	}
	for name, amount := range podresources.PodLimits(pod, podresources.PodResourcesOptions{}) {
		each["limits."+name] = amount
	}
	return each
}
