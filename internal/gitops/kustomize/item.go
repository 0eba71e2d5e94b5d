package kustomize

import (
	"slices"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmrun/helmrun/internal/gitops/decode"
)

// item is an object in a direct build. One that is not wanted keeps only its identity exact: it is there to be a
// patch's target.
type item struct {
	node   *yaml.Node
	places decode.Locations
	id     resid.ResId
	// former are the identities that kustomize would have stored, the first one first.
	former []resid.ResId

	wanted, hashed, copied, gone bool
}

func newItem(place decode.Location, node *yaml.Node, wanted bool) *item {
	return &item{node: node, places: decode.Locations{place}, id: idOf(node), wanted: wanted}
}

// idOf takes every kind for namespaced, as finding out needs kustomize's global schema. All wanted kinds are.
func idOf(node *yaml.Node) resid.ResId {
	group, version := resid.ParseGroupVersion(decode.Text(node, "apiVersion"))
	return resid.ResId{
		Gvk:  resid.Gvk{Group: group, Version: version, Kind: decode.Text(node, "kind")},
		Name: decode.Text(node, "metadata", "name"), Namespace: decode.Text(node, "metadata", "namespace"),
	}
}

// canonical returns an identity in a form that == compares as kustomize does.
func canonical(id resid.ResId) resid.ResId {
	id.Namespace = id.EffectiveNamespace()
	return id
}

// own returns the item's tree for changing.
func (it *item) own() *yaml.Node {
	if !it.copied {
		it.node, it.copied = kyaml.CopyYNode(it.node), true
	}
	return it.node
}

func (it *item) remember() { it.former = append(it.former, it.id) }

func (it *item) original() resid.ResId {
	if len(it.former) > 0 {
		return it.former[0]
	}
	return it.id
}

func (it *item) rename(namespace, name string) {
	it.remember()
	it.id.Namespace, it.id.Name = namespace, name
	if it.wanted {
		it.writeID()
	}
}

func (it *item) writeID() {
	metadata := ensureMap(it.own(), "metadata")
	setText(it.node, "kind", it.id.Kind)
	setText(metadata, "name", it.id.Name)
	if it.id.Namespace == "" {
		remove(metadata, "namespace")
	} else {
		setText(metadata, "namespace", it.id.Namespace)
	}
}

func (it *item) setMetadata(field string, pairs map[string]string) {
	for key, value := range pairs {
		setText(ensureMap(it.own(), "metadata", field), key, value)
	}
}

// ensureMap returns the map beneath some keys, and makes those that are missing.
func ensureMap(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		inner := decode.Field(node, key)
		if inner == nil || inner.Kind != yaml.MappingNode {
			inner = &yaml.Node{Kind: yaml.MappingNode, Tag: kyaml.NodeTagMap}
			set(node, key, inner)
		}
		node = inner
	}
	return node
}

func setText(mapping *yaml.Node, key, text string) { set(mapping, key, textNode(text)) }

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: kyaml.NodeTagString, Value: text}
}

func set(mapping *yaml.Node, key string, value *yaml.Node) {
	if old := decode.Field(mapping, key); old != nil {
		mapping.Content[slices.Index(mapping.Content, old)] = value
	} else {
		mapping.Content = append(mapping.Content, textNode(key), value)
	}
}

func remove(mapping *yaml.Node, key string) {
	if old := decode.Field(mapping, key); old != nil {
		i := slices.Index(mapping.Content, old)
		mapping.Content = slices.Delete(mapping.Content, i-1, i+1)
	}
}
