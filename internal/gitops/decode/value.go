package decode

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag = "!!null"
	textTag = "!!str"

	// maxAliased is the most nodes that a document's aliases may stand for.
	maxAliased = 200_000
	maxDepth   = 1000

	quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle
)

// expand returns a tree that says the same without aliases, merge keys or comments, and with text for keys.
func expand(root *yaml.Node) (*yaml.Node, error) {
	e := expander{left: maxAliased}
	plain := e.node(root, 0, false)
	return plain, e.err
}

type expander struct {
	left int
	err  error
}

func (e *expander) node(node *yaml.Node, depth int, aliased bool) *yaml.Node {
	if aliased {
		e.left--
	}
	if e.err == nil && (e.left < 0 || depth > maxDepth) {
		e.err = &syntaxError{node.Line, "aliases repeat this without end, or nearly. Write the values out"}
	}
	if e.err != nil {
		return &yaml.Node{}
	}
	if node.Kind == yaml.AliasNode {
		return e.node(node.Alias, depth+1, true)
	}
	plain := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.ShortTag(), Value: node.Value, Line: node.Line}
	if len(node.Content) > 0 {
		plain.Content = make([]*yaml.Node, len(node.Content))
	}
	for i, child := range node.Content {
		plain.Content[i] = e.node(child, depth+1, aliased)
	}
	if plain.Kind == yaml.MappingNode && e.err == nil {
		e.merge(plain)
	}
	return plain
}

// merge replaces a map's << by the entries that it names and the map lacks.
func (e *expander) merge(mapping *yaml.Node) {
	var merged []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Tag != mergeTag {
			key.Tag = textTag
			continue
		}
		if value.Kind == yaml.SequenceNode {
			merged = append(merged, value.Content...)
		} else {
			merged = append(merged, value)
		}
		mapping.Content, i = slices.Delete(mapping.Content, i, i+2), i-2
	}
	if len(merged) == 0 {
		return
	}
	has := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		has[mapping.Content[i].Value] = true
	}
	for _, other := range merged {
		if other.Kind != yaml.MappingNode {
			e.err = &syntaxError{mapping.Line, "a << here names something other than a map. Point it at a map's anchor"}
			return
		}
		for pair := range slices.Chunk(other.Content, 2) {
			if !has[pair[0].Value] {
				has[pair[0].Value], mapping.Content = true, append(mapping.Content, pair...)
			}
		}
	}
}

// Dialect is a way to read unquoted words.
type Dialect int

const (
	// Kustomize reads yes, no, on and off as text, and gives a date a time.
	Kustomize Dialect = iota
	// Kubectl reads them as true and false, and leaves a date as it is.
	Kubectl
)

var (
	kubectlTrue  = []string{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON"}
	kubectlFalse = []string{"n", "N", "no", "No", "NO", "off", "Off", "OFF"}

	errNotJSON = errors.New(
		"the document that begins here can't be turned into JSON. " +
			"Look for .inf, .nan, a number that is too large, or a value that does not fit its !!tag",
	)
)

// Value returns what a tree of Parse says, in the types of unstructured objects. Its error quotes nothing.
func (d Dialect) Value(node *yaml.Node) (value any, err error) {
	switch node.Kind {
	case yaml.MappingNode:
		fields := make(map[string]any, len(node.Content)/2)
		for i := 0; i+1 < len(node.Content) && err == nil; i += 2 {
			fields[d.key(node.Content[i])], err = d.Value(node.Content[i+1])
		}
		return fields, err
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = d.Value(node.Content[i])
		}
		return items, err
	default:
		return d.scalar(node)
	}
}

// key returns a map's key. Kubectl reads an unquoted one as it does a value, so that on becomes true, and 0x10 is 16.
func (d Dialect) key(node *yaml.Node) string {
	if d != Kubectl || node.Style != 0 {
		return node.Value
	}
	value, err := d.scalar(&yaml.Node{Kind: yaml.ScalarNode, Value: node.Value})
	if err != nil {
		return node.Value
	}
	return fmt.Sprint(value)
}

func (d Dialect) truth(node *yaml.Node) (truth, ok bool) {
	if d != Kubectl || node.Style != 0 {
		return false, false
	}
	truth = slices.Contains(kubectlTrue, node.Value)
	return truth, truth || slices.Contains(kubectlFalse, node.Value)
}

func (d Dialect) scalar(node *yaml.Node) (any, error) {
	if truth, ok := d.truth(node); ok {
		return truth, nil
	}
	// A patch's value takes on the quotes of the one that it replaces, whatever its tag.
	if node.Style&quoted != 0 && node.Style&yaml.TaggedStyle == 0 || node.ShortTag() == textTag {
		return node.Value, nil
	}
	var value any
	if node.Decode(&value) != nil {
		return nil, errNotJSON
	}
	switch v := value.(type) {
	case int:
		return int64(v), nil
	case uint64:
		return float64(v), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, errNotJSON
		}
		if v == math.Trunc(v) && math.Abs(v) < math.MaxInt64 {
			return int64(v), nil
		}
	case time.Time:
		if d == Kubectl {
			return node.Value, nil
		}
		return v.Format(time.RFC3339Nano), nil
	}
	return value, nil
}
