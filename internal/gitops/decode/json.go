package decode

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

func parseJSON(text []byte, values [][]byte) ([]document, error) {
	tokens := newJSONTokens(text)
	var documents []document
	for _, value := range values {
		doc := document{node: tokens.node()}
		if err := checkNode(doc.node); err != nil {
			return documents, err
		}
		if utiljson.Unmarshal(value, &doc.value) != nil {
			return documents, &syntaxError{
				doc.node.Line,
				"the value that begins here holds a number that is too large. Put it in quotes",
			}
		}
		documents = append(documents, doc)
	}
	return documents, nil
}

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
		if _, isText := token.(string); isText {
			node.Style = yaml.DoubleQuotedStyle
		}
		return node
	}
	for t.More() {
		node.Content = append(node.Content, t.node())
	}
	_, _ = t.Token()
	return node
}
