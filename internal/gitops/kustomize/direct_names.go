package kustomize

import (
	"slices"

	"sigs.k8s.io/kustomize/api/filters/fieldspec"
	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// rule is one field that names an object of the kind target.
type rule struct {
	target resid.Gvk
	field  types.FieldSpec
}

// pullSecrets is the only one of kustomize's own rules that is about a wanted kind.
var pullSecrets = rule{
	resid.Gvk{Version: "v1", Kind: "Secret"},
	types.FieldSpec{Gvk: resid.Gvk{Kind: "ServiceAccount"}, Path: "imagePullSecrets/name"},
}

func (d *direct) addHashes(items []*item) {
	for _, it := range items {
		if it.hashed {
			hash, err := new(hasher.Hasher).Hash(kyaml.NewRNode(it.node))
			d.declined = d.declined || err != nil
			it.rename(it.id.Namespace, it.id.Name+"-"+hash)
		}
	}
}

// followRenames makes the fields that name a renamed object name it again.
func (d *direct) followRenames(items []*item) {
	rules, known := []rule{pullSecrets}, map[rule]bool{pullSecrets: true}
	for _, r := range d.references {
		for _, field := range r.FieldSpecs {
			if one := (rule{resid.Gvk{Group: r.Group, Version: r.Version, Kind: r.Kind}, field}); !known[one] {
				rules, known[one] = append(rules, one), true
			}
		}
	}
	index := indexOf(items)
	for _, it := range items {
		for _, r := range rules {
			if !it.wanted || !it.original().IsSelected(&r.field.Gvk) {
				continue
			}
			r.field.Gvk = resid.Gvk{}
			err := kyaml.NewRNode(it.own()).
				PipeE(fieldspec.Filter{FieldSpec: r.field, SetValue: func(name *kyaml.RNode) error {
					d.follow(it, name, r.target, index)
					return nil
				}})
			d.declined = d.declined || err != nil
		}
	}
}

func (d *direct) follow(from *item, name *kyaml.RNode, target resid.Gvk, index byName) {
	if kyaml.IsMissingOrNull(name) {
		return
	}
	old := name.YNode().Value
	var found []*item
	for _, it := range index[old] {
		if slices.ContainsFunc(it.former, func(id resid.ResId) bool { return id.Name == old }) &&
			slices.ContainsFunc(it.former, func(id resid.ResId) bool { return id.IsSelected(&target) }) &&
			(it.id.IsNsEquals(from.id) || !it.wanted) {
			found = append(found, it)
		}
	}
	switch {
	case name.YNode().Kind != kyaml.ScalarNode, len(found) > 1, len(found) == 1 && !found[0].wanted:
		d.declined = true
	case len(found) == 1:
		*name.YNode() = *textNode(found[0].id.Name)
	}
}
