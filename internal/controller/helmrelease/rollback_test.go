package helmrelease_test

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// upgraded makes a release with a revision for each message.
func upgraded(r *rig, spec string, messages ...string) {
	r.T.Helper()
	r.Create("web", spec, "values: {message: "+messages[0]+"}")
	r.AwaitRevision("web", 1)
	for i, message := range messages[1:] {
		r.Edit("web", "values: {message: "+message+"}")
		r.AwaitRevision("web", i+2)
	}
}

// askToRollBack returns once the controller has dealt with the request.
func askToRollBack(r *rig, revision string) *helmv2.HelmRelease {
	r.T.Helper()
	r.Patch("web", fmt.Sprintf("metadata: {annotations: {%s: %q}}", names.RollbackAnnotation, revision))
	return r.Until(
		"web",
		"the end of the request",
		func(hr *helmv2.HelmRelease) bool { return hr.Annotations[names.RollbackAnnotation] == "" },
	)
}

func TestARollbackHolds(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	upgraded(r, "", "first", "second")
	hr := askToRollBack(r, "previous")
	r.Expect(hr, "Stalled=True/Held", "revision 3, a rollback to revision 1 by run "+releasetest.LastRun(hr).Name,
		"helmrun resume web -n $NS")
	r.Expect(hr, "Ready=False/Held")
	r.Equal("history", []any{hr.Status.History[0].Version, hr.Status.History[0].Action}, "[3 rollback]")

	for name, disturb := range map[string]func(){
		"an edit that changes nothing": func() { r.Edit("web", "{interval: 50ms, values: {message: second}}") },
		"a reset":                      func() { r.Request("web", "reset") },
		"a suspension": func() {
			r.Edit("web", "suspend: true")
			r.AwaitObserved("web")
			r.Edit("web",
				"suspend: false")
		},
		"a restart that loses the status": func() {
			stop()
			hr := r.Get("web")
			hr.Status = helmv2.HelmReleaseStatus{}
			r.Must(r.Client.Status().Update(t.Context(), hr))
			stop = start(r)
		},
	} {
		disturb()
		r.Request("web")
		r.Await("web", "Stalled=True/Held")
		r.Equal("records after "+name, r.Records("web"), "1:superseded 2:superseded 3:deployed")
		r.Equal("message after "+name, r.Message("web"), "first")
	}
}

func TestWhatLiftsAHold(t *testing.T) {
	for name, lift := range map[string]func(*rig){
		"values":        func(r *rig) { r.Edit("web", "values: {message: third}") },
		"a new version": func(r *rig) { r.Repo.Add(r.App("1.1.0")); r.Request("web") },
		"metadata":      func(r *rig) { r.Edit("web", "commonMetadata: {labels: {a: b}}") },
		"a force":       func(r *rig) { r.Request("web", "force") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			start(r)
			upgraded(r, "", "first", "second")
			r.Expect(askToRollBack(r, "1"), "Stalled=True/Held")
			lift(r)
			r.ExpectPlain(r.AwaitRevision("web", 4))
		})
	}
}

func TestRevertingTheSpecLiftsAHoldForGood(t *testing.T) {
	r := newRig(t)
	start(r)
	upgraded(r, "", "first", "second")
	askToRollBack(r, "previous")
	r.Edit("web", "values: {message: first}")
	r.AwaitRevision("web", 3)
	r.Edit("web", "values: {message: second}")
	r.AwaitRevision("web", 4)
}

func TestASecondRollbackGoesFurtherBack(t *testing.T) {
	r := newRig(t)
	start(r)
	upgraded(r, "maxHistory: 0", "first", "second", "third")
	askToRollBack(r, "previous")
	r.Equal("message", r.Message("web"), "second")
	askToRollBack(r, "previous")
	r.Equal("message", r.Message("web"), "first")
	askToRollBack(r, "1")
	r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:superseded 4:superseded 5:deployed")
	r.Await("web", "Stalled=True/Held")
}

func TestRollbacksThatAreRefused(t *testing.T) {
	r := newRig(t)
	start(r)
	upgraded(r, "", "first")
	for revision, why := range map[string]string{
		"7":        "has no revision 7. It has: 1 (deployed)",
		"previous": "has no good revision before revision 1. Name one of: 1 (deployed)",
		"-1":       `is "-1", but must be a number`,
	} {
		r.Expect(askToRollBack(r, revision), "Ready=True")
		r.AwaitEvent("web", why)
	}
	r.Equal("runs", r.Runs("web"), 1)
}

func TestARollbackNeedsNoSourceAndIgnoresASuspension(t *testing.T) {
	r := newRig(t)
	start(r)
	upgraded(r, "", "first", "second")
	r.Remove("source.toolkit.fluxcd.io/v1/HelmRepository/charts")
	r.Await("web", "Ready=False/SourceNotReady")
	r.Edit("web", "suspend: true")
	r.Expect(askToRollBack(r, "previous"), "Stalled=True/Held")
	r.Equal("message", r.Message("web"), "first")

	r.Edit("web", "suspend: false")
	r.Await("web", "Ready=False/Held", "Meanwhile", "HelmRepository $NS/charts")
	r.Apply(
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {url: "` +
			r.Repo.URL + `"}}`,
	)
	r.Until("web", "the source's return",
		func(hr *helmv2.HelmRelease) bool { return !r.Has(hr, "Ready=False", "Meanwhile") })
	r.Await("web", "Stalled=True/Held")
	r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")
}

// whileBad keeps a release waiting, for far longer than any test, while its message is "bad".
const whileBad = `{timeout: 1h, ` +
	`healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "!has(data.message) || data.message != 'bad'"}]}`

func awaitBad(r *rig) {
	r.T.Helper()
	r.AwaitObject("v1/ConfigMap/web")
	r.Until("web", "the bad message", func(*helmv2.HelmRelease) bool { return r.Message("web") == "bad" })
}

func TestAFixOvertakesABrokenRollout(t *testing.T) {
	r := newRig(t)
	start(r, "--max-runs=1")
	upgraded(r, whileBad, "first")
	r.Edit("web", "upgrade: {cleanupOnFail: true, remediation: {retries: 1}}", `values: {message: bad, objects: {
  extra: "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}"}}`, "commonMetadata: {labels: {mistake: here}}")
	awaitBad(r)
	r.Create("queued", whileBad, "values: {message: bad}")
	r.Await("queued", "Reconciling=True", "Waiting for a turn")

	r.Edit("web", "{values: {message: fixed, objects: null}, commonMetadata: null}")
	hr := r.AwaitRevision("web", 3)
	r.Equal("records", r.Records("web"), "1:superseded 2:failed 3:deployed")
	r.Equal("retries spent", hr.Status.UpgradeFailures, 0)
	r.AwaitEvent("web", "Normal HealthCheckCanceled Helm upgrade was interrupted")
	r.Equal(
		"what only the broken revision had",
		[]any{r.Object("v1/ConfigMap/extra") != nil, r.Object("v1/ConfigMap/web").GetLabels()["mistake"]},
		"[false ]",
	)
}

func TestAFixOvertakesABrokenInstall(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: '{message: bad}'}}")
	r.Create("web", whileBad, "valuesFrom: [{kind: ConfigMap, name: values}]")
	awaitBad(r)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: '{message: fixed}'}}")
	r.Await("web", "Ready=True/InstallSucceeded", "web.v2")
}

func TestARollbackOrADeletionOvertakesABrokenRollout(t *testing.T) {
	r := newRig(t)
	start(r)
	upgraded(r, whileBad, "first")
	r.Edit("web", "values: {message: bad}")
	awaitBad(r)
	r.Expect(askToRollBack(r, "previous"), "Stalled=True/Held", "rollback to revision 1")
	r.Equal("records", r.Records("web"), "1:superseded 2:failed 3:deployed")

	r.Request("web", "force")
	awaitBad(r)
	r.Delete("web")
	r.Equal("records", r.Records("web"), "")
}

func TestNeitherAHookNorTheSameStateIsOvertaken(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", "{timeout: 1h, values: {tests: null, objects: {hook: "+
		`"{apiVersion: v1, kind: Pod, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}, `+
		`spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}"}}}`)
	r.AwaitObject("v1/Pod/hook")
	const lease = "coordination.k8s.io/v1/Lease/helmrun.web"
	asked := func() bool { return r.Object(lease).GetAnnotations()["helmrun.dev/overtaken-by"] != "" }
	renewal := func() {
		renewed := r.Field(lease, "spec", "renewTime")
		r.Until("web", "a renewal of the lock",
			func(*helmv2.HelmRelease) bool { return r.Field(lease, "spec", "renewTime") != renewed })
	}
	r.Edit("web", "maxHistory: 9")
	renewal()
	r.Equal("an edit that changes nothing asked the run to yield", asked(), false)

	r.Edit("web", "values: {message: newer}")
	r.Until("web", "the request to yield", func(*helmv2.HelmRelease) bool { return asked() })
	renewal()
	renewal()
	r.Equal("records while the hook runs", r.Records("web"), "1:pending-install")

	hook := r.Object("v1/Pod/hook")
	hook.Object["status"] = map[string]any{"phase": "Succeeded"}
	r.Must(r.Client.Status().Update(t.Context(), hook))
	r.AwaitRevision("web", 2)
	r.Equal("records", r.Records("web"), "1:superseded 2:deployed")
}
