package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/hack/gen/catalog/argo"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// argoDoc returns the YAML block of docs/guides/argo.md that holds a text.
func argoDoc(r *rig, text string) string {
	r.T.Helper()
	doc, err := os.ReadFile("../../docs/guides/argo.md")
	r.Must(err)
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(doc), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	r.T.Fatalf("docs/guides/argo.md has no YAML with %q", text)
	return ""
}

// withoutController makes the rig's namespace restricted, and gives it the Argo guide's account and some templates.
func withoutController(r *rig, templates ...string) {
	r.T.Helper()
	r.Apply(
		"{apiVersion: v1, kind: Namespace, " +
			"metadata: {name: $NS, labels: {pod-security.kubernetes.io/enforce: restricted}}}",
	)
	account, err := os.ReadFile("../../tasks/rbac/helm-deployer.yaml")
	r.Must(err)
	r.Apply(string(account))
	r.Apply(argoDoc(r, "workflowtaskresults"))
	for _, name := range templates {
		spec, err := json.Marshal(r.In(names.Namespace).Field("argoproj.io/v1alpha1/WorkflowTemplate/"+name, "spec"))
		r.Must(err)
		r.Apply(
			fmt.Sprintf(
				"{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: %s}, spec: %s}",
				name,
				spec,
			),
		)
	}
}

// submit starts a template whole. spec holds further fields.
func submit(r *rig, name, template, spec string) workflow {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: %s},
  spec: {serviceAccountName: helm-deployer, workflowTemplateRef: {name: %s}, %s}}`, name, template, spec))
	return workflow{r, name}
}

// outputs returns the output parameters of the node that has a short name.
func (w workflow) outputs(node string) map[string]any {
	w.T.Helper()
	outputs := map[string]any{}
	nodes, _ := w.Field(w.ref(), "status", "nodes").(map[string]any)
	for _, item := range nodes {
		if fields, _ := item.(map[string]any); fields["displayName"] == node {
			list, _, _ := unstructured.NestedSlice(fields, "outputs", "parameters")
			for _, item := range list {
				output, _ := item.(map[string]any)
				outputs[fmt.Sprint(output["name"])] = output["value"]
			}
		}
	}
	return outputs
}

func TestTheDocsWorkflowDeploysThroughTemplateRef(t *testing.T) {
	onArgo(t, func(r *rig) {
		withoutController(r, "helm-deploy", "helm-diff")
		r.Secret("web-values", map[string][]byte{"values.yaml": []byte("password: canary-$$-{{workflow.name}}")})
		r.Apply(
			strings.NewReplacer("generateName: web-", "name: pasted", "https://charts.example.com", r.Repo.URL).
				Replace(argoDoc(r, "templateRef:")),
		)
		run := workflow{r, "pasted"}
		run.expect("Succeeded", "app@1.0.0")
		diff, deploy := run.outputs("diff"), run.outputs("deploy")
		r.Equal(
			"outputs",
			[]any{diff["changed"], deploy["action"], deploy["revision"], deploy["chart-version"]},
			"[true install 1 1.0.0]",
		)
		r.Equal("the digest", deploy["chart-digest"], diff["chart-digest"])
		r.Must(lacking(r, fmt.Sprint(deploy["chart_ARTIFACT_INPUTS"]), `"digest":"sha256:`))
		r.Must(
			lacking(
				r,
				fmt.Sprint(r.Field("v1/ConfigMap/web", "data", "values")),
				`"password":"canary-$$-{{workflow.name}}"`,
			),
		)
		if told := fmt.Sprint(run.log(), r.Object(run.ref())); strings.Contains(told, "canary") {
			r.T.Errorf("the Secret's value shows:\n%s", told)
		}
	})
}

func TestArgoKeepsTextAndTakesArtifactsAndVolumes(t *testing.T) {
	onArgo(t, func(r *rig) {
		// The role lets a step look its own arguments up, which must not undo the template's escaping.
		withoutController(r, "helm-deploy")
		const text = "--x \"a\" 'b' `c` pa$$word $(ARGO_NODE_ID) $(ls) \\n <&> {{ .Release.Name }}\nsecond line"
		values, err := json.Marshal(map[string]string{"message": text})
		r.Must(err)
		r.Apply(
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: files}, data: {more.yaml: 'message: from a volume'}}",
		)
		artifact := submit(
			r,
			"artifact",
			"helm-deploy",
			fmt.Sprintf(`securityContext: {runAsUser: 1000680000}, arguments: {
  parameters: [{name: chart, value: .}, {name: release, value: one}, {name: values, value: %q}],
  artifacts: [{name: source, http: {url: "%s/app-1.0.0.tgz"}}]}`, values, r.Repo.URL),
		)
		volume := submit(
			r,
			"volume",
			"helm-deploy",
			fmt.Sprintf(`volumes: [{name: mine, configMap: {name: files}}], arguments: {parameters: [
  {name: repo, value: %q}, {name: chart, value: app}, {name: release, value: two},
  {name: values-files, value: more.yaml}, {name: source-volume, value: mine}]}`, r.Repo.URL),
		)
		incomplete := submit(r, "incomplete", "helm-deploy", "")

		artifact.expect("Succeeded")
		r.Equal("the text", r.Message("one"), text)
		volume.expect("Succeeded")
		r.Equal("the values file", r.Message("two"), "from a volume")
		incomplete.expect("Failed")
		r.Must(
			lacking(
				r,
				fmt.Sprint(r.Field(incomplete.ref(), "status", "message")),
				"inputs.parameters.chart was not supplied",
			),
		)
	})
}

// The catalog has no array parameter, skipped result or shared folder for the other tests to cover.
func TestAConvertedPipelineMeansWhatItDoesOnTekton(t *testing.T) {
	onArgo(t, func(r *rig) {
		withoutController(r)
		task := r.Expand(
			`{params: [{name: words, type: array, default: []}], results: [{name: said}],
  workspaces: [{name: files, optional: true}],
  steps: [{name: say, image: "$IMAGE", securityContext: ` + restricted + `,
  command: [sh, -c, 'ls $(workspaces.files.path)/ >$0; printf "<%s>" "$@" >>$0', $(results.said.path)],
  args: ["it's", "$(params.words[*])"]}]}`,
		)
		var pipeline tektonv1.Pipeline
		r.Must(
			yaml.UnmarshalStrict(
				[]byte(
					`{metadata: {name: say},
  spec: {params: [{name: words, type: array}], workspaces: [{name: shared, optional: true}],
  results: [{name: first, value: $(tasks.first.results.said)}, {name: skipped, value: $(tasks.skipped.results.said)},
    {name: last, value: $(tasks.last.results.said)}],
  tasks: [{name: first, params: [{name: words, value: "$(params.words[*])"}], taskSpec: `+task+`},
    {name: skipped, when: [{input: $(tasks.first.results.said), operator: in, values: [other]}], taskSpec: `+task+`},
    {name: last, runAfter: [skipped], workspaces: [{name: files, workspace: shared}], taskSpec: `+task+`}]}}`,
				),
				&pipeline,
			),
		)
		files, err := argo.Generate(map[string]metav1.Object{"say.yaml": &pipeline})
		r.Must(err)
		r.Apply(string(files["argo/say/say.yaml"]))
		run := submit(r, "say", "say", `arguments: {parameters: [{name: words, value: "a \"b\"\n$$c: #d\n"}]}`)
		run.expect("Succeeded")
		r.Equal("outputs", run.outputs("say"), `map[first:<it's><a "b"><$$c: #d> last:<it's> skipped:]`)
	})
}
