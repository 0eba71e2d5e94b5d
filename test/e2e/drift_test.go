package e2e

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestDriftIsCorrected(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Create("web", "driftDetection: {mode: enabled}", "values: {workload: ready}")
		r.AwaitRevision("web", 1)
		r.Await("web", "Healthy=True/Running", "2 of 2 objects")
		r.Await("web", "Drifted=False")

		edit := client.RawPatch(
			types.MergePatchType,
			[]byte(`{"spec": {"template": {"spec": {"terminationGracePeriodSeconds": 7}}}}`),
		)
		r.Must(r.Client.Patch(r.T.Context(), r.Object("apps/v1/Deployment/web"), edit, client.FieldOwner("editor")))
		r.AwaitEvent("web", "Warning DriftDetected")
		r.Await("web", "LastRun=True/Succeeded", "Attempt 2 ")
		r.AwaitEvent("web", "Normal DriftCorrected")
		r.Await("web", "Drifted=False")
		r.Await("web", "Healthy=True")
		r.Equal(
			"the grace period",
			r.Field("apps/v1/Deployment/web", "spec", "template", "spec", "terminationGracePeriodSeconds"),
			0,
		)
		r.Equal("records", r.Records("web"), "1:deployed")
	})
}
