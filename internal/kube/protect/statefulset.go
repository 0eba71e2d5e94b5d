package protect

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/helmrun/helmrun/internal/kube"
)

const (
	// observeTimeout bounds the wait for the StatefulSet controller. One that is down undoes nothing either.
	observeTimeout  = 10 * time.Second
	observeInterval = 100 * time.Millisecond
)

// DetachClaims sees to it that no protected claim goes with a StatefulSet that is to be deleted.
// Where that fails, the StatefulSet is kept instead. Call it before acting on the decisions.
func (j *Judgement) DetachClaims(ctx context.Context) {
	for _, d := range j.Decisions {
		if !d.detach || d.Outcome.Stays() {
			continue
		}
		if err := j.detach(ctx, d.Live); err != nil {
			d.Outcome, d.Reason = Keep, fmt.Sprintf("its claims would go with it, and can't be detached: %v", err)
		}
	}
}

func (j *Judgement) detach(ctx context.Context, statefulSet *unstructured.Unstructured) error {
	if deletesClaims(statefulSet) {
		retain := map[string]any{"persistentVolumeClaimRetentionPolicy": map[string]any{"whenDeleted": "Retain"}}
		if err := j.guard.patch(ctx, statefulSet, map[string]any{"spec": retain}); err != nil {
			return err
		}
	}
	j.awaitObserved(ctx, statefulSet)
	// The controller frees only the claims that have a pod.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		claims, err := newView(j.view.client).dataClaims(ctx, statefulSet.GetNamespace())
		for _, claim := range claims {
			if i := ownerIndex(claim, statefulSet); i >= 0 && err == nil {
				err = j.guard.patch(ctx, claim, map[string]any{"metadata": map[string]any{
					"resourceVersion": claim.GetResourceVersion(),
					"ownerReferences": slices.Delete(claim.GetOwnerReferences(), i, i+1),
				}})
			}
		}
		return err
	})
}

// awaitObserved waits until the controller knows of the new policy. Until then, it would own the claims again.
func (j *Judgement) awaitObserved(ctx context.Context, statefulSet *unstructured.Unstructured) {
	key := kube.RefOf(statefulSet).Key()
	_ = wait.PollUntilContextTimeout(
		ctx,
		observeInterval,
		observeTimeout,
		true,
		func(ctx context.Context) (bool, error) {
			err := j.view.client.Get(ctx, key, statefulSet)
			observed, seen, _ := unstructured.NestedInt64(statefulSet.Object, "status", "observedGeneration")
			return !seen || observed >= statefulSet.GetGeneration(), err
		},
	)
}

func ownerIndex(object, owner *unstructured.Unstructured) int {
	return slices.IndexFunc(object.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		return reference.UID == owner.GetUID()
	})
}

// scaledAway returns the protected claims that Kubernetes would delete once the next revision's StatefulSets are
// applied.
func (j *Judgement) scaledAway(ctx context.Context) []kube.Ref {
	var doomed []kube.Ref
	for _, object := range j.after {
		replicas, set, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
		if !set || text(object.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") != "Delete" {
			continue
		}
		first, _, _ := unstructured.NestedInt64(object.Object, "spec", "ordinals", "start")
		claims, _ := j.view.dataClaims(ctx, object.GetNamespace())
		for _, claim := range claims {
			ref := kube.RefOf(claim)
			ordinal, made := userOf(object).ordinalOf(ref)
			if made && (ordinal < first || ordinal >= first+replicas) && j.protects(ref) {
				doomed = append(doomed, ref)
			}
		}
	}
	return doomed
}
