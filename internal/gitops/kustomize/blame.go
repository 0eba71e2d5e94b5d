package kustomize

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

// buildFunc builds a changed copy of some layer, in that layer's place.
type buildFunc func(*layer) ([]Object, error)

// buildOrBlame builds a layer. If that fails, it goes on without the layers beneath that fail by themselves.
// If it still fails, it reports where.
func (r *run) buildOrBlame(l *layer) (objects []Object, ok bool) {
	objects, err := r.build(l)
	if err != nil && r.dropFailing(l) {
		objects, err = r.build(l)
	}
	if err != nil && !r.blame(l, r.build) {
		r.problem(l.places.At(""), "kustomize can't build this: %v", err)
	}
	return objects, err == nil
}

func (r *run) dropFailing(l *layer) (dropped bool) {
	before := len(r.result.Problems)
	for i, part := range l.resources {
		if part.layer == nil {
			continue
		}
		if _, ok := r.buildOrBlame(part.layer); !ok {
			l.resources[i] = resource{}
		}
	}
	for _, component := range l.components {
		r.dropFailing(component)
	}
	dropped = len(r.result.Problems) > before
	l.incomplete = l.incomplete || dropped
	return dropped
}

// upTo returns a copy of a layer that stops after some steps. Its steps are its components, and then its patches.
func (l *layer) upTo(steps int) *layer {
	part := *l
	part.settings = types.Kustomization{
		TypeMeta:           l.settings.TypeMeta,
		OpenAPI:            l.settings.OpenAPI,
		ConfigMapGenerator: l.settings.ConfigMapGenerator,
		SecretGenerator:    l.settings.SecretGenerator,
		Generators:         l.settings.Generators,
	}
	part.components = slices.Clone(l.components[:min(steps, len(l.components))])
	part.patches = slices.Clone(l.patches[:steps-len(part.components)])
	return &part
}

// blame reports the first step with which a layer fails, since kustomize's errors name no file or line.
// It returns false if it can't tell.
func (r *run) blame(l *layer, build buildFunc) bool {
	steps := len(l.components) + len(l.patches)
	failing := sort.Search(steps+1, func(count int) bool {
		_, err := build(l.upTo(count))
		return err != nil
	})
	switch {
	case failing == 0:
		return r.blameDuplicates(r.startingObjects(l, build), "")
	case failing <= len(l.components):
		return r.blame(l.components[failing-1], func(component *layer) ([]Object, error) {
			trial := l.upTo(failing)
			trial.components[failing-1] = component
			return build(trial)
		})
	case failing <= steps:
		r.blamePatch(l.upTo(failing), build)
		return true
	default:
		objects, _ := build(l.upTo(steps))
		return r.blameDuplicates(objects, l.settings.Namespace)
	}
}

// startingObjects returns what a layer has before its first step: what a component is given, and its own objects.
func (r *run) startingObjects(l *layer, build buildFunc) []Object {
	objects, _ := build(&layer{places: l.places, settings: types.Kustomization{TypeMeta: l.settings.TypeMeta}})
	for _, part := range l.resources {
		if part.layer != nil {
			inner, _ := r.build(part.layer)
			objects = append(objects, inner...)
		}
		for _, place := range part.objects {
			objects = append(objects, Object{Node: place.Node, Places: decode.Locations{place}})
		}
	}
	for _, made := range l.generated {
		if made.isNew {
			objects = append(objects, Object{Node: made.node, Places: decode.Locations{made.place}})
		}
	}
	return objects
}

// blameDuplicates reports the objects that are there twice, or would be once moved to a namespace, which may be "".
func (r *run) blameDuplicates(objects []Object, namespace string) (found bool) {
	first := map[resid.ResId]decode.Position{}
	for _, object := range objects {
		id, at := idOf(object.Node), object.Places[0].Position()
		id.Namespace = cmp.Or(namespace, id.Namespace)
		key := id
		key.Namespace = id.EffectiveNamespace()
		earlier, twice := first[key]
		switch {
		case !twice:
			first[key] = at
		case earlier == at:
			r.problem(at, "%s is included twice. Remove one of the references to it", describe(id))
		default:
			r.problem(at, "%s is already defined at %s. Remove or rename one of the two", describe(id), earlier)
		}
		found = found || twice
	}
	return found
}

// blamePatch reports the last patch of a layer that fails only with it.
func (r *run) blamePatch(l *layer, build buildFunc) {
	last := len(l.patches) - 1
	p := l.patches[last]
	_, cause := build(l)
	failsWith := func(target *types.Selector) bool {
		l.patches[last].target = target
		_, err := build(l)
		return err != nil
	}
	target := cmp.Or(p.target, selectorOf(idOf(p.Node)))
	if p.target == nil && !failsWith(target) {
		r.problem(p.Position(),
			"this patch is for %s, which is not among the resources. Check its apiVersion, kind, name and namespace",
			describe(idOf(p.Node)))
		return
	}
	objects, _ := build(l.upTo(len(l.components) + last))
	count := sort.Search(len(objects)+1, func(count int) bool { return failsWith(narrow(*target, objects[:count])) })
	if count == 0 || count > len(objects) {
		r.problem(p.Position(), "this patch can't be applied: %v. Check it and its target", cause)
		return
	}
	r.problem(p.Position(), "this patch can't be applied to %s: %v. Correct its path, or narrow its target",
		describe(idOf(objects[count-1].Node)), cause)
}

// narrow returns a target that selects only among some objects.
func narrow(target types.Selector, objects []Object) *types.Selector {
	origins := []string{"none"}
	for _, object := range objects {
		if object.origin >= 0 {
			origins = append(origins, strconv.Itoa(object.origin))
		}
	}
	if target.AnnotationSelector != "" {
		target.AnnotationSelector += ","
	}
	target.AnnotationSelector += originAnnotation + " in (" + strings.Join(origins, ",") + ")"
	return &target
}

func describe(id resid.ResId) string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}
