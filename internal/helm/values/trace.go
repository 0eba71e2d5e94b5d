package values

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/redact"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// Trace says where each of a release's values comes from. It holds no value of a Secret.
type Trace struct {
	// Values are sorted by path.
	Values []TracedValue
	// Problems are the values files and entries of spec.valuesFrom that could not be used.
	// Values lacks what they would give.
	Problems []error
}

// TracedValue is a scalar, an empty map or an empty list.
type TracedValue struct {
	// Path is like image.tag or hosts[0].name.
	Path string
	// Text is the value as JSON. It is empty if the value is Hidden.
	Text   string
	Hidden bool
	Origin Origin
}

// Origin is a place that values come from.
type Origin struct {
	Kind OriginKind
	// Reference is set for FromReference, and Index is its place in spec.valuesFrom.
	Reference helmv2.ValuesReference
	Index     int
	// File and Encrypted are set for FromFile.
	File      string
	Encrypted bool
}

// OriginKind is a kind of place.
type OriginKind string

// The kinds of place.
const (
	FromChart     OriginKind = "chart"
	FromFile      OriginKind = "file"
	FromReference OriginKind = "valuesFrom"
	FromInline    OriginKind = "inline"
)

func (o Origin) isSecret() bool { return o.Encrypted || o.Reference.Kind == secretKind }

// layer is what one place gave, by path.
type layer struct {
	Origin
	leaves map[string]any
}

// TraceOf merges hr's values as Compose does, over a chart's defaults, which may be nil.
// It goes on past an entry of spec.valuesFrom that can't be read, so it serves someone who may not read Secrets.
func TraceOf(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, defaults map[string]any, limit int64,
	files ...valuesfile.File,
) (Trace, error) {
	c, err := newComposer(objects, hr, limit)
	if err != nil {
		return Trace{}, err
	}
	var trace Trace
	// Both lists have the strongest layer last.
	var merged, assigned []layer
	for _, ref := range c.files {
		given, err := c.addFile(ref, files)
		if err != nil {
			trace.Problems = append(trace.Problems, ref.Wrap(err))
		}
		origin := Origin{Kind: FromFile, File: ref.String(), Encrypted: ref.IsSecret()}
		merged = append(merged, layer{origin, leavesOf(given)})
	}
	for i, ref := range hr.Spec.ValuesFrom {
		given, err := c.add(ctx, ref)
		if err != nil {
			trace.Problems = append(trace.Problems, referenceError(hr, i, err))
		}
		if err != nil && ref.TargetPath != "" && ref.Kind == secretKind {
			// Its place is known, though its value is not.
			given, _, _ = assign(c.Values, ref, redact.Mask, c.limit)
		}
		found := layer{Origin{Kind: FromReference, Reference: ref, Index: i}, leavesOf(given)}
		if ref.TargetPath == "" {
			merged = append(merged, found)
		} else {
			assigned = append(assigned, found)
		}
	}
	layers := slices.Concat(
		[]layer{{Origin{Kind: FromChart}, leavesOf(defaults)}},
		merged,
		[]layer{{Origin{Kind: FromInline}, leavesOf(c.inline)}},
		assigned,
	)
	mask := redact.New(c.Secrets...)
	leaves := leavesOf(withDefaults(c.Values, defaults))
	for _, path := range sortedPaths(leaves) {
		trace.Values = append(trace.Values, traceValue(path, leaves[path], layers, mask))
	}
	trace.Values = slices.CompactFunc(trace.Values, func(a, b TracedValue) bool { return a == b && a.Hidden })
	return trace, nil
}

// traceValue shows a value only if a place that is no Secret is found to have given it, and no Secret has.
func traceValue(path string, value any, layers []layer, mask *redact.Masker) TracedValue {
	traced := TracedValue{Path: mask.String(path), Hidden: true}
	fromSecret := false
	for _, layer := range layers {
		if given, found := layer.leaves[path]; found && encode(given) == encode(value) {
			traced.Origin = layer.Origin
			fromSecret = fromSecret || layer.isSecret()
		}
	}
	if ref := traced.Origin.Reference; traced.Origin.isSecret() && ref.TargetPath != "" {
		// With a comma in the Secret's value, part of that value has become a key.
		traced.Path = ref.TargetPath
	}
	if traced.Origin.Kind != "" && !fromSecret {
		traced.Text, traced.Hidden = mask.String(encode(value)), false
	}
	return traced
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON, or by Helm's parser of --set.
	return strings.TrimSuffix(text.String(), "\n")
}

// Without returns those of the values that other does not have alike. It changes neither map.
func Without(values, other map[string]any) map[string]any {
	rest := map[string]any{}
	for key, value := range values {
		alike, found := other[key]
		nested, _ := value.(map[string]any)
		if beneath, isMap := alike.(map[string]any); isMap && len(nested) > 0 {
			if left := Without(nested, beneath); len(left) > 0 {
				rest[key] = left
			}
		} else if !found || encode(value) != encode(alike) {
			rest[key] = value
		}
	}
	return rest
}

// withDefaults merges as Helm does, except that a null stays to be seen. It changes neither map.
func withDefaults(given, defaults map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, defaults)
	for key, value := range given {
		nested, isMap := value.(map[string]any)
		if beneath, hasMap := defaults[key].(map[string]any); isMap && hasMap {
			value = withDefaults(nested, beneath)
		}
		all[key] = value
	}
	return all
}

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func leavesOf(values map[string]any) map[string]any {
	leaves := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		entries, _ := value.(map[string]any)
		items, _ := value.([]any)
		for key, entry := range entries {
			walk(childPath(path, key), entry)
		}
		for i, item := range items {
			walk(fmt.Sprintf("%s[%d]", path, i), item)
		}
		if len(entries)+len(items) == 0 && path != "" {
			leaves[path] = value
		}
	}
	walk("", values)
	return leaves
}

func childPath(parent, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return parent + "[" + strconv.Quote(key) + "]"
	case parent == "":
		return key
	}
	return parent + "." + key
}

// sortedPaths puts hosts[2] before hosts[10].
func sortedPaths(leaves map[string]any) []string {
	padded := make(map[string]string, len(leaves))
	for path := range leaves {
		padded[path] = listIndex.ReplaceAllStringFunc(path, func(index string) string {
			return fmt.Sprintf("%12s", index)
		})
	}
	return slices.SortedFunc(maps.Keys(leaves), func(a, b string) int { return strings.Compare(padded[a], padded[b]) })
}
