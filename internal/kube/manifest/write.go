package manifest

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Append writes the document to out, after a separator and its "# Source:" comment.
func (d Document) Append(out *bytes.Buffer) error {
	out.WriteString("---\n")
	if d.Source != "" {
		out.WriteString(sourcePrefix + d.Source + "\n")
	}
	if d.Content == nil {
		return nil
	}
	text, err := Marshal(d.Content)
	out.Write(text)
	return err
}

// Marshal writes decoded JSON as YAML that means the same under YAML 1.1 and 1.2, with keys in byte order.
func Marshal(value any) ([]byte, error) {
	root, err := node(value)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(root); err != nil {
		return nil, fmt.Errorf("writing YAML: %w", err)
	}
	if err := encoder.Close(); err != nil {
		return nil, fmt.Errorf("writing YAML: %w", err)
	}
	return out.Bytes(), nil
}

func node(value any) (*yaml.Node, error) {
	switch value := value.(type) {
	case nil:
		return plain("null"), nil
	case bool:
		return plain(strconv.FormatBool(value)), nil
	case int64:
		return plain(strconv.FormatInt(value, 10)), nil
	case float64:
		return plain(strconv.FormatFloat(value, 'g', -1, 64)), nil
	case string:
		return text(value), nil
	case []any:
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range value {
			child, err := node(item)
			if err != nil {
				return nil, err
			}
			list.Content = append(list.Content, child)
		}
		return list, nil
	case map[string]any:
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			child, err := node(value[key])
			if err != nil {
				return nil, err
			}
			name := text(key)
			if strings.HasPrefix(key, "---") {
				name.Style = yaml.DoubleQuotedStyle
			}
			mapping.Content = append(mapping.Content, name, child)
		}
		return mapping, nil
	}
	return nil, fmt.Errorf("writing YAML: %T is not a JSON type", value)
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func text(value string) *yaml.Node {
	// With this tag, the encoder quotes what YAML 1.2 would take for another type.
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if NeedsQuotes(value) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// NeedsQuotes reports whether a YAML encoder, left to choose a style, may write s so that it is read back differently:
// a word that is special in YAML 1.1 only, or text whose edges or control characters don't survive in a block.
func NeedsQuotes(s string) bool {
	switch s {
	case "y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF", "<<", "=":
		return true
	}
	if strings.Contains(s, "\n") && (strings.ContainsAny(s[:1], " \t\n") || strings.HasSuffix(s, "\n\n")) {
		return true
	}
	return strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}
