package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/charset"
)

// document is a value as kubectl would send it, and a tree that knows its lines.
type document struct {
	value any
	node  *yaml.Node
	// foreign marks other YAML that has no value as JSON.
	foreign bool
}

type syntaxError struct {
	line    int
	message string
}

func (e *syntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.message) }

// parse returns a file's documents, up to the first that has a *syntaxError.
// If lenient, one that is sound YAML and no Kubernetes object has none.
func parse(data []byte, lenient bool) ([]document, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	if values, ok := manifest.SplitJSON(text); ok {
		return parseJSON(text, values)
	}
	return parseYAML(text, lenient)
}

// decode returns a file as UTF-8, or a *syntaxError.
func decode(data []byte) ([]byte, error) {
	text, _ := io.ReadAll(charset.NewReader(bytes.NewReader(data)))
	// YAML lets each document begin with a byte-order mark, as in files that were joined with cat. The parser does not.
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, &syntaxError{number, "this is not UTF-8 text. Save the file as UTF-8"}
		}
	}
	return text, nil
}

// parseYAML reads the text twice. Only version 3 of the library knows lines, and only version 2 reads
// such things as "on" and "no" as kubectl and Helm do.
func parseYAML(text []byte, lenient bool) ([]document, error) {
	nodes, values := yaml.NewDecoder(bytes.NewReader(text)), yamlv2.NewDecoder(bytes.NewReader(text))
	var documents []document
	for {
		var root yaml.Node
		if err := nodes.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, explainSyntax(text, err)
		}
		doc := document{node: root.Content[0]}
		fault := checkNode(doc.node)
		var err error
		switch doc.value, err = nextValue(values); {
		case (fault != nil || err != nil) && lenient && !holdsObjects(doc.node):
			doc.value, doc.foreign = nil, true
		case fault != nil:
			return documents, fault
		case err != nil:
			// These errors quote values.
			return documents, &syntaxError{doc.node.Line, "the document that begins here can't be turned into JSON. " +
				"Look for .inf or .nan, a value that does not fit its !!tag, a << of something other than a map, " +
				"or aliases that repeat without end"}
		}
		documents = append(documents, doc)
	}
}

func nextValue(values *yamlv2.Decoder) (any, error) {
	var value, converted any
	if err := values.Decode(&value); err != nil {
		return nil, err
	}
	data, err := yamlv2.Marshal(value)
	if err != nil {
		return nil, err
	}
	if data, err = kubeyaml.YAMLToJSON(data); err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(data, &converted)
	return converted, err
}

// checkNode refuses what would otherwise lose a value without a word.
// Even a key may be part of a Secret, so none is quoted.
func checkNode(node *yaml.Node) error {
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.ShortTag(), "!!") {
		return &syntaxError{node.Line, "a value begins with !, which YAML takes for a tag. Put the value in quotes"}
	}
	lines := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			key := resolve(child)
			if key.Kind != yaml.ScalarNode || key.ShortTag() == nullTag {
				return &syntaxError{
					child.Line,
					"a key is not text. Put it in quotes, and also any value that begins with {{",
				}
			}
			if first, twice := lines[key.Value]; twice && key.ShortTag() != mergeTag {
				return &syntaxError{
					child.Line,
					fmt.Sprintf("this key is already set on line %d. Remove one, or put --- between two objects",
						first),
				}
			}
			lines[key.Value] = child.Line
		}
		if err := checkNode(child); err != nil {
			return err
		}
	}
	return nil
}

var (
	// The parser's messages are fixed texts, but for the one about an anchor.
	parserError   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced`)

	likeJSON = regexp.MustCompile(`^(//|\s*[{\[][\s{]*("|//))`)
)

func explainSyntax(text []byte, err error) error {
	line := faultyLine(text, err)
	if unknownAnchor.MatchString(err.Error()) {
		return &syntaxError{line, "a value begins with *, but names no anchor. Put the value in quotes"}
	}
	cause := "it can't be parsed"
	if match := parserError.FindStringSubmatch(err.Error()); match != nil {
		cause = match[2]
	}
	lines := strings.Split(string(text), "\n")
	faulty := lines[min(max(line, 1), len(lines))-1]
	fix := "Check the indentation, and put quotes around a value that holds \": \" or begins with a symbol"
	switch {
	case strings.HasPrefix(strings.TrimLeft(faulty, " "), "\t"):
		fix = "Indent with spaces, not tabs"
	case strings.Contains(faulty+lines[max(line, 2)-2], "\u00a0"):
		fix = "Replace the no-break spaces, here or on the line above, with plain ones"
	case strings.HasPrefix(faulty, "```"):
		fix = "Remove the Markdown fence"
	case likeJSON.Match(text):
		fix = "Nor is it JSON: look for a comment, or a missing comma, quote or bracket"
	case strings.Contains(cause, "end of stream"),
		strings.Contains(cause, "document indicator"),
		strings.Contains(cause, "expected ','"):
		fix = "Look here and below for a missing comma, or a quote or bracket that is never closed"
	}
	return &syntaxError{line, fmt.Sprintf("this is not valid YAML: %s. %s", cause, fix)}
}

// faultyLine finds the first line at which the text fails with err. The parser itself often names
// the line where the enclosing block began, or none.
func faultyLine(text []byte, err error) int {
	lines := bytes.SplitAfter(text, []byte("\n"))
	low, high := 1, len(lines)
	if match := parserError.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		named, _ := strconv.Atoi(match[1])
		low = min(named, high)
	}
	for low < high {
		middle := (low + high) / 2
		if firstError(bytes.Join(lines[:middle], nil)).Error() == err.Error() {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// firstError returns io.EOF for a text that is sound.
func firstError(text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		if err := decoder.Decode(new(yaml.Node)); err != nil {
			return err
		}
	}
}
