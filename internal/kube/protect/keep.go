package protect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// The annotations of a kept object, beside names.KeptByLabel. They are a stored format.
const (
	// namespaceAnnotation is the namespace of the HelmRelease that the label names.
	namespaceAnnotation = "helmrun.dev/kept-by-namespace"
	// releaseAnnotation is the Helm release, as the namespace of its records, a slash and its name.
	releaseAnnotation = "helmrun.dev/kept-from"
	reasonAnnotation  = "helmrun.dev/kept-reason"
	// madeForAnnotation is the resource, as Kind/name, whose return takes a claim back.
	madeForAnnotation = "helmrun.dev/kept-for"
	// secretsAnnotation lists the Secrets that are protected for as long as a claim is kept.
	secretsAnnotation = "helmrun.dev/kept-secrets" //nolint:gosec // A key, and no credential.
)

// Owner says whose a kept object was.
type Owner struct {
	// HelmRelease has its name cut to fit a label. For a Task's release, it has the release's name.
	HelmRelease types.NamespacedName
	// Release has the namespace of Helm's records.
	Release types.NamespacedName
}

// Kept is an object that stays because it is protected.
type Kept struct {
	kube.Ref
	// Reason completes "it is kept, as".
	Reason string `json:"reason"`
}

// Command is the one that deletes the object.
func (k Kept) Command() string {
	command := fmt.Sprintf("kubectl delete %s %s", strings.ToLower(k.GroupVersionKind().GroupKind().String()), k.Name)
	if k.Namespace != "" {
		command += " -n " + k.Namespace
	}
	return command
}

// Label marks an object as kept.
func (g Guard) Label(ctx context.Context, d *Decision) error {
	annotations := map[string]any{
		namespaceAnnotation: g.Owner.HelmRelease.Namespace,
		releaseAnnotation:   g.Owner.Release.String(),
		reasonAnnotation:    d.Reason,
	}
	if d.madeFor != "" {
		annotations[madeForAnnotation] = d.madeFor
	}
	if len(d.secrets) > 0 {
		annotations[secretsAnnotation] = strings.Join(slices.Sorted(slices.Values(d.secrets)), ",")
	}
	if err := g.patchMarks(ctx, d.Ref, g.Owner.HelmRelease.Name, annotations); err != nil {
		return fmt.Errorf("labelling %s as kept: %w", d.Ref, err)
	}
	return nil
}

// TakeBack removes the marks of a kept object from objects that were just applied, and from the claims that were made
// for them. It returns what it has taken back.
func (g Guard) TakeBack(ctx context.Context, applied []*unstructured.Unstructured) ([]kube.Ref, error) {
	var kept, makers []kube.Ref
	for _, object := range applied {
		ref := kube.RefOf(object)
		if IsLabelled(object) {
			kept = append(kept, ref)
		}
		if kind := ref.ID().GroupKind; ref.Namespace != "" && (kind == statefulSetKind || isCustom(kind)) {
			makers = append(makers, ref)
		}
	}
	for _, namespace := range namespacesOf(makers) {
		// An identity that may not list claims can't have labelled any.
		claims, _ := listLabelled(ctx, g.Cluster.Client, claimKind.WithVersion("v1"), namespace, "")
		for _, claim := range claims {
			isMaker := func(maker kube.Ref) bool {
				return maker.Namespace == namespace && entries(maker) == claim.madeFor
			}
			madeForThese := usageOf(applied).makes(claim.Ref) || slices.ContainsFunc(makers, isMaker)
			if madeForThese && !slices.Contains(kept, claim.Ref) {
				kept = append(kept, claim.Ref)
			}
		}
	}
	none := map[string]any{
		namespaceAnnotation: nil,
		releaseAnnotation:   nil,
		reasonAnnotation:    nil,
		madeForAnnotation:   nil,
		secretsAnnotation:   nil,
	}
	var errs []error
	for _, object := range kept {
		if err := g.patchMarks(ctx, object, nil, none); err != nil {
			errs = append(errs, fmt.Errorf("removing the label %s from %s: %w", names.KeptByLabel, object, err))
		}
	}
	return kept, errors.Join(errs...)
}

// IsLabelled says whether a live object is marked as kept.
func IsLabelled(object client.Object) bool { return object.GetLabels()[names.KeptByLabel] != "" }

// patchMarks sets the label and the annotations. A nil value removes one.
func (g Guard) patchMarks(ctx context.Context, object kube.Ref, label any, annotations map[string]any) error {
	return g.patch(ctx, object.Stub(), map[string]any{
		"metadata": map[string]any{"labels": map[string]any{names.KeptByLabel: label}, "annotations": annotations},
	})
}

// patch merges fields into an object, and updates it from the answer. One that is gone counts as patched.
func (g Guard) patch(ctx context.Context, object *unstructured.Unstructured, fields map[string]any) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	patch := client.RawPatch(types.MergePatchType, body)
	return client.IgnoreNotFound(g.Cluster.Client.Patch(ctx, object, patch, client.FieldOwner(names.FieldManager)))
}
