package protect

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/ownership"
)

// crdData protects a CRD that has objects, besides those that the same action deletes.
func (j *Judgement) crdData(ctx context.Context, d *Decision) finding {
	if d.Live == nil {
		return finding{}
	}
	kind := schema.GroupKind{
		Group: text(d.Live.Object, "spec", "group"),
		Kind:  text(d.Live.Object, "spec", "names", "kind"),
	}
	if f := j.holdsStaying(func(object kube.Ref) bool { return object.ID().GroupKind == kind }); f.reason != "" {
		return f
	}
	version := servedVersion(d.Live)
	if version == "" {
		return found("it serves no version, so its objects can't be listed")
	}
	other, err := j.view.find(ctx, kind.WithVersion(version), "", func(ref kube.Ref, object metav1.Object) bool {
		return !j.goes(ctx, object) && !j.guard.liftedIn(ref.Namespace)
	})
	switch {
	case err != nil:
		return unknown(err)
	case other != nil:
		return found("%s would go with it", other)
	}
	return finding{}
}

// servedVersion prefers the version that is stored, which needs no conversion webhook.
func servedVersion(crd *unstructured.Unstructured) string {
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	served := ""
	for _, entry := range versions {
		if version, _ := entry.(map[string]any); version["served"] == true &&
			(served == "" || version["storage"] == true) {
			served = text(version, "name")
		}
	}
	return served
}

// namespaceData protects a Namespace with protected objects or workloads, besides those that the same action deletes.
func (j *Judgement) namespaceData(ctx context.Context, d *Decision) finding {
	if f := j.holdsStaying(func(object kube.Ref) bool { return object.Namespace == d.Name }); f.reason != "" {
		return f
	}
	other, err := j.othersIn(ctx, d.Name)
	switch {
	case other != nil:
		return found("%s would go with it", other)
	case err != nil:
		return unknown(err)
	}
	return finding{}
}

// othersIn returns a protected object or a workload that is in a namespace and does not go with the release, or nil.
func (j *Judgement) othersIn(ctx context.Context, namespace string) (*kube.Ref, error) {
	claims, err := j.view.dataClaims(ctx, namespace)
	if err != nil {
		return nil, err
	}
	for _, claim := range claims {
		if ref := kube.RefOf(claim); j.protects(ref) || j.guard.allows(namespaceRef(namespace)) {
			return &ref, nil
		}
	}
	for _, kind := range workloadKinds {
		workload, err := j.view.find(ctx, kind, namespace, func(_ kube.Ref, object metav1.Object) bool {
			return !j.goes(ctx, object)
		})
		if workload != nil || err != nil {
			return workload, err
		}
	}
	kinds, err := j.protectedKinds()
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		protected, err := j.view.find(ctx, kind, namespace, func(ref kube.Ref, _ metav1.Object) bool {
			return j.protects(ref)
		})
		if protected != nil || err != nil {
			return protected, err
		}
	}
	return nil, nil
}

func namespaceRef(name string) kube.Ref {
	return kube.Ref{APIVersion: "v1", Kind: namespaceKind.Kind, Name: name}
}

// protectedKinds returns the namespaced kinds that the cluster serves and the policy protects.
func (j *Judgement) protectedKinds() ([]schema.GroupVersionKind, error) {
	if len(j.guard.Kinds) == 0 {
		return nil, nil
	}
	served, err := listableKinds(j.guard.Cluster)
	var kinds []schema.GroupVersionKind
	for _, kind := range served {
		if kind.namespaced && j.guard.protectsKind(kind.GroupKind()) {
			kinds = append(kinds, kind.GroupVersionKind)
		}
	}
	return kinds, err
}

// holdsStaying protects a CRD or a Namespace that holds an object of the release which is to stay.
func (j *Judgement) holdsStaying(holds func(kube.Ref) bool) finding {
	var f finding
	for _, d := range j.Decisions {
		switch {
		case !d.Outcome.Stays() || !holds(d.Ref):
		case d.Outcome == Keep && j.protects(d.Ref):
			return takesAlong(d.Ref)
		case j.protects(d.Ref):
			f = found("%s would go with it", d.Ref)
		}
	}
	for _, object := range j.after {
		if ref := kube.RefOf(object); holds(ref) {
			return takesAlong(ref)
		}
	}
	return f
}

// goes says whether the action deletes an object, itself or through an owner. What a hook has left is litter.
func (j *Judgement) goes(ctx context.Context, object metav1.Object) bool {
	owners := j.view.ancestry(ctx, object)
	if owners.abandoned {
		return true
	}
	deleted := func(uid types.UID) bool {
		return slices.ContainsFunc(j.Decisions, func(d *Decision) bool {
			return d.Live != nil && d.Live.GetUID() == uid && !d.Outcome.Stays()
		})
	}
	ownHook := func(uid types.UID) bool {
		owner := j.view.owners[uid].object
		return owner != nil && j.isOwnHook(owner)
	}
	return deleted(object.GetUID()) || j.isOwnHook(object) ||
		slices.ContainsFunc(owners.uids, deleted) || slices.ContainsFunc(owners.uids, ownHook)
}

func (j *Judgement) isOwnHook(object metav1.Object) bool {
	return ownership.IsHook(object) && ownership.Origin(object) == j.guard.Owner.HelmRelease
}
