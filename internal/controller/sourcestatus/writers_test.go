package sourcestatus_test

import (
	"fmt"
	"testing"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// These tests leave source-controller's signs. test/flux runs the real one.

const withFinalizer = "metadata: {finalizers: [finalizers.fluxcd.io]}"

func deploySourceController(r *rig, args string) {
	r.T.Helper()
	r.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment,
		metadata: {name: source-controller, labels: {app.kubernetes.io/component: source-controller}},
		spec: {selector: {matchLabels: {app: sc}}, template: {metadata: {labels: {app: sc}},
			spec: {containers: [{name: manager, image: registry.invalid/source-controller, args: [%s]}]}}}}`, args))
}

func expectUntouched(r *rig, sources ...releasetest.Source) {
	r.T.Helper()
	for _, s := range sources {
		r.Equal("the conditions and events of "+s.String(), []any{s.Status().Conditions, s.Events()}, "[[] []]")
	}
}

func TestASourceControllersSourcesAreLeftUntilItIsGone(t *testing.T) {
	r := newRig(t)
	// It is deployed and has yet to start, so nothing has its finalizer but the source that it served before.
	deploySourceController(r, `--log-level, info, "--watch-label-selector=!other"`)
	sources := r.SourcesOfEachKind()
	served := r.ApplySource("HelmRepository", "served", "url: %q", r.Repo.URL)
	served.Patch(withFinalizer)
	r.PatchStatusOf(served.Ref(), `{observedGeneration: 1, url: "http://source-controller.invalid/index.yaml",
		conditions: [{type: ArtifactInStorage, status: "True", reason: Succeeded, message: stored,
			lastTransitionTime: "2026-01-01T00:00:00Z"}]}`)
	version := served.Object().GetResourceVersion()
	start(r)
	awaitWitness(r, "outside-its-shard", "metadata: {labels: {other: shard}}")
	expectUntouched(r, sources...)

	// Its finalizer speaks for it while it is being installed again.
	r.Remove("apps/v1/Deployment/source-controller")
	r.Source("HelmRepository", "outside-its-shard").Request()
	r.Equal("the version of the source with its finalizer", served.Object().GetResourceVersion(), version)
	expectUntouched(r, sources...)

	served.Patch("metadata: {finalizers: null}")
	served.Await(ready)
	expect(r, served, kstatus.CurrentStatus, ready)
	r.Equal("the old URL", r.Field(served.Ref(), "status", "url"), nil)
	for _, s := range sources {
		s.Await("Ready=True")
	}
}

func TestATenantsDeploymentSilencesNoOtherNamespace(t *testing.T) {
	r := newRig(t)
	deploySourceController(r.NewNamespace(), "--watch-all-namespaces")
	start(r)
	r.Source("HelmRepository", "charts").Await(ready)
}

func TestAnotherWriterIsNotFought(t *testing.T) {
	r := newRig(t)
	sources := r.SourcesOfEachKind()
	index, static := sources[0], sources[len(sources)-1]
	start(r)
	static.Await(ready)
	index.Await(ready)
	const emptied = "{observedGeneration: null, conditions: null, artifact: null}"
	r.PatchStatusOf(static.Ref(), emptied)
	r.PatchStatusOf(index.Ref(), emptied)
	index.Await(ready)
	awaitWitness(r, "witness")
	r.Equal("the status that source-controller would empty again", static.Status().Conditions, "[]")
	static.Request()
	static.Await(ready)
}

func TestOnlyTheShardsSourcesGetAStatus(t *testing.T) {
	r := newRig(t)
	start(r, "--watch-label-selector=shard=a")
	awaitWitness(r, "ours", "metadata: {labels: {shard: a}}")
	expectUntouched(r, r.Source("HelmRepository", "charts"))
}

func TestItCanBeTurnedOff(t *testing.T) {
	r := newRig(t)
	off := start(r, "--source-status=false")
	r.Create("web")
	r.AwaitRevision("web", 1)
	start(r, "--watch-label-selector=shard=a")
	awaitWitness(r, "ours", "metadata: {labels: {shard: a}}")
	r.Equal("writes", off.writes.Load(), 0)
}
