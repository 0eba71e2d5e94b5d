package kustomize

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	kresource "sigs.k8s.io/kustomize/api/resource"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/kube/manifest/kustomizelock"
)

// merge applies a strategic merge patch. Kustomize's filter loads the whole of Kubernetes' schema, and is slow even
// then. No list of a wanted kind that bears on a release is merged by key, so a patch with no directives needs none of
// that.
func (d *direct) merge(p patch, it *item) {
	if it.gone = decode.Text(p.Node, "$patch") == "delete"; it.gone || !it.wanted {
		return
	}
	if isPlain(it.node, p.Node, true) && allText(p.Node, "labels") && allText(p.Node, "annotations") {
		mergePlainly(it.own(), p.Node)
	} else if err := kustomizelock.Do(func() error { return mergeByFilter(p, it) }); err != nil {
		d.declined = true
		return
	}
	it.places = append(it.places, p.Location)
	setText(it.node, "apiVersion", it.id.ApiVersion())
	it.writeID()
}

func mergeByFilter(p patch, it *item) error {
	change := &kresource.Resource{RNode: *kyaml.NewRNode(kyaml.CopyYNode(p.Node))}
	if p.target != nil {
		if err := change.CopyMergeMetaDataFieldsFrom(change.DeepCopy()); err != nil {
			return err
		}
	}
	merged, err := patchstrategicmerge.Filter{Patch: &change.RNode}.Filter([]*kyaml.RNode{kyaml.NewRNode(it.own())})
	if len(merged) == 1 {
		it.node = merged[0].YNode()
	}
	return err
}

func allText(object *yaml.Node, field string) bool {
	entries := decode.Field(object, "metadata", field)
	return entries == nil || entries.Kind == yaml.MappingNode && len(entries.Content) > 0 &&
		!slices.ContainsFunc(entries.Content, func(n *yaml.Node) bool { return n.Tag != kyaml.NodeTagString })
}

func isNull(node *yaml.Node) bool { return node == nil || node.Tag == kyaml.NodeTagNull }

// isPlain reports whether a patch has no directives, changes no value's shape, and reaches into no built-in object.
// old may be nil.
func isPlain(old, change *yaml.Node, top bool) bool {
	if !isNull(old) && !isNull(change) && old.Kind != change.Kind {
		return false
	}
	if change.Kind != yaml.MappingNode {
		return !slices.ContainsFunc(change.Content, func(item *yaml.Node) bool {
			return decode.Field(item, "$patch") != nil
		})
	}
	if !top && (decode.Field(change, "apiVersion") != nil || !isNull(old) && decode.Field(old, "apiVersion") != nil) {
		return false
	}
	for pair := range slices.Chunk(change.Content, 2) {
		var inner *yaml.Node
		if !isNull(old) {
			inner = decode.Field(old, pair[0].Value)
		}
		if strings.HasPrefix(pair[0].Value, "$") || !isPlain(inner, pair[1], false) {
			return false
		}
	}
	return true
}

// mergePlainly merges two maps with kustomize's habits: a value takes on the quotes of the one that it replaces,
// and a key with nothing after it is dropped, though one with null is kept. change may be nil.
func mergePlainly(into, change *yaml.Node) {
	kept := into.Content[:0]
	for pair := range slices.Chunk(into.Content, 2) {
		key, value := pair[0], pair[1]
		if value.Kind == yaml.MappingNode && (change == nil || decode.Field(change, key.Value) == nil) {
			mergePlainly(value, nil)
		}
		if !isNull(value) || value.Value != "" {
			kept = append(kept, key, value)
		}
	}
	if into.Content = kept; change == nil {
		return
	}
	for pair := range slices.Chunk(change.Content, 2) {
		key, value := pair[0].Value, pair[1]
		switch old := decode.Field(into, key); {
		case isNull(value):
			remove(into, key)
		case value.Kind == yaml.MappingNode:
			mergePlainly(ensureMap(into, key), value)
		default:
			if value = kyaml.CopyYNode(value); old != nil && value.Kind == yaml.ScalarNode {
				value.Style = old.Style
			}
			set(into, key, value)
		}
	}
}
