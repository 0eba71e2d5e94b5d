package apply

import (
	"context"
	"errors"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// serverSide applies the object, or else sends clientSide.
//
// Server-side apply refuses objects that are valid, such as one with a repeated variable, or a change of strategy
// that leaves a default behind. It also names only one mistake at a time. So the client-side request has the last
// word, and a dry run needs no other.
func (w *write) serverSide(ctx context.Context, clientSide request) error {
	if w.DryRun {
		return w.validated(ctx, clientSide)
	}
	if !isBuiltIn(w.Want) && !w.IgnoreUnknownFields {
		// Below a field that a CRD declares with no properties, server-side apply drops unknown fields in silence.
		if _, _, err := w.rehearse(ctx, clientSide); len(w.unknown) > 0 {
			return err
		}
	}
	err := w.inheritFields(ctx)
	if err == nil {
		w.After, err = w.apply(kube.WithWarnings(ctx, w.warn), w.client)
	}
	switch _, answered := errors.AsType[*apierrors.StatusError](err); {
	case err == nil:
		return w.removeLeftovers(ctx)
	case answered && !apierrors.IsConflict(err):
		return w.validated(ctx, clientSide)
	}
	return err
}

func (w *write) apply(ctx context.Context, c client.Client) (*unstructured.Unstructured, error) {
	object := withoutNulls(w.Want)
	return object, c.Apply(
		ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(w.Manager), client.ForceOwnership,
	)
}

func (w *write) hasApplied() bool {
	return slices.ContainsFunc(w.Before.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == w.Manager && entry.Operation == metav1.ManagedFieldsOperationApply
	})
}

// inheritFields takes over the fields that Helm, Flux or our own client-side requests wrote.
// The API server removes a dropped field only if its sole owner is the one who applies.
func (w *write) inheritFields(ctx context.Context) error {
	if w.Before == nil {
		return nil
	}
	predecessors := sets.New(names.FieldManager, names.HelmFieldManager, "helm-controller", names.InstallFieldManager)
	live := w.Before.DeepCopy()
	entries := live.GetManagedFields()
	for i, entry := range entries {
		applied := entry.Operation == metav1.ManagedFieldsOperationApply
		if applied && entry.Manager != w.Manager && predecessors.Has(entry.Manager) {
			// The library takes over updates only, and one entry for each name.
			entries[i].Operation, entries[i].Manager = metav1.ManagedFieldsOperationUpdate, entry.Manager+"-applied"
			predecessors.Insert(entries[i].Manager)
		}
	}
	live.SetManagedFields(entries)
	handover, err := csaupgrade.UpgradeManagedFieldsPatch(live, predecessors, w.Manager)
	if err != nil || handover == nil {
		return err
	}
	// An object that can only be written client-side is not worth the handover.
	if _, err := w.apply(ctx, client.NewDryRunClient(w.client)); err != nil {
		return err
	}
	if err := w.client.Patch(ctx, live, client.RawPatch(types.JSONPatchType, handover)); err != nil {
		return err
	}
	w.Before = live
	return nil
}

// removeLeftovers removes the dropped fields that the apply has left because we were not their owner. That is so for
// the keys of a Secret that Helm 4 applied as stringData, and for all of an object that was restored from a backup.
func (w *write) removeLeftovers(ctx context.Context) error {
	pruned := merger{onlyRemove: true}.object(w.Object, w.After)
	// Sharing the ownership of replicas is the documented way to hand them to an autoscaler.
	if replicas, has, _ := unstructured.NestedInt64(w.After.Object, "spec", "replicas"); has && isBuiltIn(w.Want) {
		_ = unstructured.SetNestedField(pruned.Object, replicas, "spec", "replicas")
	}
	if reflect.DeepEqual(pruned.Object, w.After.Object) {
		return nil
	}
	after, err := patch(ctx, w.client, w.After, pruned)
	if err == nil {
		w.After = after
	}
	return err
}
