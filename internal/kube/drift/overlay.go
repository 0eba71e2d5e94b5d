package drift

import (
	"maps"
	"reflect"
	"slices"
)

// overlay lays what a manifest states over a live object. What others have added to maps and keyed lists stays.
type overlay struct {
	// clashes lead, by maps' keys alone, to the fields that the server has found invalid. An addition may have taken
	// the place of ours and be unable to stand beside it, as valueFrom for value. So where something is restored
	// right beside such a field, others' additions go.
	clashes [][]string
}

// below returns the overlay for a map's entry.
func (o overlay) below(key string) overlay {
	var inner overlay
	for _, clash := range o.clashes {
		if len(clash) > 0 && clash[0] == key {
			inner.clashes = append(inner.clashes, clash[1:])
		}
	}
	return inner
}

func (o overlay) evicts() bool {
	return slices.ContainsFunc(o.clashes, func(clash []string) bool { return len(clash) <= 1 })
}

// lay returns live with want laid over it. The result shares parts with both.
func (o overlay) lay(want, live any, held claims) any {
	wantMap, wantsMap := want.(map[string]any)
	liveMap, isMap := live.(map[string]any)
	if wantsMap && isMap && !held.whole() {
		return o.layMap(wantMap, liveMap, held)
	}
	wantList, wantsList := want.([]any)
	liveList, isList := live.([]any)
	if wantsList && isList {
		if keys, merged := held.listKeys(); merged {
			return o.layList(wantList, liveList, keys, held)
		}
		if _, named := namesOf(liveList); named && len(held) == 0 {
			return o.layList(wantList, liveList, []string{"name"}, held)
		}
	}
	// In one piece that nobody else has written, whatever is more than the manifest's is the server's.
	if !held.foreign() && covers(live, want) {
		return live
	}
	return want
}

func (o overlay) layMap(want, live map[string]any, held claims) map[string]any {
	laid, restored := maps.Clone(live), false
	for key, value := range want {
		if laid[key] = o.below(key).lay(value, live[key], held.entry(key)); laid[key] == nil {
			delete(laid, key)
		}
		restored = restored || (live[key] == nil || scalar(value)) && !reflect.DeepEqual(laid[key], live[key])
	}
	if o.evicts() && restored {
		maps.DeleteFunc(laid, func(key string, _ any) bool { return want[key] == nil && !held.entry(key).ours() })
	}
	return laid
}

func (o overlay) layList(want, live []any, keys []string, held claims) []any {
	partners := partner(want, live, keys, held)
	// slots is where the wanted items go. Order matters to init containers and variables, so theirs is restored.
	slots := slices.DeleteFunc(slices.Clone(partners), func(j int) bool { return j < 0 })
	if _, named := namesOf(want); named && slices.Equal(keys, []string{"name"}) {
		slices.Sort(slots)
	}
	// groups holds what takes the place of each live item: any missing ones that come before it, then itself.
	groups, missing, restored := map[int][]any{}, []any{}, false
	for i, item := range want {
		if j := partners[i]; j >= 0 {
			groups[slots[0]] = append(missing, o.lay(withProtocol(item, keys), live[j], held.item(live[j])))
			slots, missing = slots[1:], nil
		} else if !slices.ContainsFunc(want[i+1:], func(later any) bool { return sameItem(item, later, keys) }) {
			missing, restored = append(missing, item), true
		}
	}
	laid := []any{}
	for j, item := range live {
		if group, wanted := groups[j]; wanted {
			laid = append(laid, group...)
		} else if !o.evicts() || !restored || !held.item(item).foreign() {
			laid = append(laid, item)
		}
	}
	return append(laid, missing...)
}

// partner returns, for each wanted item, its index in live or -1. Of items with one key, the last counts.
func partner(want, live []any, keys []string, held claims) []int {
	partners := slices.Repeat([]int{-1}, len(want))
	for _, alike := range []func(want, live any) bool{
		func(want, live any) bool { return sameItem(want, live, keys) },
		// A port or a mount is still the same one after someone has edited its key.
		func(want, live any) bool {
			return nameOf(want) != "" && nameOf(want) == nameOf(live) && held.item(live).foreign()
		},
	} {
		for i := range slices.Backward(want) {
			for j := range slices.Backward(live) {
				if partners[i] < 0 && alike(want[i], live[j]) && !slices.Contains(partners, j) {
					partners[i] = j
				}
			}
		}
	}
	return partners
}

// sameItem says whether two items of a list have the same keys. One that want leaves out is the server's to choose.
func sameItem(want, live any, keys []string) bool {
	if len(keys) == 0 {
		return reflect.DeepEqual(want, live)
	}
	want, live = withProtocol(want, keys), withProtocol(live, keys)
	for _, key := range keys {
		if wanted := (step{name: key}).in(want); wanted != nil && !covers(step{name: key}.in(live), wanted) {
			return false
		}
	}
	return true
}

// withProtocol spells out a port's default protocol where that is a key: one number may be there for both TCP and UDP.
func withProtocol(item any, keys []string) any {
	port, ok := item.(map[string]any)
	if !ok || !slices.Contains(keys, "protocol") || !empty(port["protocol"]) {
		return item
	}
	port = maps.Clone(port)
	port["protocol"] = "TCP"
	return port
}

// covers says whether live has all that want states. Its maps may have more.
func covers(live, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := live.(map[string]any)
		for key, value := range want {
			ok = ok && covers(fields[key], value)
		}
		return ok
	case []any:
		items, ok := live.([]any)
		return (ok || live == nil) && slices.EqualFunc(items, want, covers)
	}
	return live == want
}

func scalar(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return false
	}
	return true
}

// empty says whether a value is nothing, zero, or without parts.
func empty(value any) bool {
	if value == nil {
		return true
	}
	if scalar(value) {
		return reflect.ValueOf(value).IsZero()
	}
	return reflect.ValueOf(value).Len() == 0
}
