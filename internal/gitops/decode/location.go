package decode

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Location is a document, or a part of one, in a file.
type Location struct {
	File string
	Node *yaml.Node
	// Offset is added to the node's lines, for YAML that is text within other YAML.
	Offset int
}

// Position returns where the place begins.
func (l Location) Position() Position { return Position{l.File, l.Node.Line + l.Offset} }

// Locations are where an object was written: its own document first, then its patches in order.
type Locations []Location

// Locate returns the node that gave a path such as spec.dependsOn[0].name its value, and its position.
// If none did, it returns nil and the position of the nearest thing above it.
func (locations Locations) Locate(path string) (*yaml.Node, Position) {
	found, line := locate(locations[0].Node, path)
	at := Position{locations[0].File, line + locations[0].Offset}
	for _, patch := range locations[1:] {
		// A patch replaces a scalar, but only adds to a map.
		if node, line := locate(patch.Node, path); node != nil && (found == nil || node.Kind != yaml.MappingNode) {
			found, at = node, Position{patch.File, line + patch.Offset}
		}
	}
	return found, at
}

// At is Locate for the position alone.
func (locations Locations) At(path string) Position {
	_, at := locations.Locate(path)
	return at
}

// Search returns where text first appears in a key or value, or else where the object begins.
func (locations Locations) Search(text string) Position {
	for _, place := range locations {
		if line := search(place.Node, text); line > 0 {
			return Position{place.File, line + place.Offset}
		}
	}
	return locations[0].Position()
}

func search(node *yaml.Node, text string) int {
	if before, _, found := strings.Cut(node.Value, text); found {
		if node.Style == yaml.LiteralStyle {
			return node.Line + 1 + strings.Count(before, "\n")
		}
		return node.Line
	}
	for _, child := range node.Content {
		if line := search(child, text); line > 0 {
			return line
		}
	}
	return 0
}

// Field returns the node beneath some keys of a map, or nil.
func Field(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		if node = resolve(node); node.Kind != yaml.MappingNode {
			return nil
		}
		name, value := entry(node, key)
		if name == nil || resolve(name).Value != key {
			return nil
		}
		node = resolve(value)
	}
	return node
}

// Text returns the scalar beneath some keys of a map, or "".
func Text(node *yaml.Node, keys ...string) string {
	if node = Field(node, keys...); node == nil || node.ShortTag() == nullTag {
		return ""
	}
	return node.Value
}
