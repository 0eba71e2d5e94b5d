package action

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/protect"
)

// mayRecreate says whether a live object may be deleted and created again to change an immutable field.
// What one of the release's hooks has left may, as the hook's next run would have deleted it.
func (r Release) mayRecreate(live *unstructured.Unstructured, from footprint) bool {
	return r.guard().Recreate.Has(kube.RefOf(live)) || r.isOwnHook(live, from)
}

// judgeRecreation fails if the live object must not be deleted. after are the next revision's objects.
func (r Release) judgeRecreation(
	ctx context.Context, live *unstructured.Unstructured, after []*unstructured.Unstructured,
) (*protect.Judgement, error) {
	ref := kube.RefOf(live)
	if ownership.Kept(live) {
		return nil, fmt.Errorf("it can't be recreated, as %s. Remove that from the live object first",
			ownership.KeptReason)
	}
	judgement := r.guard().Judge(ctx, protect.Removal{
		Candidates: []protect.Candidate{{Ref: ref, Live: live}},
		After:      append(slices.Clone(after), r.records()),
	})
	// The object comes back, so it leaves no claim behind.
	judgement.Decisions = slices.DeleteFunc(judgement.Decisions, func(d *protect.Decision) bool {
		return d.ID() != ref.ID()
	})
	for _, d := range judgement.Decisions {
		if d.Outcome.Stays() {
			return nil, fmt.Errorf("it can't be recreated, as %s. To lose its data, also %s",
				d.Reason, r.guard().HowToAllow(ref))
		}
	}
	return judgement, nil
}

// deleteToRecreate deletes a live object, and returns once want can be created in its place.
func (c *kubeClient) deleteToRecreate(live, want *unstructured.Unstructured) error {
	ctx, ref := c.uninterrupted(), kube.RefOf(live)
	judgement, err := c.release.judgeRecreation(ctx, live, c.next.objects)
	if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	c.release.Log.Infof("recreate", "%s, as an immutable field changes", ref)
	propagation := metav1.DeletePropagationBackground
	var pods []corev1.Pod
	if ref.GroupVersionKind().GroupKind().String() == "StatefulSet.apps" {
		propagation = metav1.DeletePropagationOrphan
		if pods, err = c.podsToRelabel(ctx, live, want); err != nil {
			return fmt.Errorf("%s: listing its pods, which must get the new selector's labels: %w", ref, err)
		}
	}
	if err := c.carryOut(judgement, propagation); err != nil {
		return err
	}
	// From here on, giving way would leave the release without the object.
	within, cancel := withTimeout(ctx, c.how.timeout)
	defer cancel()
	if err := c.checker.WaitDeleted(within, []health.Deletion{{Ref: ref, UID: live.GetUID()}}); err != nil {
		return err
	}
	c.deleted = slices.DeleteFunc(c.deleted, func(deleted health.Deletion) bool { return deleted.Ref == ref })
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"labels": selectorOf(want)}})
	for i := 0; err == nil && i < len(pods); i++ {
		err = c.release.Cluster.Client.Patch(ctx, &pods[i], client.RawPatch(types.MergePatchType, patch))
		if err != nil {
			c.release.Log.Warnf("pod %s keeps its old labels, so delete it for %s to replace it: %v",
				pods[i].Name, ref, err)
			err = nil
		}
	}
	return err
}

// podsToRelabel returns the pods of a StatefulSet that its successor would not adopt, and whose names it needs.
func (c *kubeClient) podsToRelabel(ctx context.Context, live, want *unstructured.Unstructured) ([]corev1.Pod, error) {
	if selectorOf(want).AsSelector().Matches(selectorOf(live)) {
		return nil, nil
	}
	var list corev1.PodList
	err := c.release.Cluster.Client.List(ctx, &list,
		client.InNamespace(live.GetNamespace()), client.MatchingLabels(selectorOf(live)))
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, live) }), err
}

func selectorOf(workload *unstructured.Unstructured) labels.Set {
	matchLabels, _, _ := unstructured.NestedStringMap(workload.Object, "spec", "selector", "matchLabels")
	return matchLabels
}
