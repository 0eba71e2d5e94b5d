package releasetest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DatabaseCRD defines the kind Database in $NS.test/v1, with a status that only a test writes.
const DatabaseCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: databases.$NS.test},
  spec: {group: $NS.test, scope: Namespaced, names: {kind: Database, plural: databases},
    versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// Job returns one that never runs on an API server with no controllers.
func Job(name string) string {
	return "{apiVersion: batch/v1, kind: Job, metadata: {name: " + name + "}, " +
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: registry.invalid/a}]}}}}"
}

// CompleteJob writes the status that the Job controller gives a Job which has succeeded.
func (r *Rig) CompleteJob(name string) {
	r.T.Helper()
	r.PatchStatusOf("batch/v1/Job/"+name, `{succeeded: 1,
		startTime: "2020-01-01T00:00:00Z", completionTime: "2020-01-01T00:01:00Z",
		conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}`)
}

// SetReady writes the Ready condition of a custom resource, as its operator would.
func (r *Rig) SetReady(ref string, ready bool) {
	r.T.Helper()
	condition := `{type: Ready, status: "False", reason: Creating, message: the volume is being made}`
	if ready {
		condition = `{type: Ready, status: "True"}`
	}
	r.PatchStatusOf(ref, "conditions: ["+condition+"]")
}

// PatchStatusOf merges a patch into the status of an object, given as for Object.
func (r *Rig) PatchStatusOf(ref, status string) {
	r.T.Helper()
	r.Field(ref)
	patch := fmt.Appendf(nil, `{"status": %s}`, r.toJSON(status))
	r.Must(r.Client.Status().Patch(r.T.Context(), r.Object(ref), client.RawPatch(types.MergePatchType, patch)))
}
