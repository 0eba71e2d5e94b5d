package diff

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/manifest"
	"github.com/helmrun/helmrun/internal/redact"
)

// PublicOnly is Manifests for manifests that were made from Secrets. Each of public was made without their values.
// A change shows a value, a line of text or a key only if one of public has the same in the same place.
// With no counterpart at all, an object's changes show only their paths.
func PublicOnly(before, after string, public []string, namespace string) ([]Change, error) {
	olds, news, err := parseSides(before, after)
	if err != nil {
		return nil, err
	}
	scopes := manifest.ScopesOf(slices.Concat(olds, news))
	counterparts := map[identity][]any{}
	for _, text := range public {
		objects, err := manifest.Objects(text)
		if err != nil {
			// Decoys can spoil a manifest, which then vouches for nothing.
			continue
		}
		for id, object := range index(objects, namespace, scopes) {
			counterparts[id] = append(counterparts[id], object.Object)
		}
	}
	oldByID, newByID := index(olds, namespace, scopes), index(news, namespace, scopes)
	// Both sides get the same counterparts, so that what is equal stays equal.
	for _, side := range []map[identity]*unstructured.Unstructured{oldByID, newByID} {
		for id, object := range side {
			hideObject(object, counterparts[id])
		}
	}
	return compareIndexed(oldByID, newByID, false), nil
}

func hideObject(object *unstructured.Unstructured, counterparts []any) {
	apiVersion, kind := object.GetAPIVersion(), object.GetKind()
	object.Object = hider{keepPaths: len(counterparts) == 0}.entries(object.Object, counterparts)
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
}

// hider replaces what no counterpart has with a tagged mask, which still differs when the value does.
type hider struct{ keepPaths bool }

func (h hider) value(value any, counterparts []any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		return h.entries(value, counterparts)
	case []any:
		return h.items(value, counterparts)
	}
	if slices.Contains(counterparts, value) {
		return value
	}
	if text, ok := value.(string); ok && multiline(text) {
		return hideLines(text, counterparts)
	}
	return masked(value)
}

func (h hider) entries(entries map[string]any, counterparts []any) map[string]any {
	hidden := make(map[string]any, len(entries))
	for key, value := range entries {
		var others []any
		for _, counterpart := range counterparts {
			otherEntries, _ := counterpart.(map[string]any)
			if other, found := otherEntries[key]; found {
				others = append(others, other)
			}
		}
		if len(others) == 0 && !h.keepPaths {
			key = masked(key)
		}
		hidden[key] = h.value(value, others)
	}
	return hidden
}

// items pairs items by name if they have one. Otherwise any item of a counterpart will do, since items move.
func (h hider) items(items, counterparts []any) []any {
	others := map[string][]any{}
	for _, counterpart := range counterparts {
		otherItems, _ := counterpart.([]any)
		for _, other := range otherItems {
			others[nameOf(other)] = append(others[nameOf(other)], other)
		}
	}
	hidden := make([]any, len(items))
	for i, item := range items {
		name := nameOf(item)
		hidden[i] = h.value(item, others[name])
		if entries, ok := hidden[i].(map[string]any); ok && name != "" && len(others[name]) == 0 {
			// The name stays the item's key in the list.
			delete(entries, masked("name"))
			entries["name"] = masked(name)
			if h.keepPaths {
				entries["name"] = name
			}
		}
	}
	return hidden
}

func nameOf(item any) string {
	entries, _ := item.(map[string]any)
	name, _ := entries["name"].(string)
	return name
}

func hideLines(text string, counterparts []any) string {
	public := map[string]bool{}
	for _, counterpart := range counterparts {
		other, _ := counterpart.(string)
		for line := range strings.SplitSeq(other, "\n") {
			public[line] = true
		}
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" && !public[line] {
			lines[i] = masked(line)
		}
	}
	return strings.Join(lines, "\n")
}

func masked(value any) string { return Tag(redact.Mask, fmt.Sprintf("%T %v", value, value)) }
