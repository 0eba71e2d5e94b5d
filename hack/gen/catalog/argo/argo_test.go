package argo

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse[T any](text string) *T {
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		panic(err)
	}
	return object
}

func task(name, spec string) metav1.Object {
	return parse[tekton.Task](fmt.Sprintf("{metadata: {name: %s}, spec: {%s}}", name, spec))
}

func pipeline(name, spec string) metav1.Object {
	return parse[tekton.Pipeline](fmt.Sprintf("{metadata: {name: %s}, spec: {%s}}", name, spec))
}

// templates converts the objects, and returns the templates of the last.
func templates(t *testing.T, objects ...metav1.Object) []argoTemplate {
	t.Helper()
	sources := map[string]metav1.Object{}
	for i, object := range objects {
		sources[fmt.Sprint(i)] = object
	}
	files, name := must(Generate(sources)), objects[len(objects)-1].GetName()
	data := files["argo/"+name+"/"+name+".yaml"]
	if data == nil {
		t.Fatalf("%s was refused:\n%s", name, files["argo/README.md"])
	}
	return parse[workflowTemplate](string(data)).Spec.Templates
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if diff := cmp.Diff(*parse[any](want), *parse[any](string(must(json.Marshal(got))))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStepsBecomeAChainThatEndsInMain(t *testing.T) {
	got := templates(t, task("t", `params: [{name: a-b}, {name: where, default: $(context.taskRun.namespace)}],
results: [{name: out, value: "$(steps.first.results.out[*])", type: object}],
volumes: [{name: tmp, emptyDir: {}}],
steps: [
  {name: first, args: ["--a=$(params.a-b)!", $(HOME), $(step.results.out.path)],
    results: [{name: out}], volumeMounts: [{name: tmp, mountPath: /tmp}]},
  {name: last}]`))[0]
	expect(t, got.Inputs, `parameters: [{name: a-b}, {name: where, default: "{{workflow.namespace}}"}]`)
	expect(t, got.Outputs.Parameters[0].ValueFrom, `{path: /argo/results/first.out, default: ""}`)
	expect(t, got.Metadata, `
labels: {sidecar.istio.io/inject: "false"}
annotations:
  helmrun.dev/main-step: last
  linkerd.io/inject: disabled
  cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
  karpenter.sh/do-not-disrupt: "true"`)
	expect(t, got.ContainerSet, `
volumeMounts: [{name: argo-results, mountPath: /argo/results}, {name: tmp, mountPath: /tmp}]
containers:
  - {name: first, resources: {},
      args: ["--a={{=replace(inputs.parameters['a-b'], '$', '$$')}}!", $(HOME), /argo/results/first.out]}
  - {name: main, resources: {}, dependencies: [first]}`)
}

func TestASecretGoesOnlyToTheStepsThatAskForIt(t *testing.T) {
	got := templates(t,
		task("t",
			`workspaces: [{name: keys, optional: true, readOnly: true}, {name: source, optional: true, readOnly: true}],
steps: [{name: first, workspaces: [{name: keys, mountPath: ""}],
  args: [$(workspaces.keys.path), $(workspaces.source.path)]}, {name: last}]`))[0]
	first, last := got.ContainerSet.Containers[0], got.ContainerSet.Containers[1]
	expect(
		t,
		first.Args,
		`["{{=(inputs.parameters['keys-secret'] == '' ? '' : '/workspace/keys')}}", /workspace/source]`,
	)
	expect(t, first.VolumeMounts[0], `{name: workspace-keys, mountPath: /workspace/keys, readOnly: true}`)
	expect(t, got.Inputs.Artifacts, `[{name: source, path: /argo/artifacts/source, optional: true}]`)
	if len(last.VolumeMounts) != 1 || last.VolumeMounts[0].MountPath != "/workspace/source" {
		t.Errorf("the last step mounts %v", last.VolumeMounts)
	}
	if strings.Contains(got.PodSpecPatch, "optional") {
		t.Errorf("a misspelt Secret would pass for none:\n%s", got.PodSpecPatch)
	}
}

func TestTheApprovalBecomesASuspensionThatNeverEndsByItself(t *testing.T) {
	const approval, plan = `params: [{name: plan}], steps: [{name: await}]`,
		`results: [{name: id}], steps: [{name: plan}]`
	got := templates(t, task(approvalTask, approval), pipeline("p", `tasks: [
  {name: plan, taskSpec: {`+plan+`}},
  {name: approval, taskSpec: {`+approval+`}, timeout: 0s, params: [{name: plan, value: $(tasks.plan.results.id)}],
   when: [{input: $(tasks.plan.results.id), operator: notin, values: ["", "it's"]}]},
  {name: apply, runAfter: [approval], taskSpec: {steps: [{name: apply}]}}]`))
	expect(t, got[0].DAG.Tasks, `
- {name: plan, template: plan}
- name: approval
  template: approval
  depends: plan.Succeeded
  when: "{{=(tasks.plan.outputs.parameters.id) not in ['', 'it\\'s']}}"
  arguments: {parameters: [{name: plan, value: "{{tasks.plan.outputs.parameters.id}}"}]}
- {name: apply, template: apply, depends: approval}`)
	expect(t, got[2], `{name: approval, inputs: {parameters: [{name: plan}]}, suspend: {}}`)
}

func TestATaskSharesATemplateWithItsNamesake(t *testing.T) {
	const spec = `steps: [{name: s}]`
	for embedded, want := range map[string]string{
		spec:                     "[main, task]",
		`steps: [{name: other}]`: "[main, first, task]",
	} {
		var names []string
		for _, template := range templates(t, task("x", spec),
			pipeline("x", `tasks: [{name: first, taskSpec: {`+embedded+`}}]`)) {
			names = append(names, template.Name)
		}
		expect(t, names, want)
	}
}

func TestWhatCannotBeConvertedIsNamedAndBlocksNothing(t *testing.T) {
	const steps = `steps: [{name: s}]`
	for want, object := range map[string]metav1.Object{
		"step s: the field script":  task("x", `steps: [{name: s, script: ls}]`),
		"step s: the field onError": task("x", `steps: [{name: s, onError: continue}]`),
		"step s: the field when": task("x",
			`steps: [{name: s, when: [{input: a, operator: in, values: [b]}]}]`),
		"the field sidecars":                task("x", steps+`, sidecars: [{name: c}]`),
		"the variable $(steps.a.results.b)": task("x", `steps: [{name: s, args: [$(steps.a.results.b)]}]`),
		"the variable $(params.a) is in": task("x",
			`params: [{name: a}], steps: [{name: s, envFrom: [{configMapRef: {name: $(params.a)}}]}]`),
		"has double braces":                task("x", `steps: [{name: s, args: ["{{a}}"]}]`),
		"parameter a is an object":         task("x", steps+`, params: [{name: a, type: object}]`),
		"step wait has a name":             task("x", `steps: [{name: wait}, {name: s}]`),
		"result r is not one whole":        task("x", steps+`, results: [{name: r, value: fixed}]`),
		"two parameters would be named w-": task("x", steps+`, params: [{name: w-volume}], workspaces: [{name: w}]`),
		"differ in what they mount at /m": task("x",
			`steps: [{name: a, volumeMounts: [{name: a, mountPath: /m}]}, `+
				`{name: b, volumeMounts: [{name: b, mountPath: /m}]}]`),
		"the field finally":                  pipeline("x", `finally: [{name: a}]`),
		"task a: the field retries":          pipeline("x", `tasks: [{name: a, retries: 1, taskSpec: {`+steps+`}}]`),
		"task a: the field timeout":          pipeline("x", `tasks: [{name: a, timeout: 1m, taskSpec: {`+steps+`}}]`),
		"task a must be one of the catalog'": pipeline("x", `tasks: [{name: a, taskRef: {name: b}}]`),
	} {
		files := must(Generate(map[string]metav1.Object{"tasks/x.yaml": object, "tasks/z.yaml": task("z", steps)}))
		index := string(files["argo/README.md"])
		if !strings.Contains(index, "tasks/x.yaml can't be converted") || !strings.Contains(index, want) {
			t.Errorf("no %q in:\n%s", want, index)
		}
		if files["argo/x/x.yaml"] != nil || files["argo/z/z.yaml"] == nil {
			t.Errorf("%s: want a template for z alone", want)
		}
	}
}

// Argo checks no reference in an expression, and leaves one that it can't resolve as text.
func TestTheCatalogsTemplatesDeclareWhatTheyUse(t *testing.T) {
	use := regexp.MustCompile(`inputs\.parameters(?:\.([\w-]+)|\['([^']+)'\])`)
	var found []string
	for _, file := range must(filepath.Glob("../../../../catalog/argo/*/*.yaml")) {
		converted := parse[workflowTemplate](string(must(os.ReadFile(file))))
		found = append(found, converted.Metadata.Name)
		for _, template := range converted.Spec.Templates {
			text := string(must(json.Marshal(template)))
			for _, match := range use.FindAllStringSubmatch(text, -1) {
				if !slices.ContainsFunc(
					template.Inputs.Parameters,
					func(p parameter) bool { return p.Name == match[1]+match[2] },
				) {
					t.Errorf("%s: template %s does not declare %s", file, template.Name, match[0])
				}
			}
			if template.Name == "approval" && template.Suspend == nil {
				t.Errorf("%s: the approval is no suspension", file)
			}
		}
	}
	for _, promised := range []string{"helm-release", "helm-rollback", "helm-uninstall", "helm-release-gated",
		"helm-deploy", "helm-diff"} {
		if !slices.Contains(found, promised) {
			t.Errorf("%s has no template: catalog/argo/README.md says why", promised)
		}
	}
}
