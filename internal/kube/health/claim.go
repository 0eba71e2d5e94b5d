package health

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/component-helpers/storage/volume"
)

// claimRecheck is how often a wait looks at an unbound claim. What it goes by may change while the claim does not.
const claimRecheck = 500 * time.Millisecond

// awaitsFirstPod says whether a claim is unbound only because its StorageClass binds none before a pod needs it.
// That pod may be a CronJob's, and so be hours away. Any workload that mounts the claim is awaited in its own right.
func (c *Checker) awaitsFirstPod(ctx context.Context, claim *unstructured.Unstructured) bool {
	phase, _, _ := unstructured.NestedString(claim.Object, "status", "phase")
	className, _, _ := unstructured.NestedString(claim.Object, "spec", "storageClassName")
	volumeName, _, _ := unstructured.NestedString(claim.Object, "spec", "volumeName")
	needed := claim.GetAnnotations()[volume.AnnSelectedNode] != "" || volumeName != ""
	if phase != string(corev1.ClaimPending) || className == "" || needed || claim.GetDeletionTimestamp() != nil {
		return false
	}
	if class, err := c.Core.StorageV1().StorageClasses().Get(ctx, className, metav1.GetOptions{}); err == nil {
		return class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
	}
	// An identity that is confined to a namespace can read only what the volume controller says of the claim.
	return slices.ContainsFunc(c.events(ctx, claim), func(event corev1.Event) bool {
		return event.Reason == string(storagev1.VolumeBindingWaitForFirstConsumer)
	})
}
