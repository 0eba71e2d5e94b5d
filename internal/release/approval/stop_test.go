package approval_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/approval"
)

func TestStopFailsAnApprovedGateUnlessItIsPassed(t *testing.T) {
	plan := &v1alpha1.ReleasePlan{}
	plan.UID, plan.Status.Decision = "0123456789abcdef", v1alpha1.PlanApproved
	parameters := "{parameters: [{name: plan, value: '" + plan.ID() + "'}]}"
	for before, want := range map[string]string{"Running": "Failed", "Succeeded": "Succeeded"} {
		workflow := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {namespace: home, name: run}
status:
  nodes:
    plan: {outputs: `+parameters+`}
    gate: {type: Suspend, displayName: approval, phase: `+before+`, inputs: `+parameters+`}`), workflow); err != nil {
			t.Fatal(err)
		}
		c := fake.NewClientBuilder().WithObjects(workflow).Build()
		told, err := approval.Stop(t.Context(), c, plan, v1alpha1.PlanRun{Namespace: "home", Name: "run"}, "closed")
		if !told || err != nil {
			t.Fatalf("a gate that is %s: told %t, with the error %v", before, told, err)
		}
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(workflow), workflow); err != nil {
			t.Fatal(err)
		}
		if got, _, _ := unstructured.NestedString(workflow.Object, "status", "nodes", "gate", "phase"); got != want {
			t.Errorf("a gate that was %s is %s, want %s", before, got, want)
		}
	}
}
