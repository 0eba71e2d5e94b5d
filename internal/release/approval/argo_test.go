package approval

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestAPlanHasOnlyItsOwnGate(t *testing.T) {
	workflow := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(`
status:
  nodes:
    plan-a: {type: Pod, outputs: {parameters: [{name: plan, value: a}]}}
    plan-b: {type: Pod, outputs: {parameters: [{name: plan, value: b}]}}
    gate-a: {id: gate-a, type: Suspend, displayName: approval, inputs: {parameters: [{name: plan, value: a}]}}
    gate-b: {id: gate-b, type: Suspend, displayName: approval, inputs: {parameters: [{name: plan, value: b}]}}
    gate-c: {id: gate-c, type: Suspend, displayName: approval, inputs: {parameters: [{name: plan, value: c}]}}
    pause: {id: pause, type: Suspend, displayName: pause, inputs: {parameters: [{name: plan, value: a}]}}
`), &workflow.Object); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{"a": "[gate-a]", "b": "[gate-b]", "c": "[]"} {
		var got []any
		for _, gate := range gatesIn(workflow, id) {
			got = append(got, gate["id"])
		}
		if fmt.Sprint(got) != want {
			t.Errorf("plan %s has the gates %v, want %s", id, got, want)
		}
	}
}
