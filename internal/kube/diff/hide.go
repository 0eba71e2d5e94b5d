package diff

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/platform/redact"
)

// PublicOnly is Compare for sides that were made from Secrets. Each of public was made without their values.
// A change shows a value, a line of text or a key only if one of public has the same in the same place.
// With no counterpart at all, a changed object shows only the paths that change, and an added one nothing.
func PublicOnly(before, after Side, public []Side, scope Scope) []Change {
	m := newMatcher(before, after, scope)
	counterparts := map[identity][]any{}
	for _, side := range public {
		for _, object := range side.All() {
			e := m.entryOf(object)
			counterparts[e.id] = append(counterparts[e.id], e.object.Object)
		}
	}
	pairs := m.match(before, after)
	for i, p := range pairs {
		// Both sides get the same counterparts, so that what is equal stays equal.
		others := slices.Concat(counterparts[p.before.id], counterparts[p.after.id])
		pairs[i].hidden = len(others) == 0
		for _, object := range []*unstructured.Unstructured{p.before.object, p.after.object} {
			if object != nil {
				hideObject(object, others)
			}
		}
	}
	return changesOf(pairs)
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
