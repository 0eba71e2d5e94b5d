package drift

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// step leads to a map's entry, or to a list's item: by its name if it has one of its own, or else by its index.
type step struct {
	item  bool
	name  string
	index int
}

// path leads to the same field in several forms of an object.
type path []step

func (p path) then(s step) path { return append(slices.Clip(p), s) }

// overlaps says whether one path leads through the other.
func (p path) overlaps(other path) bool {
	shared := min(len(p), len(other))
	return slices.Equal(p[:shared], other[:shared])
}

var (
	plainKey  = regexp.MustCompile(`^[\w$-]+$`)
	plainName = regexp.MustCompile(`^[A-Za-z_][\w./-]*$`)
)

// String writes the path as a run's diff does.
func (p path) String() string {
	var text strings.Builder
	for _, s := range p {
		switch {
		case s.item && s.name == "":
			text.WriteString("[" + strconv.Itoa(s.index) + "]")
		case s.item && plainName.MatchString(s.name):
			text.WriteString("[" + s.name + "]")
		case !s.item && plainKey.MatchString(s.name):
			text.WriteString("." + s.name)
		default:
			text.WriteString("[" + strconv.Quote(s.name) + "]")
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

// namesOf returns the names of a list's items, and whether each has one of its own.
func namesOf(list []any) ([]string, bool) {
	found := make([]string, len(list))
	for i, item := range list {
		if found[i] = nameOf(item); found[i] == "" || slices.Contains(found[:i], found[i]) {
			return nil, false
		}
	}
	return found, true
}

// position returns the index of the item that the step leads to, or -1.
func (s step) position(list []any) int {
	if s.name != "" {
		return slices.IndexFunc(list, func(item any) bool { return nameOf(item) == s.name })
	}
	if s.index >= len(list) {
		return -1
	}
	return s.index
}

// in returns what the step leads to, or nil.
func (s step) in(value any) any {
	if list, ok := value.([]any); ok && s.item {
		if i := s.position(list); i >= 0 {
			return list[i]
		}
	} else if fields, ok := value.(map[string]any); ok && !s.item {
		return fields[s.name]
	}
	return nil
}

func (p path) in(value any) any {
	for _, s := range p {
		value = s.in(value)
	}
	return value
}

// resolve reads a pointer's indexes as those of the manifest, so that an injected container does not shift them.
func (p pointer) resolve(want, live any) path {
	var resolved path
	for _, segment := range p {
		next := step{name: segment}
		wantList, inWant := want.([]any)
		liveList, inLive := live.([]any)
		if index, err := strconv.Atoi(segment); err == nil && index >= 0 && (inWant || inLive) {
			next = step{item: true, index: index}
			if index >= len(wantList) {
				wantList = liveList
			}
			if all, named := namesOf(wantList); named && index < len(all) {
				next = step{item: true, name: all[index]}
			}
		}
		resolved, want, live = resolved.then(next), next.in(want), next.in(live)
	}
	return resolved
}

// keep returns restored with the field at the path as it is in live. It may alter restored.
func (p path) keep(restored, live any) any {
	if len(p) == 0 {
		return runtime.DeepCopyJSONValue(live)
	}
	s := p[0]
	if list, ok := restored.([]any); ok && s.item {
		switch i, was := s.position(list), s.in(live); {
		case i >= 0 && was != nil:
			list[i] = p[1:].keep(list[i], was)
		case i >= 0 && len(p) == 1:
			return slices.Delete(list, i, i+1)
		case was != nil && len(p) == 1:
			return append(list, runtime.DeepCopyJSONValue(was))
		}
		// An item that is gone is restored whole: it may not be valid without the field.
		return list
	}
	fields, ok := restored.(map[string]any)
	if s.item || !ok && (restored != nil || p.in(live) == nil) {
		return restored
	}
	if fields == nil {
		fields = map[string]any{}
	}
	had := len(fields)
	if fields[s.name] = p[1:].keep(fields[s.name], s.in(live)); fields[s.name] == nil {
		delete(fields, s.name)
	}
	if live == nil && had > 0 && len(fields) == 0 {
		return nil
	}
	return fields
}

// differences returns the paths, below at, where two values differ. An empty list is the same as none.
func differences(at path, a, b any) []path {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	aMap, aIsMap := a.(map[string]any)
	bMap, bIsMap := b.(map[string]any)
	aList, aIsList := a.([]any)
	bList, bIsList := b.([]any)
	var steps []step
	switch {
	// A map that comes or goes is known by its entries, unless it has none: emptyDir: {} means something.
	case aIsMap && bIsMap, a == nil && len(bMap) > 0 && !at.endsInItem(), b == nil && len(aMap) > 0 && !at.endsInItem():
		keys := slices.AppendSeq(slices.Collect(maps.Keys(aMap)), maps.Keys(bMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			steps = append(steps, step{name: key})
		}
	case (aIsList || a == nil) && (bIsList || b == nil):
		var paired bool
		if steps, paired = pairItems(aList, bList); !paired {
			return []path{at}
		}
	default:
		return []path{at}
	}
	var found []path
	for _, s := range steps {
		found = append(found, differences(at.then(s), s.in(a), s.in(b))...)
	}
	return found
}

func (p path) endsInItem() bool { return len(p) > 0 && p[len(p)-1].item }

// pairItems returns a step to each item of two lists, unless the lists can only be compared whole.
func pairItems(a, b []any) (steps []step, paired bool) {
	aNames, aNamed := namesOf(a)
	bNames, bNamed := namesOf(b)
	if !aNamed || !bNamed {
		for i := range a {
			steps = append(steps, step{item: true, index: i})
		}
		return steps, len(a) == len(b)
	}
	var aOrder, bOrder []string
	for _, name := range aNames {
		if steps = append(steps, step{item: true, name: name}); slices.Contains(bNames, name) {
			aOrder = append(aOrder, name)
		}
	}
	for _, name := range bNames {
		if slices.Contains(aNames, name) {
			bOrder = append(bOrder, name)
		} else {
			steps = append(steps, step{item: true, name: name})
		}
	}
	return steps, slices.Equal(aOrder, bOrder)
}
