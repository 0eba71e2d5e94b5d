// Package manifest reads a stream of Kubernetes objects the way Helm's client does, and writes objects so that it
// reads them back unchanged. Its errors never quote the stream, which may hold Secrets.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const sourcePrefix = "# Source: "

// Document is one document of a stream.
type Document struct {
	// Source is the template that Helm's "# Source:" comment names, if there is one.
	Source string
	// Content is an object or a List. It is nil for a document of comments only.
	Content map[string]any
}

// Objects returns a manifest's objects in order, with Lists flattened. Of a repeated key, the last value counts.
func Objects(manifest string) ([]*unstructured.Unstructured, error) {
	documents, err := Documents(manifest)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		objects = append(objects, document.Objects()...)
	}
	return objects, nil
}

// Documents returns the documents of a manifest that hold an object or name their source.
func Documents(manifest string) ([]Document, error) {
	texts, err := split(manifest)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for i, text := range texts {
		document := Document{Source: source(text)}
		if document.Content, err = decode(text); err != nil {
			if document.Source != "" {
				return nil, fmt.Errorf("the document from %s %w", document.Source, err)
			}
			return nil, fmt.Errorf("document %d %w", i+1, err)
		}
		if document.Content != nil || document.Source != "" {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// Objects returns the document's object, or the items of its List. They share their content with the document.
func (d Document) Objects() []*unstructured.Unstructured {
	if d.Content == nil {
		return nil
	}
	items, isList := d.Content["items"]
	if !isList {
		return []*unstructured.Unstructured{{Object: d.Content}}
	}
	var objects []*unstructured.Unstructured
	list, _ := items.([]any)
	for _, item := range list {
		content, _ := item.(map[string]any)
		objects = append(objects, Document{Content: content}.Objects()...)
	}
	return objects
}

func split(manifest string) ([][]byte, error) {
	if strings.HasPrefix(strings.TrimSpace(manifest), "{") {
		if texts, ok := SplitJSON([]byte(manifest)); ok {
			return texts, nil
		}
	}
	var texts [][]byte
	reader := kyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return texts, nil
		}
		if err != nil {
			return nil, fmt.Errorf(
				"document %d ends in a --- that has text after it: put the separator on a line of its own",
				len(texts)+1)
		}
		texts = append(texts, text)
	}
}

// SplitJSON returns the values of a text that is all JSON. The YAML parser can't stand in:
// it lacks some of JSON's escapes, and wants --- between values.
func SplitJSON(text []byte) (values [][]byte, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

func source(text []byte) string {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if name, ok := bytes.CutPrefix(line, []byte(sourcePrefix)); ok {
			return string(name)
		}
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("---")) {
			break
		}
	}
	return ""
}

func decode(text []byte) (map[string]any, error) {
	if !bytes.HasPrefix(text, []byte("{")) || !json.Valid(text) {
		var err error
		if text, err = yaml.YAMLToJSON(text); err != nil {
			return nil, InvalidYAML(err)
		}
	}
	var content map[string]any
	if err := kjson.Unmarshal(text, &content); err != nil {
		return nil, errors.New("is not a Kubernetes object: it must be a map with apiVersion and kind")
	}
	if content == nil {
		return nil, nil
	}
	return content, complete(content)
}

// complete checks that content says what it is, and gives the items of a typed list, such as a SecretList, their kind.
func complete(content map[string]any) error {
	kind, _ := content["kind"].(string)
	if kind == "" {
		return errors.New("has an object with no kind")
	}
	items, ok := content["items"].([]any)
	if !ok && content["items"] != nil {
		return errors.New("has items that are not a list")
	}
	for _, item := range items {
		object, ok := item.(map[string]any)
		if !ok {
			return errors.New("has a list item that is not an object")
		}
		if object["kind"] == nil && object["apiVersion"] == nil {
			object["kind"], object["apiVersion"] = strings.TrimSuffix(kind, "List"), content["apiVersion"]
		}
		if err := complete(object); err != nil {
			return err
		}
	}
	return nil
}
