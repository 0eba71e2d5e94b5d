package render_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"helm.sh/helm/v3/pkg/chart/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/helm/postrender"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// releasetest.Runaways are tested through the controller and the command. These are the less obvious ways.
func TestAllThatAChartControlsIsLimited(t *testing.T) {
	t.Setenv(render.TimeVariable, "1s")
	t.Setenv(render.MemoryVariable, "128Mi")
	t.Setenv(render.OutputVariable, "1Mi")

	var branches, aliases, copies strings.Builder
	for i := range 60 {
		fmt.Fprintf(&branches, `"%d": {"allOf": [{"$ref": "#/$defs/%d"}, {"$ref": "#/$defs/%[2]d"}]}, `, i, i+1)
		fmt.Fprintf(&aliases, "- {name: sub, version: 1.0.0, alias: a%d}\n", i)
		fmt.Fprintf(&copies, "- {op: copy, from: /data, path: /data/%d}\n", i)
	}
	aliased := files{
		"Chart.yaml":             chartYAML + "dependencies:\n" + aliases.String(),
		"charts/sub/Chart.yaml":  "apiVersion: v2\nname: sub\nversion: 1.0.0\n",
		"charts/sub/values.yaml": "list: [" + strings.Repeat("{a: b},", 50000) + "]",
	}
	branching := files{schemaFile: `{"$defs": {` + branches.String() + `"60": {}}, "$ref": "#/$defs/0"}`}
	const object = configMap + "metadata: {name: a}\n"
	template := func(text string) files { return files{"templates/a.yaml": object + text} }

	for name, tc := range map[string]struct {
		chart       files
		patch, want string
	}{
		"one allocation": {chart: template(`# {{ repeat 2000000000 "x" | len }}`), want: "128Mi of memory"},
		"a schema":       {chart: branching},
		"dependencies":   {chart: aliased},
		"a patch":        {chart: template("data: {a: b}"), patch: copies.String()},
		"many fields":    {chart: template(`data: [{{ repeat 40000 "0," }}]`), want: "32768 fields of output"},
		"YAML aliases": {
			chart: template(`data: [&a {{ repeat 1000 "x" }}, {{ repeat 2000 "*a," }}]`), want: "1Mi of output",
		},
		"notes": {chart: files{"templates/NOTES.txt": `{{ repeat 2000000 "x" }}`}, want: "1Mi of output"},
	} {
		t.Run(name, func(t *testing.T) {
			ch, _ := load(t, tc.chart)
			in := render.Input{Chart: ch, Name: "site", Namespace: "shop"}
			if tc.patch != "" {
				patch := kustomize.Patch{Patch: tc.patch, Target: &kustomize.Selector{Kind: "ConfigMap"}}
				patches := &helmv2.Kustomize{Patches: []kustomize.Patch{patch}}
				in.PostRenderer = postrender.New(&helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{
					PostRenderers: []helmv2.PostRenderer{{Kustomize: patches}},
				}})
			}
			_, err := render.Render(t.Context(), in)
			want := "for release shop/site passed the limit of " + tc.want
			if !errors.Is(err, render.ErrLimit) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestALongErrorIsCutBetweenLines(t *testing.T) {
	for message, want := range map[string]string{
		`repeat 9000 "a secret\n"`: "a secret\n(",
		`repeat 9000 "a secret "`:  "bytes of the chart's error are too long to show",
	} {
		ch, _ := load(t, files{"templates/a.yaml": "{{ fail (" + message + ") }}"})
		_, err := render.Render(t.Context(), render.Input{Chart: ch})
		if err == nil || len(err.Error()) > 4200 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v", err)
		}
	}
}

func TestABadLimitIsRefused(t *testing.T) {
	ch, _ := load(t, nil)
	for _, variable := range []string{render.TimeVariable, render.MemoryVariable, render.OutputVariable} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "plenty")
			_, err := render.Render(t.Context(), render.Input{Chart: ch})
			if err == nil || !strings.Contains(err.Error(), variable+` is "plenty"`) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestOnLookupSeesEachObject(t *testing.T) {
	ch, _ := load(t, files{"templates/a.yaml": `
# {{ (lookup "v1" "Namespace" "" "default").kind }} {{ lookup "v1" "Namespace" "" "absent" | len }}
# {{ (lookup "v1" "Service" "default" "").items | len }}`})
	var seen []string
	in := render.Input{Chart: ch, Cluster: testenv.Shared(t).Config, OnLookup: func(object *unstructured.Unstructured) {
		seen = append(seen, object.GetAPIVersion()+" "+object.GetKind()+" "+object.GetName())
	}}
	// The API server makes its own Service a moment after it starts.
	testenv.Eventually(t, time.Minute, func() error {
		seen = nil
		_, err := render.Render(t.Context(), in)
		if err != nil || strings.Join(seen, ", ") != "v1 Namespace default, v1 Service kubernetes" {
			return errors.Join(err, fmt.Errorf("saw %q", seen))
		}
		return nil
	})
}

func BenchmarkRender(b *testing.B) {
	ch, err := loader.Load("../../../examples/hello/chart")
	if err != nil {
		b.Fatal(err)
	}
	in := render.Input{Chart: ch, Name: "site", Namespace: "shop", PostRenderer: postrender.New(&helmv2.HelmRelease{})}
	for b.Loop() {
		if _, err := render.Render(b.Context(), in); err != nil {
			b.Fatal(err)
		}
	}
}
