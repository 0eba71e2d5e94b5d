package kustomize

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

// selector returns the test for the objects that a patch is meant for.
func (p patch) selector() (func(*item) bool, error) {
	if p.target == nil {
		own := canonical(idOf(p.Node))
		return func(it *item) bool {
			return canonical(it.id) == own ||
				slices.ContainsFunc(it.former, func(id resid.ResId) bool { return canonical(id) == own })
		}, nil
	}
	byID, err := types.NewSelectorRegex(p.target)
	if err != nil {
		return nil, err
	}
	byLabel, err := labels.Parse(p.target.LabelSelector)
	if err != nil {
		return nil, err
	}
	byAnnotation, err := labels.Parse(p.target.AnnotationSelector)
	return func(it *item) bool {
		first, node := it.original(), kyaml.NewRNode(it.node)
		return byID.MatchGvk(it.id.Gvk) && (byID.MatchName(first.Name) || byID.MatchName(it.id.Name)) &&
			(byID.MatchNamespace(first.EffectiveNamespace()) || byID.MatchNamespace(it.id.EffectiveNamespace())) &&
			(byLabel.Empty() || byLabel.Matches(labels.Set(node.GetLabels()))) &&
			(byAnnotation.Empty() || byAnnotation.Matches(labels.Set(node.GetAnnotations())))
	}, err
}

// onlyName returns the one name that a patch's objects have or had, or "".
func (p patch) onlyName() string {
	if p.target == nil {
		return decode.Text(p.Node, "metadata", "name")
	}
	if p.target.Name == regexp.QuoteMeta(p.target.Name) {
		return p.target.Name
	}
	return ""
}

// byName finds items by any name that they have had.
type byName map[string][]*item

func (index byName) add(it *item) {
	for _, id := range append(slices.Clip(it.former), it.id) {
		if have := index[id.Name]; len(have) == 0 || have[len(have)-1] != it {
			index[id.Name] = append(have, it)
		}
	}
}

func indexOf(items []*item) byName {
	index := byName{}
	for _, it := range items {
		index.add(it)
	}
	return index
}

func (d *direct) patch(patches []patch, items []*item, mayMiss bool) []*item {
	if len(patches) == 0 {
		return items
	}
	index, before := indexOf(items), len(d.problems)
	for _, p := range patches {
		selects, err := p.selector()
		if d.declined = d.declined || err != nil || p.options != nil; d.declined {
			return nil
		}
		candidates := items
		if name := p.onlyName(); name != "" {
			candidates = index[name]
		}
		targets := slices.DeleteFunc(slices.Clone(candidates), func(it *item) bool { return it.gone || !selects(it) })
		if p.target == nil && len(targets) == 0 && !mayMiss && len(d.problems) == before {
			d.problem(p.Position(),
				"this patch is for %s, which is not among the resources. Check its apiVersion, kind, "+
					"name and namespace",
				describe(idOf(p.Node)))
		}
		d.declined = p.target == nil && len(targets) > 1
		for _, it := range targets {
			if name := it.id.Name; p.operations == "" {
				d.merge(p, it)
			} else if d.operate(p, it); it.id.Name != name {
				index = indexOf(items)
			}
		}
	}
	return slices.DeleteFunc(items, func(it *item) bool { return it.gone })
}

func (d *direct) operate(p patch, it *item) {
	it.remember()
	it.own()
	it.writeID()
	// By now kustomize has annotated the object, so a patch may add to its annotations.
	ensureMap(it.node, "metadata", "annotations")
	node := kyaml.NewRNode(it.node)
	_, err := patchjson6902.Filter{Patch: p.operations}.Filter([]*kyaml.RNode{node})
	switch {
	case err != nil && !it.wanted:
		// It may lack a merge patch that this one builds on.
		d.declined = true
	case err != nil:
		d.problem(p.Position(), "this patch can't be applied to %s: %s. Correct its path, or narrow its target",
			describe(it.id), brief(err.Error()))
		it.gone = true
	default:
		it.node, it.id = node.YNode(), idOf(node.YNode())
		it.wanted = d.wanted(it.id.ApiVersion(), it.id.Kind)
	}
}
