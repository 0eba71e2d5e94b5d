package decode

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmrun/helmrun/internal/kube/manifest"
)

// Parsed is a file's YAML or JSON as trees, for a caller that changes objects before Admit sees them.
// The trees have no aliases, merge keys or comments. Its diagnostics have a line but no file.
type Parsed struct {
	// Text is the file as UTF-8.
	Text []byte
	// Documents are the sound ones that are not empty.
	Documents []*yaml.Node
	// Objects are the Kubernetes objects in them, with lists unpacked. Each has a kind and a name.
	Objects []*yaml.Node
	// Others are the lines of documents that are not Kubernetes objects.
	Others []int
	// Faults are in the syntax or in what is meant as an object. OtherFaults are in other documents.
	Faults, OtherFaults []Diagnostic

	// items are the documents with lists unpacked, whether or not they are objects.
	items []*yaml.Node
	// syntaxFaults are the Faults that kept a document out of items.
	syntaxFaults []Diagnostic
}

// Parse reads all that it can: a broken document does not hide those after it.
func Parse(data []byte) *Parsed {
	p := &Parsed{}
	var err error
	if p.Text, err = decode(data); err != nil {
		p.addSyntaxFault(diagnosticOf(err))
		return p
	}
	if values, ok := manifest.SplitJSON(p.Text); ok {
		tokens := newJSONTokens(p.Text)
		for range values {
			p.add(tokens.node())
		}
		return p
	}
	for text := p.Text; text != nil && len(p.Faults) < maxProblems; {
		text = p.addUntilFault(text)
	}
	return p
}

func (p *Parsed) addSyntaxFault(fault Diagnostic) {
	p.Faults, p.syntaxFaults = append(p.Faults, fault), append(p.syntaxFaults, fault)
}

func diagnosticOf(err error) Diagnostic {
	syntax, _ := errors.AsType[*syntaxError](err)
	return Diagnostic{Position{Line: syntax.line}, syntax.message}
}

// addUntilFault returns the text with everything blanked up to the document after a fault, or nil at the end.
func (p *Parsed) addUntilFault(text []byte) []byte {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		err := decoder.Decode(&root)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			p.add(root.Content[0])
			continue
		}
		fault := diagnosticOf(explainSyntax(text, readParserError(err)))
		p.addSyntaxFault(fault)
		lines := bytes.SplitAfter(text, []byte("\n"))
		for i := fault.Line; i < len(lines); i++ {
			if bytes.HasPrefix(lines[i], []byte("---")) {
				return append(bytes.Repeat([]byte("\n"), i), bytes.Join(lines[i:], nil)...)
			}
		}
		return nil
	}
}

func (p *Parsed) add(node *yaml.Node) {
	if node.ShortTag() == nullTag {
		return
	}
	err := checkNode(node)
	var plain *yaml.Node
	if err == nil {
		plain, err = expand(node)
	}
	switch {
	case err == nil:
		p.Documents = append(p.Documents, plain)
		p.unpack(plain)
	case holdsObjects(node):
		p.addSyntaxFault(diagnosticOf(err))
	default:
		p.Others, p.OtherFaults = append(p.Others, node.Line), append(p.OtherFaults, diagnosticOf(err))
	}
}

// unpack adds a document, or the items of one that is a list of objects.
func (p *Parsed) unpack(node *yaml.Node) {
	kind, items := Text(node, "kind"), Field(node, "items")
	switch {
	case node.Kind == yaml.SequenceNode && holdsObjects(node):
		for _, item := range node.Content {
			p.unpack(item)
		}
	case strings.HasSuffix(kind, "List") && items != nil:
		for _, item := range items.Content {
			// An API server leaves out the kind of a typed list's items.
			if kind != "List" && item.Kind == yaml.MappingNode && Field(item, "kind") == nil {
				item.Content = append(item.Content, textNode("apiVersion"), textNode(Text(node, "apiVersion")),
					textNode("kind"), textNode(strings.TrimSuffix(kind, "List")))
			}
			p.unpack(item)
		}
	default:
		p.addItem(node)
	}
}

func (p *Parsed) addItem(node *yaml.Node) {
	p.items = append(p.items, node)
	fault := func(message string) { p.Faults = append(p.Faults, Diagnostic{Position{Line: node.Line}, message}) }
	switch kind := Text(node, "kind"); {
	case !holdsObjects(node):
		p.Others = append(p.Others, node.Line)
	case kind == "":
		fault(noKind)
	case Text(node, "metadata", "name") == "":
		fault("this " + kind + " has no metadata.name. Add one, or check the spelling and the indentation")
	default:
		p.Objects = append(p.Objects, node)
	}
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: textTag, Value: text}
}

// holdsObjects tells what is meant as a Kubernetes object, or a list of them, from other YAML.
// That too may have a kind or metadata.
func holdsObjects(node *yaml.Node) bool {
	if node = resolve(node); node.Kind == yaml.SequenceNode {
		return slices.ContainsFunc(node.Content, func(item *yaml.Node) bool {
			return Text(item, "kind") != "" && holdsObjects(item)
		})
	}
	apiVersion, kind, named := Text(node, "apiVersion"), Text(node, "kind"), Field(node, "metadata", "name") != nil
	return strings.Contains(apiVersion, fluxDomain) ||
		named && (kind != "" || apiVersion != "" || Field(node, "spec") != nil) ||
		kind != "" && (apiVersion == "v1" || strings.HasSuffix(kind, "List") && Field(node, "items") != nil)
}

var templateAction = regexp.MustCompile(
	`\{\{[^}]*(\.(Values|Release|Chart|Capabilities|Files)\b|\b(include|define|template|toYaml) )|` +
		`(?m)^\s*(\{%|\{\{-? *(if|range|with|end)\b)`,
)

// IsTemplate reports whether a file that was found in a folder, rather than named, is a template and no YAML yet.
// A Flux object may well hold templates among its values, so one counts only in a folder named templates.
func (p *Parsed) IsTemplate(file string) bool {
	unfinished := len(p.Faults) > 0 || slices.ContainsFunc(p.Objects, func(object *yaml.Node) bool {
		return strings.Contains(Text(object, "metadata", "name"), "{{")
	})
	if !unfinished {
		return false
	}
	if slices.Contains(strings.Split(filepath.ToSlash(file), "/"), "templates") &&
		bytes.Contains(p.Text, []byte("{{")) {
		return true
	}
	return !bytes.Contains(p.Text, []byte(fluxDomain)) && templateAction.Match(p.Text)
}
