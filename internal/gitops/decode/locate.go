package decode

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const mergeTag = "!!merge"

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// locate follows a path such as spec.dependsOn[0].name, whose keys may hold dots. It returns the node there and its
// key's line, or nil and the line of the nearest thing above it.
func locate(node *yaml.Node, path string) (*yaml.Node, int) {
	line := node.Line
	for path != "" {
		var next, key *yaml.Node
		switch node = resolve(node); node.Kind {
		case yaml.SequenceNode:
			index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
			if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(node.Content) {
				key, next, path = node.Content[i], node.Content[i], rest
			}
		case yaml.MappingNode:
			if key, next = entry(node, path); key != nil {
				path = path[len(resolve(key).Value):]
			}
		default:
		}
		if next == nil {
			return nil, line
		}
		node, line, path = next, key.Line, strings.TrimPrefix(path, ".")
	}
	return resolve(node), line
}

// entry returns the entry of a map whose key is the longest beginning of path, looking into merged maps too.
func entry(mapping *yaml.Node, path string) (key, value *yaml.Node) {
	var merged []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		name, content := resolve(mapping.Content[i]), mapping.Content[i+1]
		rest, begins := strings.CutPrefix(path, name.Value)
		switch {
		case name.ShortTag() == mergeTag && resolve(content).Kind == yaml.SequenceNode:
			merged = append(merged, resolve(content).Content...)
		case name.ShortTag() == mergeTag:
			merged = append(merged, content)
		case name.Value == "" || !begins || rest != "" && rest[0] != '.' && rest[0] != '[':
		case key == nil || len(name.Value) > len(resolve(key).Value):
			key, value = mapping.Content[i], content
		}
	}
	for i := 0; key == nil && i < len(merged); i++ {
		key, value = entry(resolve(merged[i]), path)
	}
	return key, value
}
