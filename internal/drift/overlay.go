package drift

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// overlay lays what a manifest states over a live object. What others have added to maps and keyed lists stays.
type overlay struct {
	// evict removes others' additions from each map or list that has something restored. That is for an addition
	// which took the place of ours and can't stand beside it: valueFrom for value, a port with a new number.
	evict bool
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
		inner := o
		inner.evict = o.evict && key != "metadata"
		if laid[key] = inner.lay(value, live[key], held.entry(key)); laid[key] == nil {
			delete(laid, key)
		}
		restored = restored || (live[key] == nil || scalar(value)) && !reflect.DeepEqual(laid[key], live[key])
	}
	if o.evict && restored {
		maps.DeleteFunc(laid, func(key string, _ any) bool { return want[key] == nil && !held.entry(key).ours() })
	}
	return laid
}

func (o overlay) layList(want, live []any, keys []string, held claims) []any {
	// partners holds, for each wanted item, its index in live or -1. Of items with one key, the last counts.
	partners := make([]int, len(want))
	for i := range slices.Backward(want) {
		partners[i] = -1
		for j := range slices.Backward(live) {
			if sameItem(want[i], live[j], keys) && !slices.Contains(partners[i+1:], j) {
				partners[i] = j
				break
			}
		}
	}
	// slots is where the wanted items go. Order matters to init containers and variables, so theirs is restored.
	slots := slices.DeleteFunc(slices.Clone(partners), func(j int) bool { return j < 0 })
	if _, named := namesOf(want); named && slices.Equal(keys, []string{"name"}) {
		slices.Sort(slots)
	}
	// groups holds what takes the place of each live item: any missing ones that come before it, then itself.
	groups, missing, restored := map[int][]any{}, []any{}, false
	for i, item := range want {
		if j := partners[i]; j >= 0 {
			groups[slots[0]] = append(missing, o.lay(item, live[j], held.item(live[j])))
			slots, missing = slots[1:], nil
		} else if !slices.ContainsFunc(want[i+1:], func(later any) bool { return sameItem(item, later, keys) }) {
			missing, restored = append(missing, item), true
		}
	}
	laid := []any{}
	for j, item := range live {
		if group, wanted := groups[j]; wanted {
			laid = append(laid, group...)
		} else if !o.evict || !restored || !held.item(item).foreign() {
			laid = append(laid, item)
		}
	}
	return append(laid, missing...)
}

// sameItem says whether two items of a list have the same keys. One that want leaves out is the server's to choose.
func sameItem(want, live any, keys []string) bool {
	if len(keys) == 0 {
		return reflect.DeepEqual(want, live)
	}
	for _, key := range keys {
		wanted, found := step{name: key}.in(want), step{name: key}.in(live)
		if key == "protocol" {
			// One port may be there for both TCP and UDP.
			wantedText, _ := wanted.(string)
			foundText, _ := found.(string)
			wanted, found = cmp.Or(wantedText, "TCP"), cmp.Or(foundText, "TCP")
		}
		if wanted != nil && !covers(found, wanted) {
			return false
		}
	}
	return true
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
