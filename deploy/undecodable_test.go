package deploy_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

type fieldSchema = apiextensionsv1.JSONSchemaProps

// oddValues are, by a field's type, values that a schema tends to admit and a Go type tends to refuse.
var oddValues = map[string][]any{
	"string": {
		"9999999h", "999999h999999h999999h", "999999999999m", "99999999999s", "99999999999999ms",
		"2026-01-02t03:04:05z", "2026-01-02T03:04:05+99:99", "2026-01-02T03:04:05x1Z", "2026-01-02T03:04:05ZT",
	},
	"integer": {1 << 40, -1 << 40, 1e19},
	// An integer or a string.
	"": {1 << 40},
}

// validValue returns a small value that fits a schema.
func validValue(s fieldSchema) any {
	switch {
	case len(s.Enum) > 0:
		return s.Enum[len(s.Enum)-1]
	case s.Type == "object":
		fields := map[string]any{}
		for name, field := range s.Properties {
			// CEL rules ask a MetricCheck for min or max, a source for its interval, and a HelmRelease for a chart.
			// The chart is an inline OCIRepository, since that has every duration that a chart can have.
			isAskedFor := name == "chart" && field.Type == "object" ||
				slices.Contains([]string{"kind", "url", "interval", "max"}, name)
			if slices.Contains(s.Required, name) || isAskedFor {
				fields[name] = validValue(field)
			}
		}
		return fields
	case s.Type == "array":
		return []any{validValue(*s.Items.Schema)}
	case s.Format == "date-time":
		return "2026-01-02T03:04:05.678+01:00"
	case s.Type == "string":
		texts := []string{"1m", "a", "https://a", "oci://a", "sha256:0a", "1"}
		return texts[max(0, slices.IndexFunc(texts, regexp.MustCompile(s.Pattern).MatchString))]
	}
	return 1
}

// leaf is a field that has no fields.
type leaf struct {
	path   string
	schema fieldSchema
	// with returns a valid whole in which the field has a value.
	with func(value any) any
}

func leavesOf(s fieldSchema) (leaves []leaf) {
	descend := func(step string, inner fieldSchema, wrap func(any) any) {
		for _, l := range leavesOf(inner) {
			leaves = append(leaves, leaf{step + l.path, l.schema, func(value any) any { return wrap(l.with(value)) }})
		}
	}
	switch {
	case s.Items != nil:
		descend("[]", *s.Items.Schema, func(item any) any { return []any{item} })
	case s.AdditionalProperties != nil:
		descend(".*", *s.AdditionalProperties.Schema, func(entry any) any { return map[string]any{"a": entry} })
	case len(s.Properties) == 0:
		return []leaf{{"", s, func(value any) any { return value }}}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		descend("."+name, s.Properties[name], func(value any) any {
			fields := validValue(s).(map[string]any)
			fields[name] = value
			return fields
		})
	}
	return leaves
}

// storedObject is a valid object of a kind that helmrun lists as a Go type.
type storedObject struct {
	cluster
	object *unstructured.Unstructured
	parts  map[string]fieldSchema
}

func (c cluster) storeOneOfEachKind() map[string]storedObject {
	stored, scheme := map[string]storedObject{}, kube.NewScheme()
	for _, file := range must(filepath.Glob(chart + "/*-crds/*.yaml")) {
		var crd apiextensionsv1.CustomResourceDefinition
		c.check(yaml.Unmarshal(must(os.ReadFile(file)), &crd))
		version := crd.Spec.Versions[0]
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		// Of these two, the controller lists only the metadata, which always decodes.
		if !scheme.Recognizes(kind) || kind.Kind == "ReleaseRun" || kind.Kind == "ReleasePlan" {
			continue
		}
		parts := version.Schema.OpenAPIV3Schema.Properties
		object := &unstructured.Unstructured{Object: map[string]any{"spec": validValue(parts["spec"])}}
		object.SetGroupVersionKind(kind)
		object.SetNamespace("default")
		object.SetName("valid")
		testenv.Eventually(c.t, time.Minute, func() error { return c.Create(c.t.Context(), object) })
		stored[kind.Kind] = storedObject{c, object, parts}
	}
	return stored
}

// try sends a new spec or status as a dry run.
func (o storedObject) try(part string, value any) error {
	patch := client.RawPatch(types.MergePatchType, must(json.Marshal(map[string]any{part: value})))
	if part == "status" {
		return o.Status().Patch(o.t.Context(), o.object.DeepCopy(), patch, client.DryRunAll)
	}
	return o.Patch(o.t.Context(), o.object.DeepCopy(), patch, client.DryRunAll)
}

// expectRefusals tries each field of a part with each odd value that Go can't decode, and returns their number.
func (o storedObject) expectRefusals(part string) (tried int) {
	scheme := kube.NewScheme()
	for _, field := range leavesOf(o.parts[part]) {
		name := o.object.GetKind() + " " + part + field.path
		for _, value := range oddValues[field.schema.Type] {
			text := must(json.Marshal(map[string]any{part: field.with(value)}))
			if json.Unmarshal(text, must(scheme.New(o.object.GroupVersionKind()))) == nil {
				continue
			}
			tried++
			// Otherwise the refusal might be for another field.
			if err := o.try(part, field.with(validValue(field.schema))); err != nil {
				o.t.Errorf("%s: a valid value is refused: %v", name, err)
				break
			}
			if err := o.try(part, field.with(value)); !apierrors.IsInvalid(err) {
				o.t.Errorf("%s: got %v for %v, want a refusal", name, err, value)
			}
		}
	}
	return tried
}

// The controller and the webhooks list each kind in all namespaces, and a list fails as a whole.
func TestNoTenantCanStoreWhatHelmrunCannotDecode(t *testing.T) {
	c := newCluster(t, toolbox.Helm4)
	c.check(c.install())
	stored := c.storeOneOfEachKind()
	release := stored["HelmRelease"]

	tooLong := func(name string) *unstructured.Unstructured {
		hr := release.object.DeepCopy()
		hr.Object["metadata"] = map[string]any{"namespace": "default", "name": name}
		c.check(unstructured.SetNestedField(hr.Object, "9999999h", "spec", "upgrade", "timeout"))
		return hr
	}
	older, binding := tooLong("older-than-the-policy"), &admissionv1.ValidatingAdmissionPolicyBinding{}
	binding.Name = "helmrun-decodable"
	c.check(c.Delete(t.Context(), binding))
	testenv.Eventually(t, time.Minute, func() error { return c.Create(t.Context(), older) })
	c.check(c.install())

	testenv.Eventually(t, time.Minute, func() error {
		const want = "spec.upgrade.timeout is too long. Give a duration such as 90s or 1h30m, of 999999h at most"
		if err := c.Create(t.Context(), tooLong("new"), client.DryRunAll); !strings.Contains(fmt.Sprint(err), want) {
			return fmt.Errorf("want %q, got %w", want, err)
		}
		return nil
	})
	// Otherwise its finalizer could never be removed.
	older.SetLabels(map[string]string{"can-be": "edited"})
	c.check(c.Update(t.Context(), older))
	for _, interval := range []string{"0s", "500ms", "1.5h", "30m1h", "86400s", "876000h0m0s", "999999h"} {
		if err := release.try("spec", map[string]any{"interval": interval}); err != nil {
			t.Errorf("an interval of %s: %v", interval, err)
		}
	}
	c.check(release.try("status", map[string]any{"lastAttemptedReleaseActionDuration": "1.5µs"}))

	for kind, object := range stored {
		// A DeployWindow has only strings, so every value decodes.
		tried := object.expectRefusals("spec") + object.expectRefusals("status")
		if (tried == 0) != (kind == "DeployWindow") {
			t.Errorf("%d values were tried on %s", tried, kind)
		}
	}
}
