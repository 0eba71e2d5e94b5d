package sops

import (
	"errors"
	"strings"

	"github.com/getsops/sops/v3"
	"go.yaml.in/yaml/v3"
)

// The library's own YAML store would link its clients for publishing files, and with them some 200 more packages.
// This file only carries YAML into the library's tree and back. All that is SOPS's in that tree is left to the library.

// ReadYAML returns the tree of the first document in text, which must be a map.
func ReadYAML(text []byte) (sops.TreeBranch, error) {
	// Unlike a node, a map refuses a repeated key, and aliases that loop or multiply.
	if err := yaml.Unmarshal(text, new(map[string]any)); err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it is not a map")
	}
	tree, err := toTree(document.Content[0])
	branch, _ := tree.(sops.TreeBranch)
	return branch, err
}

// toTree keeps the order of keys, on which the MAC depends,
// and the comments above and beside a value, which may say whether that is encrypted.
func toTree(node *yaml.Node) (tree any, err error) {
	switch node.Kind {
	case yaml.AliasNode:
		return toTree(node.Alias)
	case yaml.MappingNode:
		branch := sops.TreeBranch{}
		for i := 0; i < len(node.Content) && err == nil; i += 2 {
			key, value := node.Content[i], node.Content[i+1]
			for _, comment := range commentsOf(key, value) {
				branch = append(branch, sops.TreeItem{Key: comment})
			}
			tree, err = toTree(value)
			branch = append(branch, sops.TreeItem{Key: key.Value, Value: tree})
		}
		return branch, err
	case yaml.SequenceNode:
		list := []any{}
		for i := 0; i < len(node.Content) && err == nil; i++ {
			tree, err = toTree(node.Content[i])
			list = append(append(list, commentsOf(node.Content[i])...), tree)
		}
		return list, err
	}
	err = node.Decode(&tree)
	return tree, err
}

func commentsOf(nodes ...*yaml.Node) (comments []any) {
	for _, node := range nodes {
		for line := range strings.Lines(node.HeadComment + "\n" + node.LineComment) {
			if text, isComment := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "#"); isComment {
				comments = append(comments, sops.Comment{Value: text})
			}
		}
	}
	return comments
}

// WriteYAML returns a tree as YAML, without its comments.
func WriteYAML(branch sops.TreeBranch) ([]byte, error) {
	node, err := toNode(branch)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(node)
}

func toNode(tree any) (*yaml.Node, error) {
	node := &yaml.Node{}
	var children []any
	switch tree := tree.(type) {
	case sops.TreeBranch:
		node.Kind = yaml.MappingNode
		for _, item := range tree {
			if _, isComment := item.Key.(sops.Comment); !isComment {
				children = append(children, item.Key, item.Value)
			}
		}
	case []any:
		node.Kind, children = yaml.SequenceNode, tree
	case string:
		if strings.Contains(tree, "\n") {
			// The encoder would write a block, and gets that wrong if it begins with white space.
			return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: tree}, nil
		}
		return node, node.Encode(tree)
	default:
		return node, node.Encode(tree)
	}
	for _, child := range children {
		if _, isComment := child.(sops.Comment); isComment {
			continue
		}
		converted, err := toNode(child)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, converted)
	}
	return node, nil
}
