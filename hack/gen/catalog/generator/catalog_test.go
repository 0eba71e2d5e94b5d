package generator

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

var checkout = os.DirFS(testenv.Root())

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCatalogIsNotStale(t *testing.T) {
	want := must(Generate(checkout))
	committed := must(fs.Sub(checkout, catalog.Dir))
	for name, data := range want {
		if got, _ := fs.ReadFile(committed, name); !bytes.Equal(got, data) {
			t.Errorf(
				"%s is stale: run `make generate`\n%s",
				path.Join(catalog.Dir, name),
				cmp.Diff(string(got), string(data)),
			)
		}
	}
	err := fs.WalkDir(committed, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && want[name] == nil {
			t.Errorf("%s has no source: run `make generate`", path.Join(catalog.Dir, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestEncodingLosesNothing(t *testing.T) {
	for _, entry := range must(must(readSources(checkout)).entries()) {
		want := must(yaml.Marshal(entry.object))
		got := must(yaml.Marshal(decode(t, must(encode(entry)))))
		if diff := cmp.Diff(string(want), string(got)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", entry.Source, diff)
		}
	}
}

func TestObjectsPinTheImage(t *testing.T) {
	const image = "127.0.0.1:5000/helmrun-steps:a@sha256:b"
	for _, object := range must(catalog.Objects(checkout, image)) {
		for _, step := range stepsOf(t, decode(t, must(object.MarshalJSON()))) {
			if step.Image != image {
				t.Errorf("%s %s runs %s", object.GetKind(), object.GetName(), step.Image)
			}
		}
	}
}

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func smallCheckout(step, pipelineTask string) fstest.MapFS {
	return fstest.MapFS{
		chartFile: file("appVersion: 1.2.3"),
		"steps/say/stepaction.yaml": file(`
metadata: {name: say}
spec:
  params: [{name: a, type: string}, {name: b, type: string, default: "no"}]
  image: example
  args: [--a=$(params.a), --b=$(params.b)]`),
		"tasks/t.yaml":     file("{metadata: {name: t}, spec: {steps: [" + step + "]}}"),
		"pipelines/p.yaml": file("{metadata: {name: p}, spec: {finally: [" + pipelineTask + "]}}"),
	}
}

func TestInliningSubstitutesOnce(t *testing.T) {
	// The Task's parameter b is not the StepAction's.
	files := must(Generate(smallCheckout(
		`{name: s, ref: {name: say}, onError: continue, params: [{name: a, value: $(params.b)}]}`,
		`{name: last, taskRef: {name: t}}`)))
	var pipeline tekton.Pipeline
	if err := yaml.UnmarshalStrict(files["pipeline/p/p.yaml"], &pipeline); err != nil {
		t.Fatal(err)
	}
	want := []tekton.Step{
		{Name: "s", Image: "example", Args: []string{"--a=$(params.b)", "--b=no"}, OnError: "continue"},
	}
	if diff := cmp.Diff(want, pipeline.Spec.Finally[0].TaskSpec.Steps); diff != "" {
		t.Errorf("steps (-want +got):\n%s", diff)
	}
}

func TestGenerateNamesTheMistake(t *testing.T) {
	for _, test := range []struct{ step, pipelineTask, want string }{
		{`{name: s, ref: {name: sing}}`, "", `tasks/t.yaml: step s: no StepAction under steps/ is named "sing"`},
		{`{name: s, ref: {name: say}}`, "", "parameter a has no default and is not given"},
		{`{name: s, ref: {name: say}, params: [{name: c, value: x}]}`, "", "it has no parameter c"},
		{`{name: s, ref: {name: say}, params: [{name: a, value: [x]}]}`, "", "parameter a must have type string"},
		{`{name: s, imago: x}`, "", `unknown field "imago"`},
		{"", `{name: x, taskRef: {name: u}}`, `pipelines/p.yaml: task x: no Task under tasks/ is named "u"`},
	} {
		_, err := Generate(smallCheckout(test.step, test.pipelineTask))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}
