package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// pipelineWith makes a Pipeline named for the rig's namespace, whose one step has these fields.
func pipelineWith(r *rig, step string) {
	r.T.Helper()
	home := r.In(names.Namespace)
	home.Apply(fmt.Sprintf(`{apiVersion: tekton.dev/v1, kind: Pipeline, metadata: {name: %s}, spec: {
  params: [{name: helmrelease}, {name: source-revision, default: ""}],
  tasks: [{name: gate, taskSpec: {steps: [{name: check, command: [sh], %s,
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false,
      capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}}]}}`,
		r.Namespace, step))
	removeLater(home, "tekton.dev/v1/Pipeline/"+r.Namespace)
}

// removeLater is for an object outside the test's own namespace.
func removeLater(r *rig, ref string) {
	object := r.Object(ref)
	r.T.Cleanup(func() { r.Must(r.Client.Delete(context.WithoutCancel(r.T.Context()), object)) })
}

func TestARunThatCannotStartSaysSoAndTheLocalEngineFreesIt(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for name, test := range map[string]struct {
		prepare   func(*rig)
		condition string
		message   []string
	}{
		// Tekton soon gives up on an image, so that either reason may be seen.
		"image": {
			func(r *rig) { pipelineWith(r, "image: '"+sandboxRegistry(r)+"/absent:1'") },
			"Ready=False", []string{"task gate", "pull", "/absent:1"},
		},
		"quota": {
			func(r *rig) {
				home, resource := r.In(names.Namespace), "example.com/"+r.Namespace
				forbidWidgets(home, r.Namespace, resource)
				removeLater(home, "v1/ResourceQuota/"+r.Namespace)
				pipelineWith(r, "image: '$IMAGE', computeResources: {limits: {"+resource+": 1}}")
			},
			"Ready=False/RunNotStarted", []string{"can't start: task gate", "exceeded quota: $NS"},
		},
		"unschedulable": {
			func(r *rig) { pipelineWith(r, "image: '$IMAGE', computeResources: {limits: {example.com/gadget: 1}}") },
			"Ready=False/RunNotStarted",
			[]string{"can't start: task gate", "is unschedulable", "Insufficient example.com/gadget"},
		},
		"no Pipeline": {func(*rig) {}, "Ready=False/RunFailed", []string{`"$NS" not found`}},
	} {
		t.Run(name, func(t *testing.T) {
			onTekton(t, func(r *rig) {
				test.prepare(r)
				r.CreateWith("web", "annotations: {helmrun.dev/pipeline: $NS}")
				r.Await("web", test.condition, test.message...)
				awaitText(r, func() string { return r.Events("web") }, test.message...)

				r.Patch("web", "metadata: {annotations: {helmrun.dev/pipeline: null, helmrun.dev/engine: local}}")
				r.Equal("retries spent", r.AwaitRevision("web", 1).Status.InstallFailures, 0)
			})
		})
	}
}

func TestARollbackDoesNotWaitForARunThatCannotStart(t *testing.T) {
	testenv.Slow(t)
	locally(t, func(r *rig) {
		r.Create("web", "values: {message: sound}")
		r.AwaitRevision("web", 1)
		r.Edit("web", "values: {message: faulty}")
		r.AwaitRevision("web", 2)
		pipelineWith(r, "image: '$IMAGE', computeResources: {limits: {example.com/gadget: 1}}")
		r.Patch(
			"web",
			"{metadata: {annotations: {helmrun.dev/pipeline: $NS, helmrun.dev/engine: tekton}}, "+
				"spec: {values: {message: mended}}}",
		)
		r.Await("web", "Ready=False/RunNotStarted")

		helmrun(r, "rollback", "web").expect(0, "is held at revision 3, a rollback to revision 1")
		r.Equal("message", r.Message("web"), "sound")
	})
}
