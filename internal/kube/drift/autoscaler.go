package drift

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
)

var (
	replicas = path{{name: "spec"}, {name: "replicas"}}

	horizontalAutoscaler = schema.GroupVersionKind{Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"}
	scaledObject         = schema.GroupVersionKind{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject"}
	autoscalerKinds      = []schema.GroupVersionKind{horizontalAutoscaler, scaledObject}

	// scalingManagers are the field managers under which those two scale.
	scalingManagers = []string{"kube-controller-manager", "keda", "keda-operator"}
)

// autoscaled says whether an object's count of replicas is an autoscaler's to choose.
func (c *check) autoscaled(ctx context.Context, live *unstructured.Unstructured) (bool, error) {
	count, _ := replicas.in(live.Object).(int64)
	byAutoscaler := slices.ContainsFunc(claimsOn(live).at(replicas, live.Object), func(held claim) bool {
		return slices.Contains(scalingManagers, held.manager)
	})
	var failed error
	for _, kind := range autoscalerKinds {
		scalers, err := c.scalers(ctx, kind, live.GetNamespace())
		if err != nil && byAutoscaler {
			return true, nil
		}
		failed = cmp.Or(failed, err)
		for _, scaler := range scalers {
			// KEDA also idles and pauses a workload, at counts outside its range.
			if scales(scaler, live) && (byAutoscaler || kind == scaledObject || allows(scaler, count)) {
				return true, nil
			}
		}
	}
	return false, failed
}

// scalers lists a namespace's autoscalers of one kind. If it can't, it returns the manifest's with the error.
func (c *check) scalers(
	ctx context.Context,
	kind schema.GroupVersionKind,
	namespace string,
) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := c.Client.List(ctx, list, client.InNamespace(namespace))
	if err == nil || kube.Unserved(err) {
		return list.Items, nil
	}
	for _, object := range c.Objects {
		if id := identityOf(object); id.kind == kind.GroupKind() && id.namespace == namespace {
			list.Items = append(list.Items, *object)
		}
	}
	return list.Items, err
}

func scales(scaler unstructured.Unstructured, workload *unstructured.Unstructured) bool {
	target := func(field string) string {
		text, _, _ := unstructured.NestedString(scaler.Object, "spec", "scaleTargetRef", field)
		return text
	}
	// The defaults are KEDA's.
	kind := schema.FromAPIVersionAndKind(cmp.Or(target("apiVersion"), "apps/v1"), cmp.Or(target("kind"), "Deployment"))
	return target("name") == workload.GetName() && kind.GroupKind() == workload.GroupVersionKind().GroupKind()
}

// allows says whether a HorizontalPodAutoscaler could have chosen a count. At zero, for one, it stops scaling.
func allows(scaler unstructured.Unstructured, count int64) bool {
	least, given, _ := unstructured.NestedInt64(scaler.Object, "spec", "minReplicas")
	most, _, _ := unstructured.NestedInt64(scaler.Object, "spec", "maxReplicas")
	if !given {
		least = 1
	}
	return least <= count && count <= most
}
