package postrender

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	fluxkustomize "github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/manifest/kustomizelock"
)

// translate turns a HelmRelease's patch into kustomize's, for a build of the objects that are present.
func translate(patch fluxkustomize.Patch, present seenObjects) ([]types.Patch, error) {
	asJSON, err := yaml.YAMLToJSON([]byte(patch.Patch))
	if err != nil {
		return nil, fmt.Errorf("the patch is not valid YAML: %w", err)
	}
	isList := asJSON[0] == '['
	if t := patch.Target; t != nil {
		if isList {
			patch.Patch = string(asJSON) // Kustomize takes anything that starts with a bracket for JSON.
		}
		return []types.Patch{{Patch: patch.Patch, Target: &types.Selector{
			ResId: resid.ResId{
				Gvk:       resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind},
				Name:      t.Name,
				Namespace: t.Namespace,
			},
			LabelSelector:      t.LabelSelector,
			AnnotationSelector: t.AnnotationSelector,
		}}}, nil
	}
	if isList {
		return nil, errors.New("a JSON patch needs a target")
	}
	subjects, err := subjectsOf(patch)
	if err != nil {
		return nil, err
	}
	var patches []types.Patch
	for _, subject := range subjects {
		text, err := subject.RNode.String()
		if err != nil {
			return nil, err
		}
		if present.has(subject) {
			patches = append(patches, types.Patch{Patch: text})
			continue
		}
		// The object may be in the other stream, or get this name from an earlier patch.
		// With a target, no match is no error.
		id := subject.OrgId()
		patches = append(patches, types.Patch{Patch: text, Target: &types.Selector{ResId: resid.ResId{
			Gvk:  resid.Gvk{Group: exactly(id.Group), Version: exactly(id.Version), Kind: exactly(id.Kind)},
			Name: exactly(id.Name), Namespace: exactly(id.EffectiveNamespace()),
		}}})
	}
	return patches, nil
}

// exactly returns a pattern for s alone. An empty pattern would match anything.
func exactly(s string) string { return "(" + regexp.QuoteMeta(s) + ")" }

// subjectsOf returns the documents of a strategic merge patch.
func subjectsOf(patch fluxkustomize.Patch) ([]*resource.Resource, error) {
	subjects, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes([]byte(patch.Patch))
	if err != nil || len(subjects) == 0 {
		return nil, errors.New("a patch with no target must be an object with apiVersion, kind and metadata.name")
	}
	return subjects, nil
}

// identity is what kustomize tells objects apart by. To it, no namespace is the namespace "default".
type identity struct{ apiVersion, kind, namespace, name string }

func identify(apiVersion, kind, namespace, name string) identity {
	group, version := resid.ParseGroupVersion(apiVersion)
	id := resid.NewResIdWithNamespace(resid.NewGvk(group, version, kind), name, namespace)
	return identity{apiVersion, kind, id.EffectiveNamespace(), name}
}

func identityOf(object *unstructured.Unstructured) identity {
	return identify(object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetName())
}

// seenObjects holds the objects that patches could have matched.
type seenObjects map[identity]bool

func (s seenObjects) add(objects []*unstructured.Unstructured) {
	for _, object := range objects {
		s[identityOf(object)] = true
	}
}

func (s seenObjects) has(subject *resource.Resource) bool {
	return s[identify(subject.GetApiVersion(), subject.GetKind(), subject.GetNamespace(), subject.GetName())]
}

// checkSubjects refuses a patch with no target that names an object which was never seen.
func (r *Renderer) checkSubjects(seen seenObjects) error {
	for i, postRenderer := range r.PostRenderers {
		if postRenderer.Kustomize == nil {
			continue
		}
		for j, patch := range postRenderer.Kustomize.Patches {
			if err := kustomizelock.Do(func() error { return seen.check(patch) }); err != nil {
				return fmt.Errorf("spec.postRenderers[%d].kustomize.patches[%d]: %w", i, j, err)
			}
		}
	}
	return nil
}

func (s seenObjects) check(patch fluxkustomize.Patch) error {
	if patch.Target != nil {
		return nil
	}
	subjects, err := subjectsOf(patch)
	if err != nil {
		return err
	}
	for _, subject := range subjects {
		if !s.has(subject) {
			name := strings.TrimPrefix(subject.GetNamespace()+"/"+subject.GetName(), "/")
			return fmt.Errorf(
				"the chart has no %s %s %s: give the name and namespace as its template writes them, or set a target",
				subject.GetApiVersion(), subject.GetKind(), name)
		}
	}
	return nil
}
