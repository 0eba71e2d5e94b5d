package ownchart

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/names"
)

// Configure writes values into objects of the catalog that have their image already, for an installer that applies
// them outside the release. The chart's own template does the work, so both ways of installing give the same objects.
func Configure(c *chart.Chart, objects []*unstructured.Unstructured, values map[string]any) error {
	only := chart.Chart{Metadata: c.Metadata, Values: maps.Clone(c.Values)}
	only.Templates = slices.DeleteFunc(slices.Clone(c.Templates), func(file *chart.File) bool {
		return file.Name != "templates/catalog.yaml" && file.Name != "templates/_helpers.tpl"
	})
	key := func(object *unstructured.Unstructured) string { return object.GetKind() + "/" + object.GetName() }
	byKey := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		data, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		folder := "catalog/tekton/"
		if object.GetKind() == "WorkflowTemplate" {
			folder = "catalog/argo/"
		}
		byKey[key(object)] = object
		only.Files = append(only.Files, &chart.File{Name: folder + key(object) + ".yaml", Data: data})
	}
	given := map[string]any{}
	maps.Copy(given, values)
	runner := map[string]any{}
	if set, ok := given["runner"].(map[string]any); ok {
		maps.Copy(runner, set)
	}
	runner["image"] = "unused"
	given["runner"], given["engines"], given["catalog"] = runner, []any{names.TektonEngine, names.ArgoEngine}, map[string]any{"install": true}
	text, err := Render(&only, given)
	if err != nil {
		return fmt.Errorf("writing the chart's values into the catalog: %w", err)
	}
	for _, document := range bytes.Split(append([]byte("\n"), text...), []byte("\n---\n"))[1:] {
		configured := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(document, configured); err != nil {
			return err
		}
		byKey[key(configured)].Object["spec"] = configured.Object["spec"]
	}
	return nil
}
