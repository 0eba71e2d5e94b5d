package status_test

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/release/status"
)

func TestTheStoredHealthyConditionOpens(t *testing.T) {
	for message, want := range map[string]status.Health{
		"Revision 12: 3 of 4 objects are ready": {Phase: status.HealthUnhealthy, Revision: 12, Detail: "3 of 4 objects are ready"},
		"Release shop/web is not installed":     {Phase: status.HealthUnhealthy, Detail: "Release shop/web is not installed"},
	} {
		hr := &helmv2.HelmRelease{}
		hr.Status.Conditions = []metav1.Condition{{Type: "Healthy", Status: metav1.ConditionFalse, Reason: "Unhealthy", Message: message}}
		if got := status.HealthOf(hr); got != want {
			t.Errorf("%q is read as %+v, want %+v", message, got, want)
		}
		if events := status.SetHealth(hr, want); len(events) > 0 || hr.Status.Conditions[0].Message != message {
			t.Errorf("writing %q back gave %q and the events %v", message, hr.Status.Conditions[0].Message, events)
		}
	}
}
