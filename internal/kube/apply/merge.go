package apply

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// merger is a three-way merge: it sets what the manifest has, removes what only earlier manifests had,
// and leaves what others have added.
//
// Kubernetes' strategic merge patch is meant to do this, but takes a list's key to be unique. So it confuses
// 53/TCP with 53/UDP, and two variables of one name with each other.
type merger struct {
	// onlyRemove sets no value, and leaves a dropped field that someone has since given another value.
	onlyRemove bool
}

// versions are the values that one field has.
type versions struct {
	schema fieldSchema
	// previous has a value for each earlier manifest that has the field. A null counts as no value.
	previous   []any
	want, live any
}

// object returns live as it should be. The result shares parts with the arguments.
func (m merger) object(o Object, live *unstructured.Unstructured) *unstructured.Unstructured {
	root := versions{schema: schemaOf(o.Want), want: o.Want.Object, live: live.Object}
	for _, previous := range o.Previous {
		root.previous = append(root.previous, previous.Object)
	}
	return &unstructured.Unstructured{Object: m.mergeMap(root)}
}

func (m merger) merge(v versions) any {
	switch v.want.(type) {
	case map[string]any:
		if _, isMap := v.live.(map[string]any); isMap || !m.onlyRemove {
			return m.mergeMap(v)
		}
	case []any:
		if v.schema.mergesItems {
			return m.mergeList(v)
		}
	}
	if m.onlyRemove {
		return v.live
	}
	return v.want
}

func (m merger) mergeMap(v versions) map[string]any {
	want, _ := v.want.(map[string]any)
	live, _ := v.live.(map[string]any)
	merged := map[string]any{}
	maps.Copy(merged, live)
	for key, value := range want {
		switch field := v.field(key); {
		case value == nil:
		case live[key] != nil || !m.onlyRemove:
			merged[key] = m.merge(field)
		case field.schema.goType == nil && isHollow(value) && len(field.previous) > 0:
			// Server-side apply removes a list or a map with its last item. In a custom resource, that is not the same.
			merged[key] = value
		}
	}
	for key := range live {
		if want[key] != nil {
			continue
		}
		if rest, stays := m.remainder(v.field(key)); stays {
			merged[key] = rest
		} else {
			delete(merged, key)
		}
	}
	if v.schema.isUnion && !m.onlyRemove && !reflect.DeepEqual(merged, live) {
		maps.DeleteFunc(merged, func(key string, _ any) bool { return want[key] == nil })
	}
	return merged
}

// remainder returns what stays of a live field that the manifest lacks, or has as null.
func (m merger) remainder(v versions) (rest any, stays bool) {
	switch {
	case len(v.previous) == 0:
		return v.live, true
	case v.schema.is(reflect.Map):
		entries := m.mergeMap(v)
		return entries, len(entries) > 0
	case v.schema.mergesItems:
		items := m.mergeList(v)
		return items, len(items) > 0
	}
	return v.live, !m.removes(v.previous, v.live)
}

// removes says whether a live value goes, now that the manifest no longer has any of the previous ones.
func (m merger) removes(previous []any, live any) bool {
	return slices.ContainsFunc(previous, func(value any) bool { return !m.onlyRemove || covers(live, value) })
}

func (v versions) field(key string) versions {
	want, _ := v.want.(map[string]any)
	live, _ := v.live.(map[string]any)
	field := versions{schema: v.schema.field(key), want: want[key], live: live[key]}
	for _, previous := range v.previous {
		fields, _ := previous.(map[string]any)
		if value := fields[key]; value != nil {
			field.previous = append(field.previous, value)
		}
	}
	return field
}

// mergeList returns the manifest's items in its order. Another's item stays behind the one that it follows.
func (m merger) mergeList(v versions) []any {
	want, _ := v.want.([]any)
	live, _ := v.live.([]any)
	previous := map[string][]any{}
	for _, list := range v.previous {
		items, _ := list.([]any)
		for _, item := range items {
			previous[v.keyOf(item)] = append(previous[v.keyOf(item)], item)
		}
	}
	// Items that share a key are matched in order.
	unmatched := map[string][]int{}
	for i, item := range want {
		unmatched[v.keyOf(item)] = append(unmatched[v.keyOf(item)], i)
	}
	partners := make([]any, len(want))
	followers := map[int][]any{}
	last := -1
	for _, item := range live {
		key := v.keyOf(item)
		switch waiting, wanted := unmatched[key]; {
		case len(waiting) > 0:
			last, unmatched[key] = waiting[0], waiting[1:]
			partners[last] = item
		case !wanted && !m.removes(previous[key], item):
			followers[last] = append(followers[last], item)
		}
	}
	merged := append([]any{}, followers[-1]...)
	for i, item := range want {
		if partners[i] != nil || !m.onlyRemove {
			merged = append(merged, m.merge(versions{v.schema.item(), previous[v.keyOf(item)], item, partners[i]}))
		}
		merged = append(merged, followers[i]...)
	}
	return merged
}

func (v versions) keyOf(item any) string {
	fields, isMap := item.(map[string]any)
	if !isMap {
		return fmt.Sprint(item)
	}
	// Only a port has a protocol, and that is part of its key.
	protocol, _ := fields["protocol"].(string)
	return fmt.Sprint(fields[v.schema.mergeKey], "/", cmp.Or(protocol, "TCP"))
}

// isHollow says whether a value is an empty list, or a map that has nothing but hollow values.
func isHollow(value any) bool {
	if fields, isMap := value.(map[string]any); isMap {
		return !slices.ContainsFunc(slices.Collect(maps.Values(fields)), func(child any) bool {
			return !isHollow(child)
		})
	}
	items, isList := value.([]any)
	return isList && len(items) == 0
}

// covers says whether live has all that want states. Its maps may have more, such as defaults.
func covers(live, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range want {
			if !covers(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(items, want, covers)
	}
	// The API server leaves out a false, a zero and an empty string.
	return live == want || live == nil && reflect.ValueOf(want).IsZero()
}
