package releasetest

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Install applies objects until the test ends. It tries again while an admission webhook is starting.
func (r *Rig) Install(objects []*unstructured.Unstructured) {
	r.T.Helper()
	r.T.Cleanup(func() { r.Uninstall(objects) })
	for _, object := range objects {
		testenv.Eventually(r.T, 2*Patience, func() error {
			applied := client.ApplyConfigurationFromUnstructured(object.DeepCopy())
			return r.Client.Apply(r.T.Context(), applied, client.FieldOwner("test"), client.ForceOwnership)
		})
	}
}

// Uninstall deletes objects, the last one first, and waits until all are gone.
func (r *Rig) Uninstall(objects []*unstructured.Unstructured) {
	r.T.Helper()
	ctx := context.WithoutCancel(r.T.Context())
	for _, object := range slices.Backward(objects) {
		if err := r.Client.Delete(ctx, object); err != nil && !kube.Missing(err) {
			r.T.Errorf("deleting %s %s: %v", object.GetKind(), object.GetName(), err)
		}
	}
	for _, object := range objects {
		testenv.Eventually(r.T, 2*Patience, func() error {
			if err := r.Client.Get(ctx, client.ObjectKeyFromObject(object), object.DeepCopy()); !kube.Missing(err) {
				return fmt.Errorf("%s %s is still there: %w", object.GetKind(), object.GetName(), err)
			}
			return nil
		})
	}
}
