package flux

import (
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// This file stands in for Tekton, and for the pods of the runs that dffee3b left in flight.

const (
	inFlightFile = "in-flight.yaml"
	finishedFile = "finished.yaml"
)

func runName(r *rig, release string, attempt int) string {
	r.T.Helper()
	return engine.RunName(r.Get(release), attempt)
}

func pipelineRunRef(name string) string { return "tekton.dev/v1/PipelineRun/" + name }

func leaseRef(release string) string { return "coordination.k8s.io/v1/Lease/helmrun." + release }

func mergePatch(r *rig, ref, patch string) {
	r.T.Helper()
	r.AwaitObject(ref)
	r.Must(r.Client.Patch(r.T.Context(), r.Object(ref), client.RawPatch(types.MergePatchType, []byte(patch))))
}

// prolongLeases keeps every Lease from expiring, however slow the test is, until expireLease is called.
func prolongLeases(r *rig) {
	r.T.Helper()
	var leases coordinationv1.LeaseList
	r.Must(r.Client.List(r.T.Context(), &leases, client.InNamespace(r.Namespace)))
	for _, lease := range leases.Items {
		lease.Spec.LeaseDurationSeconds = new(int32(time.Hour.Seconds()))
		r.Must(r.Client.Update(r.T.Context(), &lease))
	}
}

// expireLease spares the test the 30 s for which the Lease of a dead run lasts.
func expireLease(r *rig, release string) {
	r.T.Helper()
	mergePatch(r, leaseRef(release), `{"spec": {"leaseDurationSeconds": 1}}`)
}

// endPipelineRun writes a run's outcome as Tekton does. A run with no problem has succeeded.
func endPipelineRun(r *rig, name, problem string) {
	r.T.Helper()
	status, reason := "True", "Succeeded"
	if problem != "" {
		status, reason = "False", "Failed"
	}
	mergePatch(r, pipelineRunRef(name), fmt.Sprintf(`{"status": {"conditions": [
		{"type": "Succeeded", "status": %q, "reason": %q, "message": %q, "lastTransitionTime": %q}]}}`,
		status, reason, problem, time.Now().UTC().Format(time.RFC3339)))
}

// runPipelineRun waits for the controller to create a PipelineRun, and carries it out with today's steps.
func runPipelineRun(r *rig, name, pipeline string, steps []run.Step) {
	r.T.Helper()
	r.AwaitObject(pipelineRunRef(name))
	r.Equal("the Pipeline of "+name, r.Field(pipelineRunRef(name), "spec", "pipelineRef", "name"), pipeline)
	r.Equal("the problem of "+name, runSteps(r, steps), "")
	endPipelineRun(r, name, "")
}

// finishStoredRun repeats the writes with which dffee3b's steps finished a release's run.
func finishStoredRun(r *rig, release string, attempt int) {
	r.T.Helper()
	name := runName(r, release, attempt)
	// That status step writes these conditions only if it finds its run still open, in these very words.
	r.Expect(r.Get(release), "LastRun=Unknown/Running",
		fmt.Sprintf("Attempt %d is run %s on engine tekton", attempt, name))

	inFlight := storedObjects(r, inFlightFile)
	for _, after := range storedObjects(r, finishedFile) {
		ofRelease := after.GetName() == release || after.GetLabels()[names.RunNameLabel] == release
		if !ofRelease || after.GetKind() == "PipelineRun" {
			continue
		}
		before := inFlight[slices.IndexFunc(inFlight, func(object *unstructured.Unstructured) bool {
			return object.GetUID() == after.GetUID()
		})]
		after.SetResourceVersion(before.GetResourceVersion())
		after.SetManagedFields(before.GetManagedFields())
		if after.GetKind() == "HelmRelease" {
			r.Must(r.Client.Status().Patch(r.T.Context(), after, client.MergeFrom(before)))
		} else {
			r.Must(r.Client.Patch(r.T.Context(), after, client.MergeFrom(before)))
		}
	}
	r.Remove(leaseRef(release))
	endPipelineRun(r, name, "")
}
