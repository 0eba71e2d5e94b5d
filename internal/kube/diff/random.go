package diff

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// random stands for what a chart makes anew in each render.
var random = Tag("(random)", "")

// MarkRandom puts "(random)" wherever a render with stand-ins for random values differs from one with other stand-ins.
// What it replaces still counts in a comparison, so it hides no change. Mask the renders first, if at all.
func MarkRandom(objects, contrast []*unstructured.Unstructured) {
	for i, other := range Counterparts(objects, contrast) {
		blend(objects[i].Object, other, func(value, other any) any {
			text, isText := value.(string)
			otherText, otherIsText := other.(string)
			if !isText || !otherIsText {
				return Tag(random, fmt.Sprint(value))
			}
			return blendText(text, otherText, markLine)
		})
	}
}

var (
	word = regexp.MustCompile(`[\pL\pN]+`)
	// randomRun matches random words with the punctuation between them, and with the padding of base64.
	randomRun = regexp.MustCompile(`\x00(?:[^\pL\pN\x00]*\x00)*(?:==?\B)?`)
)

func markLine(line, other string) string {
	shown, otherShown := Untag(line), Untag(other)
	if shown != otherShown {
		shown = markWords(shown, otherShown)
	}
	body := strings.TrimRight(shown, "\n")
	return Tag(body, line) + shown[len(body):]
}

func markWords(line, other string) string {
	const placeholder = "\x00"
	if strings.Contains(line, placeholder) {
		return blendUnit(line, other, random)
	}
	if strings.Contains(line, pemStart) || !slices.Equal(word.Split(line, -1), word.Split(other, -1)) {
		return randomRun.ReplaceAllLiteralString(blendUnit(line, other, placeholder), random)
	}
	others := word.FindAllString(other, -1)
	marked := word.ReplaceAllStringFunc(line, func(each string) string {
		counterpart := others[0]
		if others = others[1:]; each != counterpart {
			return placeholder
		}
		return each
	})
	return randomRun.ReplaceAllLiteralString(marked, random)
}

// HasRandom says whether MarkRandom has marked anything in objects.
func HasRandom(objects []*unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, holdsRandom)
}

func holdsRandom(object *unstructured.Unstructured) bool {
	return strings.Contains(encode(object.Object), random)
}

// fits says whether applied is what pattern could have been, with anything where pattern is random.
func fits(applied, pattern any) bool {
	want, _ := pattern.(string)
	parts := strings.Split(want, random)
	for i, part := range parts {
		parts[i] = Untag(part)
	}
	text, isText := applied.(string)
	if !isText || len(parts) == 1 {
		return slices.Equal(parts, []string{"", ""}) && applied != nil
	}
	text, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		var found bool
		_, text, found = strings.Cut(text, part)
		ok = ok && found
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

// Applied is an object as Helm's record has it, and as the cluster has it now.
type Applied struct{ Recorded, Live *unstructured.Unstructured }

// Recognise marks the random values in live objects, so that they can be compared with a marked render.
// patterns are a marked render of what the record was made from. A value that was edited since stays as it is.
func Recognise(applied []Applied, patterns []*unstructured.Unstructured, namespace string) {
	var recorded Side
	for _, a := range applied {
		recorded.Objects = append(recorded.Objects, a.Recorded)
	}
	m := newMatcher(recorded, Side{Objects: patterns}, Scope{Namespace: namespace})
	var randoms []entry
	sources := map[*unstructured.Unstructured]*unstructured.Unstructured{}
	for _, pattern := range patterns {
		if holdsRandom(pattern) {
			e := m.entryOf(pattern)
			randoms, sources[e.object] = append(randoms, e), pattern
		}
	}
	var records []entry
	for _, object := range recorded.Objects {
		records = append(records, m.entryOf(object))
	}
	pairs, _ := closest(randoms, records, func(pattern, record entry) bool { return record.id.fits(pattern.id) })
	for i, p := range pairs {
		if pattern := sources[p.before.object]; pattern != nil {
			recognise(applied[i].Live.Object, applied[i].Recorded.Object, pattern.Object)
		}
	}
}

func recognise(live, recorded, pattern any) any {
	switch live := live.(type) {
	case map[string]any:
		records, _ := recorded.(map[string]any)
		patterns, _ := pattern.(map[string]any)
		for key, item := range live {
			live[key] = recognise(item, records[key], patterns[key])
		}
		return live
	case []any:
		records, _ := recorded.([]any)
		patterns, _ := pattern.([]any)
		for i, item := range live {
			at := i
			if name := nameOf(item); name != "" && (i >= len(records) || nameOf(records[i]) != name) {
				at = slices.IndexFunc(records, func(record any) bool { return nameOf(record) == name })
			}
			if at >= 0 && at < len(records) && len(records) == len(patterns) {
				live[i] = recognise(item, records[at], patterns[at])
			}
		}
		return live
	}
	if reflect.DeepEqual(live, recorded) && fits(live, pattern) {
		return pattern
	}
	return live
}
