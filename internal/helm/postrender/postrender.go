// Package postrender applies a HelmRelease's changes to a chart's output: spec.postRenderers, then
// spec.commonMetadata, then the labels that trace an object to its HelmRelease.
package postrender

import (
	"bytes"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Renderer keeps no state, and is safe for concurrent use. Its fields are exported so that it can be sent to a worker:
// a patch can take any time and memory, so only package render should run it.
type Renderer struct {
	PostRenderers []helmv2.PostRenderer
	Labels        map[string]string
	Annotations   map[string]string
	SkipHooks     bool
}

// New returns the Renderer of a HelmRelease.
func New(hr *helmv2.HelmRelease) *Renderer {
	r := WithoutOrigin(hr)
	r.Labels[names.OriginNamespaceLabel] = hr.Namespace
	r.Labels[names.OriginNameLabel] = names.LabelValue(hr.Name)
	return r
}

// WithoutOrigin is New without the labels that name the HelmRelease, for a release that has none.
func WithoutOrigin(hr *helmv2.HelmRelease) *Renderer {
	r := &Renderer{
		Labels:    map[string]string{},
		SkipHooks: hr.Spec.PostRenderStrategy == helmv2.PostRenderStrategyNoHooks,
	}
	for _, postRenderer := range hr.Spec.PostRenderers {
		r.PostRenderers = append(r.PostRenderers, *postRenderer.DeepCopy())
	}
	if common := hr.Spec.CommonMetadata.DeepCopy(); common != nil {
		r.Annotations = common.Annotations
		if common.Labels != nil {
			r.Labels = common.Labels
		}
	}
	return r
}

// Release post-renders a manifest, and its hooks in place. As it sees both, it also refuses a patch that has no target
// and names an object that is in neither, as kustomize does.
func (r *Renderer) Release(rendered string, hooks []*release.Hook) (string, error) {
	documents, err := r.Documents(rendered, hooks)
	if err != nil {
		return "", err
	}
	out, err := join(documents)
	if err != nil {
		return "", err
	}
	return out.String(), nil
}

// Documents is Release for a caller that would only parse its result.
func (r *Renderer) Documents(rendered string, hooks []*release.Hook) ([]manifest.Document, error) {
	seen := seenObjects{}
	documents, err := r.run(rendered, seen)
	if err != nil {
		return nil, err
	}
	if err := r.hooks(hooks, seen); err != nil {
		return nil, err
	}
	return documents, r.checkSubjects(seen)
}

func (r *Renderer) run(rendered string, seen seenObjects) ([]manifest.Document, error) {
	documents, err := manifest.Documents(rendered)
	if err != nil {
		return nil, fmt.Errorf("reading the chart's output: %w", err)
	}
	return documents, r.apply(documents, seen)
}

func join(documents []manifest.Document) (*bytes.Buffer, error) {
	var out bytes.Buffer
	for _, document := range documents {
		if err := document.Append(&out); err != nil {
			return nil, err
		}
	}
	return &out, nil
}

// apply changes documents in place. One whose object a patch deleted is left empty.
func (r *Renderer) apply(documents []manifest.Document, seen seenObjects) error {
	for i, postRenderer := range r.PostRenderers {
		if postRenderer.Kustomize == nil {
			continue
		}
		if err := kustomize(objects(documents), postRenderer.Kustomize, seen); err != nil {
			return fmt.Errorf("spec.postRenderers[%d].kustomize.%w", i, err)
		}
		for j, document := range documents {
			if document.Content != nil && prune(document.Content) {
				documents[j] = manifest.Document{}
			}
		}
	}
	for _, object := range objects(documents) {
		if err := setMetadata(object, "labels", r.Labels); err != nil {
			return err
		}
		if err := setMetadata(object, "annotations", r.Annotations); err != nil {
			return err
		}
	}
	return nil
}

func objects(documents []manifest.Document) []*unstructured.Unstructured {
	var all []*unstructured.Unstructured
	for _, document := range documents {
		all = append(all, document.Objects()...)
	}
	return all
}

// prune drops emptied objects from a List, and reports whether content is itself such an object.
func prune(content map[string]any) bool {
	if items, ok := content["items"].([]any); ok {
		content["items"] = slices.DeleteFunc(items, func(item any) bool {
			object, _ := item.(map[string]any)
			return prune(object)
		})
	}
	return len(content) == 0
}

// setMetadata adds entries to a map in an object's metadata, and leaves the others exactly as they are.
func setMetadata(object *unstructured.Unstructured, field string, entries map[string]string) error {
	if len(entries) == 0 {
		return nil
	}
	into := object.Object
	for _, key := range []string{"metadata", field} {
		if into[key] == nil {
			into[key] = map[string]any{}
		}
		var ok bool
		if into, ok = into[key].(map[string]any); !ok {
			return fmt.Errorf("metadata.%s of %s %q is not a map: correct its template",
				field, object.GetKind(), object.GetName())
		}
	}
	for key, value := range entries {
		into[key] = value
	}
	return nil
}
