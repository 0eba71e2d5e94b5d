package policy

import (
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"
)

func TestTheRequiredPipelineCoversEveryNamespaceOfARelease(t *testing.T) {
	rules, err := Parse(map[string]string{Key: `namespaces:
- {match: "*", engines: [tekton], pipelines: [helm-release, mine]}
- {match: prod-lab, requiredPipeline: helm-release}
- {match: "prod-*", requiredPipeline: gated}
- {match: pay, requiredPipeline: audited}`})
	if err != nil {
		t.Fatal(err)
	}
	const annotated = "metadata: {annotations: {helmrun.dev/pipeline: mine}}\n"
	for _, test := range []struct{ namespace, fields, pipeline, refusal string }{
		{"dev", "", "helm-release", ""},
		{"dev", annotated, "mine", ""},
		{"prod-eu", "", "gated", ""},
		{"prod-lab", "", "helm-release", ""},
		{"prod-lab", "spec: {targetNamespace: prod-eu}", "gated", ""},
		{"prod-eu", "spec: {targetNamespace: prod-lab}", "gated", ""},
		{"dev", "spec: {targetNamespace: prod-eu}", "gated", ""},
		{"dev", "spec: {storageNamespace: prod-eu}", "gated", ""},
		{"dev", "spec: {targetNamespace: prod-eu, kubeConfig: {secretRef: {name: a}}}", "gated", ""},
		{"dev", "status: {storageNamespace: dev, history: [{namespace: prod-eu}]}", "gated", ""},
		{"dev", "status: {storageNamespace: prod-eu, history: [{namespace: dev}]}", "gated", ""},
		{"dev", "status: {inventory: {entries: [{id: prod-eu_web_apps_Deployment}]}}", "gated", ""},
		{"dev", "status: {inventory: {entries: [{id: _prod-eu__Namespace}]}}", "gated", ""},
		{"dev", "status: {inventory: {entries: [{id: dev_prod-eu__ConfigMap}]}}", "helm-release", ""},
		{"dev", annotated + "spec: {targetNamespace: prod-eu}", "", "requires Pipeline gated in namespace prod-eu"},
		{"pay", "spec: {targetNamespace: prod-eu}", "", "audited in namespace pay and Pipeline gated in"},
	} {
		hr := &helmv2.HelmRelease{}
		if err := yaml.Unmarshal([]byte(test.fields), hr); err != nil {
			t.Fatal(err)
		}
		hr.Namespace, hr.Name = test.namespace, "web"
		pipeline, err := rules.Pipeline(hr)
		refusedAsWanted := err != nil && test.refusal != "" && strings.Contains(err.Error(), test.refusal)
		if pipeline != test.pipeline || err != nil && !refusedAsWanted {
			t.Errorf("%s in %s: got %q and %v, want %q and %q",
				test.fields, test.namespace, pipeline, err, test.pipeline, test.refusal)
		}
	}
}
