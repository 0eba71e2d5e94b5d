package decode

import (
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// document adds the objects of a document, or says why not.
func (l *loader) document(file string, doc document) {
	at := func(path string) Position {
		_, line := locate(doc.node, path)
		return Position{file, line}
	}
	content, _ := doc.value.(map[string]any)
	head := unstructured.Unstructured{Object: content}
	switch items, isArray := doc.value.([]any); {
	case doc.value == nil && !doc.foreign:
	case isArray && slices.ContainsFunc(items, hasKind):
		l.items(file, doc, "", items)
	case head.GetKind() == "" && !holdsObjects(doc.node):
		l.note(at(""), "skipped a document that is not a Kubernetes object")
	case head.GetKind() == "":
		l.problem(at(""), noKind)
	case head.IsList() && head.GetName() == "":
		items, _ = content["items"].([]any)
		inherit(items, head)
		l.items(file, doc, "items", items)
	default:
		if k, ok := l.recognise(&head, at); ok {
			l.add(&candidate{kind: k, places: Locations{{File: file, Node: doc.node}}, content: content})
		}
	}
}

func hasKind(value any) bool {
	content, _ := value.(map[string]any)
	return content["kind"] != nil
}

// inherit names the kind of a typed list's items, which an API server leaves out.
func inherit(items []any, list unstructured.Unstructured) {
	for _, item := range items {
		if content, ok := item.(map[string]any); ok && !hasKind(item) && list.GetKind() != "List" {
			content["apiVersion"], content["kind"] = list.GetAPIVersion(), strings.TrimSuffix(list.GetKind(), "List")
		}
	}
}

func (l *loader) items(file string, list document, path string, items []any) {
	for i, item := range items {
		node, _ := locate(list.node, fmt.Sprintf("%s[%d]", path, i))
		if node == nil {
			node = list.node
		}
		l.document(file, document{value: item, node: node})
	}
}

// recognise returns the kind of an object to add, or says why there is none.
func (l *loader) recognise(head *unstructured.Unstructured, at func(path string) Position) (kind, bool) {
	object := strings.TrimSpace(head.GetKind() + " " + head.GetName())
	switch k, wrong := identify(head, kinds); {
	case wrong != nil:
		l.problem(at(wrong.field), "%s", wrong.message)
	case k != nil && head.Object["sops"] == nil:
		return *k, true
	case k != nil && k.Group == "":
		l.note(at(""), "skipped %s, which is encrypted with SOPS. The cluster's is used in its place", object)
	case k != nil:
		l.problem(at("sops"), "%s is encrypted with SOPS. Decrypt it first", object)
	case head.GetKind() == sourcev1.ExternalArtifactKind:
		l.note(at(""), "skipped %s: only the cluster's has an artifact", object)
	case strings.HasPrefix(head.GetAPIVersion(), "kustomize.config.k8s.io/"):
		l.note(at(""), "skipped %s: its changes are not made. For those, read the output of kubectl kustomize", object)
	default:
		l.note(at(""), "skipped %s: it is not a HelmRelease, a source, a ConfigMap or a Secret", object)
	}
	return kind{}, false
}

func (l *loader) add(c *candidate) {
	object, err := c.admit(l.Namespace)
	if err != nil {
		l.broken = fmt.Errorf("loading the schema of %s: %w", c.Kind, err)
	}
	if l.problems = append(l.problems, c.problems...); object == nil {
		return
	}
	id, at := identity{c.Kind, client.ObjectKeyFromObject(object)}, c.places[0].Position()
	if first, twice := l.set.objects[id]; twice {
		l.problem(at, "%s %s is already defined at %s. Remove or rename one of the two",
			id.kind, id.ObjectKey, first.at)
		return
	}
	l.set.objects[id] = located{object, at}
	if hr, ok := object.(*helmv2.HelmRelease); ok {
		l.set.Releases = append(l.set.Releases, hr)
	}
}
