package diff

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// sealed wraps a Secret's value before anything is compared. No encoder can reach inside it.
type sealed struct{ value any }

func seal(value any) any {
	if value == nil {
		return nil
	}
	return sealed{value}
}

// withSealedValues returns an object's content, with the values sealed if it is a Secret.
func withSealedValues(object *unstructured.Unstructured) map[string]any {
	if object.GetKind() != "Secret" {
		return object.Object
	}
	object = object.DeepCopy()
	for _, field := range []string{"data", "stringData"} {
		entries, ok := object.Object[field].(map[string]any)
		if !ok {
			object.Object[field] = seal(object.Object[field])
		}
		for key, value := range entries {
			entries[key] = seal(value)
		}
	}
	metadata, _ := object.Object["metadata"].(map[string]any)
	if annotations, ok := metadata["annotations"].(map[string]any); ok && annotations[lastApplied] != nil {
		annotations[lastApplied] = seal(annotations[lastApplied])
	}
	return object.Object
}

func holdsSealed(value any) bool {
	if entries, ok := value.(map[string]any); ok {
		return slices.ContainsFunc(slices.Collect(maps.Values(entries)), holdsSealed)
	}
	_, ok := value.(sealed)
	return ok
}

// compareObjects changes neither object.
func compareObjects(before, after *unstructured.Unstructured) []Field {
	var c comparison
	c.maps("", withSealedValues(before), withSealedValues(after))
	for i, field := range c.fields {
		c.fields[i] = field.untagged()
	}
	return c.fields
}

type comparison struct{ fields []Field }

func (c *comparison) values(path string, before, after any) {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	switch {
	// A map that comes or goes is shown by its entries, unless it has none: emptyDir: {} means something.
	case wasMap && isMap, before == nil && len(newMap) > 0, after == nil && len(oldMap) > 0:
		count := len(c.fields)
		c.maps(path, oldMap, newMap)
		if len(c.fields) == count && wasMap != isMap {
			c.record(path, before, after)
		}
	case wasList && isList:
		c.lists(path, oldList, newList)
	case !reflect.DeepEqual(before, after):
		c.record(path, before, after)
	}
}

func (c *comparison) record(path string, before, after any) {
	field := Field{Path: path, Action: Changed}
	if before == nil {
		field.Action = Added
	} else if after == nil {
		field.Action = Removed
	}
	oldText, wasText := before.(string)
	newText, isText := after.(string)
	switch {
	case holdsSealed(before) || holdsSealed(after):
		field.Hidden = true
	case (wasText || before == nil) && (isText || after == nil) && (multiline(oldText) || multiline(newText)):
		field.Lines = compareLines(oldText, newText)
	default:
		field.Before, field.After = before, after
	}
	c.fields = append(c.fields, field)
}

func multiline(text string) bool { return strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }

var (
	simpleKey  = regexp.MustCompile(`^[\w$-]+$`)
	simpleName = regexp.MustCompile(`^[A-Za-z_][\w./-]*$`)
)

func (c *comparison) maps(path string, before, after map[string]any) {
	byShownKey := map[string][]string{}
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
		if shown := Untag(key); !slices.Contains(byShownKey[shown], key) {
			byShownKey[shown] = append(byShownKey[shown], key)
		}
	}
	for _, shown := range slices.Sorted(maps.Keys(byShownKey)) {
		step := shown
		if !simpleKey.MatchString(shown) {
			step = "[" + strconv.Quote(shown) + "]"
		} else if path != "" {
			step = "." + shown
		}
		start := len(c.fields)
		for _, key := range byShownKey[shown] {
			c.values(path+step, before[key], after[key])
		}
		if len(byShownKey[shown]) > 1 {
			// Masked keys differ only by their tags, which are others in each process.
			slices.SortFunc(c.fields[start:], func(a, b Field) int {
				return strings.Compare(encode(a.untagged()), encode(b.untagged()))
			})
		}
	}
}

func (c *comparison) lists(path string, before, after []any) {
	oldNames, oldItems := byName(before)
	newNames, newItems := byName(after)
	if oldItems == nil || newItems == nil {
		c.sequences(path, before, after)
		return
	}
	at := func(name string) string {
		if !simpleName.MatchString(name) {
			name = strconv.Quote(name)
		}
		return path + "[" + name + "]"
	}
	var oldOrder, newOrder []any
	for _, name := range oldNames {
		if newItems[name] == nil {
			c.record(at(name), oldItems[name], nil)
		} else {
			oldOrder = append(oldOrder, name)
		}
	}
	for _, name := range newNames {
		if oldItems[name] == nil {
			c.record(at(name), nil, newItems[name])
		} else {
			newOrder = append(newOrder, name)
			c.values(at(name), oldItems[name], newItems[name])
		}
	}
	// Order matters for init containers and variables, and a new one restarts pods.
	if !slices.Equal(oldOrder, newOrder) {
		c.fields = append(c.fields, Field{
			Path:      path,
			Action:    Changed,
			Before:    oldOrder,
			After:     newOrder,
			Reordered: true,
		})
	}
}

// byName returns nothing unless each item has a name of its own.
func byName(list []any) (names []string, items map[string]any) {
	items = make(map[string]any, len(list))
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || items[name] != nil {
			return nil, nil
		}
		names, items[name] = append(names, name), item
	}
	return names, items
}

// sequences aligns equal items, so that one inserted argument is one change, and pairs the others by position.
func (c *comparison) sequences(path string, before, after []any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	at := func(i int) string { return path + "[" + strconv.Itoa(i) + "]" }
	encodeAll := func(list []any) []string {
		texts := make([]string, len(list))
		for i, item := range list {
			texts[i] = encode(item)
		}
		return texts
	}
	for _, h := range hunks(encodeAll(before), encodeAll(after)) {
		paired := min(h.removed, h.added)
		for i := range paired {
			c.values(at(h.newStart+i), before[h.oldStart+i], after[h.newStart+i])
		}
		for i := h.oldStart + paired; i < h.oldStart+h.removed; i++ {
			c.record(at(i), before[i], nil)
			c.fields[len(c.fields)-1].Action = Removed // even if the item is null
		}
		for i := h.newStart + paired; i < h.newStart+h.added; i++ {
			c.record(at(i), nil, after[i])
		}
	}
}

func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	return strings.TrimSuffix(out.String(), "\n")
}
