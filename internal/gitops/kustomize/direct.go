package kustomize

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/imagetag"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

// unprefixed are the kinds whose names kustomize gives no prefix or suffix.
var unprefixed = []string{"CustomResourceDefinition", "APIService", "Namespace"}

// direct builds layers in kustomize's order, in linear time.
type direct struct {
	wanted     func(apiVersion, kind string) bool
	references []reference
	problems   []decode.Diagnostic
	// declined means that the build needs kustomize after all.
	declined bool
}

func buildDirectly(
	top *layer,
	wanted func(apiVersion, kind string) bool,
) (objects []Object, problems []decode.Diagnostic, ok bool) {
	d := &direct{wanted: wanted}
	// Kustomize's filters panic on some malformed objects.
	defer func() { ok = recover() == nil && ok }()
	items := d.layer(top, nil, false)
	d.addHashes(items)
	d.followRenames(items)
	for _, it := range items {
		annotations := decode.Field(it.node, "metadata", "annotations")
		local := decode.Field(it.node, "metadata", "annotations", konfig.IgnoredByKustomizeAnnotation)
		if !it.wanted || local != nil && local.Value != "false" {
			continue
		}
		if annotations != nil &&
			slices.ContainsFunc(annotations.Content, func(n *yaml.Node) bool { return n.Tag != kyaml.NodeTagString }) {
			// Kustomize makes text of every annotation.
			it.setMetadata("annotations", kyaml.NewRNode(it.node).GetAnnotations())
		}
		objects = append(objects, Object{it.node, it.places})
	}
	return objects, d.problems, !d.declined
}

func (d *direct) problem(at decode.Position, format string, args ...any) {
	d.problems = append(d.problems, decode.Diagnostic{Position: at, Message: fmt.Sprintf(format, args...)})
}

// layer adds a layer's objects to items, which only a component is given, and changes them all.
func (d *direct) layer(l *layer, items []*item, incomplete bool) []*item {
	ownFields := slices.ContainsFunc(l.settings.Labels, func(label types.Label) bool {
		return len(label.FieldSpecs) > 0
	})
	if d.declined = d.declined || l.needsKustomize || ownFields; d.declined {
		return nil
	}
	before := len(d.problems)
	d.references = append(d.references, l.references...)
	add := func(place decode.Location, node *yaml.Node) *item {
		items = append(
			items,
			newItem(place, node, d.wanted(decode.Text(node, "apiVersion"), decode.Text(node, "kind"))),
		)
		return items[len(items)-1]
	}
	for _, part := range l.resources {
		if part.layer != nil {
			items = append(items, d.layer(part.layer, nil, false)...)
		}
		for _, place := range part.objects {
			add(place, place.Node)
		}
	}
	for _, made := range l.generated {
		add(made.place, made.node).hashed = made.hashed
	}
	items = d.unique(items)
	incomplete = incomplete || l.incomplete || len(d.problems) > before
	for _, component := range l.components {
		items = d.layer(component, items, incomplete)
	}
	items = d.patch(l.patches, items, incomplete)
	for _, it := range items {
		d.transform(&l.settings, it)
	}
	if l.settings.Namespace != "" {
		items = d.unique(items)
	}
	return items
}

func (d *direct) unique(items []*item) []*item {
	first := make(map[resid.ResId]*item, len(items))
	return slices.DeleteFunc(items, func(it *item) bool {
		earlier, twice := first[canonical(it.id)]
		if !twice {
			first[canonical(it.id)] = it
		} else if at := earlier.places[0].Position(); at == it.places[0].Position() {
			d.problem(at, "%s is included twice. Remove one of the references to it", describe(it.id))
		} else {
			d.problem(it.places[0].Position(), "%s is already defined at %s. Remove or rename one of the two",
				describe(it.id), at)
		}
		return twice
	})
}

func describe(id resid.ResId) string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

func (d *direct) transform(k *types.Kustomization, it *item) {
	if k.Namespace != "" && it.id.Kind == "Namespace" {
		it.rename("", k.Namespace)
	} else if k.Namespace != "" {
		it.rename(k.Namespace, it.id.Name)
	}
	if k.NamePrefix != "" && !slices.Contains(unprefixed, it.id.Kind) {
		it.rename(it.id.Namespace, k.NamePrefix+it.id.Name)
	}
	if k.NameSuffix != "" && !slices.Contains(unprefixed, it.id.Kind) {
		it.rename(it.id.Namespace, it.id.Name+k.NameSuffix)
	}
	for _, label := range k.Labels {
		it.setMetadata("labels", label.Pairs)
	}
	it.setMetadata("annotations", k.CommonAnnotations)
	for i := 0; i < len(k.Images) && it.wanted; i++ {
		_, err := imagetag.LegacyFilter{ImageTag: k.Images[i]}.Filter([]*kyaml.RNode{kyaml.NewRNode(it.own())})
		d.declined = d.declined || err != nil
	}
}
