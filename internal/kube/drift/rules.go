package drift

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// InvalidRule is the reason of a HelmRelease that has a bad ignore rule.
const InvalidRule failure.Reason = "InvalidIgnoreRule"

// pointer is the segments of a JSON Pointer. With none, it is the whole object.
type pointer []string

// rule is an entry of spec.driftDetection.ignore.
type rule struct {
	pointers []pointer
	// conditions must all hold for an object that the rule is about.
	conditions []func(*unstructured.Unstructured) bool
}

type rules []rule

// CheckRules refuses an entry of spec.driftDetection.ignore that can't be understood.
func CheckRules(hr *helmv2.HelmRelease) error {
	_, err := compile(hr)
	return err
}

func compile(hr *helmv2.HelmRelease) (rules, error) {
	var compiled rules
	for i, given := range hr.GetDriftDetection().Ignore {
		var r rule
		for j, text := range given.Paths {
			parsed, ok := parsePointer(text)
			if !ok {
				return nil, failure.Stall(InvalidRule,
					"spec.driftDetection.ignore[%d].paths[%d]: %q is not a JSON Pointer. "+
						"Write it like /spec/replicas, with ~1 for a slash and ~0 for a tilde inside a key",
					i, j, text)
			}
			r.pointers = append(r.pointers, parsed)
		}
		if given.Target != nil {
			if err := r.aim(*given.Target); err != nil {
				return nil, failure.Stall(InvalidRule, "spec.driftDetection.ignore[%d].target.%w", i, err)
			}
		}
		compiled = append(compiled, r)
	}
	return compiled, nil
}

var (
	validPointer = regexp.MustCompile(`^(/([^/~]|~[01])*)*$`)
	unescape     = strings.NewReplacer("~1", "/", "~0", "~")
)

func parsePointer(text string) (pointer, bool) {
	segments := strings.Split(text, "/")[1:]
	for i, segment := range segments {
		segments[i] = unescape.Replace(segment)
	}
	return segments, validPointer.MatchString(text)
}

// aim reads a target as kustomize does: names are regular expressions that must match in full.
func (r *rule) aim(target kustomize.Selector) error {
	type object = *unstructured.Unstructured
	for _, part := range []struct {
		field, pattern string
		of             func(object) string
	}{
		{"group", target.Group, func(o object) string { return o.GroupVersionKind().Group }},
		{"version", target.Version, func(o object) string { return o.GroupVersionKind().Version }},
		{"kind", target.Kind, object.GetKind},
		{"namespace", target.Namespace, object.GetNamespace},
		{"name", target.Name, object.GetName},
	} {
		if part.pattern == "" {
			continue
		}
		pattern, err := regexp.Compile("^(?:" + part.pattern + ")$")
		if err != nil {
			return fmt.Errorf("%s: %q is not a regular expression. For any text, write .*", part.field, part.pattern)
		}
		r.conditions = append(r.conditions, func(o object) bool { return pattern.MatchString(part.of(o)) })
	}
	for _, part := range []struct{ field, text, of string }{
		{"labelSelector", target.LabelSelector, "labels"},
		{"annotationSelector", target.AnnotationSelector, "annotations"},
	} {
		selector, err := labels.Parse(part.text)
		if err != nil {
			return fmt.Errorf("%s: %w. Write it like app=web,tier!=cache", part.field, err)
		}
		r.conditions = append(r.conditions, func(o object) bool { return selector.Matches(metadataOf(o, part.of)) })
	}
	return nil
}

// metadataOf returns an object's labels or annotations, of which a manifest may leave some null.
func metadataOf(object *unstructured.Unstructured, field string) labels.Set {
	entries, _, _ := unstructured.NestedNullCoercingStringMap(object.Object, "metadata", field)
	return entries
}

// ignored returns the fields of an object that the rules leave alone.
func (rs rules) ignored(object *unstructured.Unstructured) []pointer {
	var pointers []pointer
	for _, r := range rs {
		fails := func(holds func(*unstructured.Unstructured) bool) bool { return !holds(object) }
		if !slices.ContainsFunc(r.conditions, fails) {
			pointers = append(pointers, r.pointers...)
		}
	}
	return pointers
}

// exclude says whether the rules leave the whole of an object alone.
func (rs rules) exclude(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(rs.ignored(object), func(p pointer) bool { return len(p) == 0 })
}

func optedOut(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc([]string{"labels", "annotations"}, func(field string) bool {
		return strings.EqualFold(
			metadataOf(object, field)[helmv2.DriftDetectionMetadataKey],
			helmv2.DriftDetectionDisabledValue,
		)
	})
}
