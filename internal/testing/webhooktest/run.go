package webhooktest

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Params returns a TaskRun's or PipelineRun's parameters that are not empty, to compare with an Event's Want.
func Params(run *unstructured.Unstructured) map[string]string {
	found := map[string]string{}
	list, _, _ := unstructured.NestedSlice(run.Object, "spec", "params")
	for _, entry := range list {
		param, _ := entry.(map[string]any)
		name, _ := param["name"].(string)
		if value, _ := param["value"].(string); value != "" {
			found[name] = value
		}
	}
	return found
}
