package generator

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"sigs.k8s.io/yaml"
)

// richCheckout has every type of parameter and result, an optional workspace, prose and a sample.
func richCheckout(params string) fstest.MapFS {
	return fstest.MapFS{
		chartFile: file("appVersion: 1.2.3"),
		"steps/say/stepaction.yaml": file(`
metadata: {name: say}
spec:
  params:
    - {name: dir, type: string}
    - {name: file, type: string, default: $(params.dir)/f}
    - {name: set, type: array, default: []}
    - {name: who, type: object, properties: {name: {}}, default: {name: nobody}}
  results: [{name: out, type: object, properties: {uri: {type: string}}}]
  env: [{name: DIR, value: "$(params['dir'])"}]
  args: [$(params.file), "$(params.set[*])", $(params.who.name), $(step.results.out.path)]`),
		"tasks/t.yaml": file(`
metadata: {name: t}
spec:
  params: [{name: list, type: array, default: [a, b|c], description: Items.}, {name: shared, default: mine}]
  workspaces: [{name: w, optional: true, description: Files.}]
  results: [{name: out, type: object, description: Where., value: "$(steps.s.results.out[*])"}]
  steps: [{name: s, ref: {name: say}, workspaces: [{name: w}], params: [{name: dir, value: $(workspaces.w.path)}, ` +
			params + `]}]`),
		"tasks/t.md":               file("Some prose.\n"),
		"tasks/samples/t/run.yaml": file("kind: TaskRun\n"),
		"pipelines/p.yaml": file(
			"{metadata: {name: p}, spec: {params: [{name: shared}], tasks: [{name: x, taskRef: {name: t}}]}}",
		),
		"pipelines/triggers/any.yaml": file("not: a Pipeline"),
	}
}

func TestInliningArraysAndObjects(t *testing.T) {
	for params, want := range map[string]string{
		``: "nobody",
		`{name: set, value: [x, $(params.y)]}, {name: who, value: {name: me}}`: "x $(params.y) me",
		`{name: set, value: "$(params.list[*])"}, {name: who, value: "$(params.someone[*])"}`: "$(params.list[*]) " +
			"$(params.someone.name)",
		`{name: set, value: [first, "$(params.list[*])"]}`: "first $(params.list[*]) nobody",
	} {
		var task tekton.Task
		if err := yaml.UnmarshalStrict(must(Generate(richCheckout(params)))["task/t/t.yaml"], &task); err != nil {
			t.Fatal(err)
		}
		step := task.Spec.Steps[0]
		diff := cmp.Diff("$(workspaces.w.path)/f "+want+" $(step.results.out.path)", strings.Join(step.Args, " "))
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", params, diff)
		}
		if step.Env[0].Value != "$(workspaces.w.path)" || len(step.Workspaces) != 1 ||
			step.Results[0].Properties["uri"].Type != "string" {
			t.Errorf("lost the step's environment, workspace or result: %+v", step)
		}
	}
}

func TestEmbeddedTaskKeepsItsDefault(t *testing.T) {
	var pipeline tekton.Pipeline
	if err := yaml.UnmarshalStrict(must(Generate(richCheckout("")))["pipeline/p/p.yaml"], &pipeline); err != nil {
		t.Fatal(err)
	}
	want := tekton.Params{{Name: "shared", Value: *tekton.NewStructuredValues("mine")}}
	if diff := cmp.Diff(want, pipeline.Spec.Tasks[0].Params); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFolderHasReadmeAndSamples(t *testing.T) {
	root := richCheckout("")
	files := must(Generate(root))
	for _, want := range []string{
		"\n\nSome prose.\n\n", "| `list` | array | `[\"a\",\"b\\|c\"]` | Items. |", "| `w` | no | Files. |",
		"| `out` | object | Where. |", "- [run.yaml](samples/run.yaml)",
	} {
		if readme := string(files["task/t/README.md"]); !strings.Contains(readme, want) {
			t.Errorf("no %q in:\n%s", want, readme)
		}
	}
	if got := string(files["task/t/samples/run.yaml"]); !strings.HasSuffix(got, "\nkind: TaskRun\n") {
		t.Errorf("the sample is %q", got)
	}

	root["tasks/samples/u/run.yaml"] = file("")
	if _, err := Generate(root); err == nil || !strings.Contains(err.Error(), "tasks/samples/u belongs to no Task") {
		t.Errorf("a stray sample: %v", err)
	}
}
