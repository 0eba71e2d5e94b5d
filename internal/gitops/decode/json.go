package decode

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// jsonTokens reads JSON that is known to be valid.
type jsonTokens struct {
	*json.Decoder
	text   []byte
	offset int64
	line   int
}

func newJSONTokens(text []byte) *jsonTokens {
	tokens := &jsonTokens{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	tokens.UseNumber()
	return tokens
}

func (t *jsonTokens) node() *yaml.Node {
	token, _ := t.Token()
	t.line += bytes.Count(t.text[t.offset:t.InputOffset()], []byte("\n"))
	t.offset = t.InputOffset()
	node := &yaml.Node{Kind: yaml.SequenceNode, Line: t.line}
	switch token {
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
	case nil:
		node.Kind, node.Value = yaml.ScalarNode, "null"
		return node
	default:
		node.Kind, node.Value = yaml.ScalarNode, fmt.Sprint(token)
		switch token := token.(type) {
		case string:
			node.Style = yaml.DoubleQuotedStyle
		case json.Number:
			if _, err := token.Float64(); err != nil {
				// YAML would take a number that is too large for text. With the tag, it is refused.
				node.Tag = "!!float"
			}
		}
		return node
	}
	for t.More() {
		node.Content = append(node.Content, t.node())
	}
	_, _ = t.Token()
	return node
}
