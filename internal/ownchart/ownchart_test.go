package ownchart

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/catalog"
	"github.com/helmrun/helmrun/internal/version"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestConfigureAgreesWithThePackagedChart(t *testing.T) {
	const image = "registry.invalid/team/steps:1"
	var values map[string]any
	must(0, yaml.Unmarshal([]byte(`{engines: [tekton, argo], envFromSecret: proxy, controller: {image: c},
runner: {image: "`+image+`", nodeSelector: {pool: ci}, resources: {limits: {memory: 1Gi}}}}`), &values))
	chart := must(Load(os.DirFS("../../deploy/helmrun"), os.DirFS("../../catalog"), Release{Version: version.Default}))
	packaged := map[string]any{}
	for _, document := range strings.Split("\n"+string(must(Render(chart, values))), "\n---\n")[1:] {
		var object unstructured.Unstructured
		must(0, yaml.Unmarshal([]byte(document), &object.Object))
		packaged[object.GetKind()+"/"+object.GetName()] = object.Object["spec"]
	}

	checkout := os.DirFS("../..")
	objects := slices.Concat(must(catalog.Objects(checkout, image)), must(catalog.ArgoObjects(checkout, image)))
	must(0, Configure(chart, objects, values))
	for _, object := range objects {
		key, got := object.GetKind()+"/"+object.GetName(), string(must(yaml.Marshal(object.Object["spec"])))
		if diff := cmp.Diff(string(must(yaml.Marshal(packaged[key]))), got); diff != "" {
			t.Errorf("%s (-packaged +configured):\n%s", key, diff)
		}
		if object.GetKind() != "StepAction" && strings.Count(got, image) != strings.Count(got, "memory: 1Gi") {
			t.Errorf("a step of %s lacks the limit", key)
		}
	}
	must(0, Configure(chart, nil, nil))
}
