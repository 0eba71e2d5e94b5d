package source

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/compat"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func leaves(prefix string, t reflect.Type) (paths []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[metav1.Duration]() {
		return []string{prefix}
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		paths = append(paths, leaves(prefix+"."+name, field.Type)...)
	}
	return paths
}

func TestFieldsListsEveryField(t *testing.T) {
	var want, got []string
	for _, kind := range []string{helmKind, ociKind, gitKind, bucketKind, "HelmChart", "ExternalArtifact"} {
		spec, _ := reflect.TypeOf(emptyObject(kind)).Elem().FieldByName("Spec")
		want = append(want, leaves(kind, spec.Type)...)
	}
	for _, field := range Fields {
		got = append(got, field.Kind+"."+field.Path)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Error(diff)
	}
}

func TestFieldsAgreesWithTheRefusals(t *testing.T) {
	const chartOfMain = "chart: web, sourceRef: {kind: HelmRepository, name: main}, "
	refused := map[string][]string{
		"HelmRepository.provider": {"provider: gcp", "provider: azure", "provider: aws"},

		"HelmChart.verify.provider": {
			chartOfMain + "verify: {provider: notation}",
			chartOfMain + "verify: {provider: cosign}",
		},
	}
	for _, field := range Fields {
		key := field.Kind + "." + field.Path
		if (field.Support == compat.Honoured) != (refused[key] == nil) ||
			field.Support != compat.Honoured && field.Note == "" {
			t.Errorf("%s is listed as %s (%q), and has %d refusals", key, field.Support, field.Note, len(refused[key]))
		}
		for _, spec := range refused[key] {
			w, _ := helmWorld(t, testserver.Options{}, "")
			w.object(field.Kind, "main", "spec: {"+spec+"}")
			hr := release(field.Kind, "")
			if slices.Contains(templateKinds(), field.Kind) {
				hr = release(field.Kind, "chart: web")
			}
			top, _, _ := strings.Cut(field.Path, ".")
			w.refuses(hr, "", failure.Unsupported, "spec."+top, field.Kind+" shop/main")
		}
		delete(refused, key)
	}
	if len(refused) > 0 {
		t.Errorf("refused and not listed: %v", refused)
	}
}

func TestAccessFromHasNoEffectAsInFlux(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "accessFrom: {namespaceSelectors: [{matchLabels: {team: other}}]}")
	repo.Add(webChart("9.0.0"))
	w.gets(release(helmKind, "chart: web"), "", "web@9.0.0")
}
