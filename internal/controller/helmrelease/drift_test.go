package helmrelease_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const patience = releasetest.Patience

func same(got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("got %q, want %q", fmt.Sprint(got), fmt.Sprint(want))
	}
	return nil
}

func tamper(r *rig) { edit(r, "v1/ConfigMap/web", `{"data": {"message": "tampered"}}`) }

// awaitCorrected waits until the run numbered so has put the message back, and the monitor has seen that.
func awaitCorrected(r *rig, attempt int) *helmv2.HelmRelease {
	r.T.Helper()
	r.Await("web", "LastRun=True/Succeeded", fmt.Sprintf("Attempt %d ", attempt))
	r.Equal("message", r.Message("web"), "hello")
	return r.Await("web", "Drifted=False")
}

func TestDriftIsOnlyReportedInWarnMode(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Create("web", "driftDetection: {mode: warn}")
	r.Await("web", "Drifted=False/NoDriftDetected")
	tamper(r)
	r.Await("web", "Drifted=True/DriftDetected", "ConfigMap $NS/web", "message", "editor")
	r.AwaitEvent("web", "Warning DriftDetected")
	r.Equal("runs", r.Runs("web"), 1)
	r.Equal("message", r.Message("web"), "tampered")

	r.Edit("web", "driftDetection: {ignore: [{paths: [/data/message]}]}")
	r.Await("web", "Drifted=False")
	r.Edit("web", "driftDetection: null")
	r.Until("web", "no Drifted condition", func(hr *helmv2.HelmRelease) bool {
		return meta.FindStatusCondition(hr.Status.Conditions, helmv2.DriftedCondition) == nil
	})
}

func TestDriftIsCorrectedByARunThatMakesNoRevision(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	// No pod runs here, so an upgrade that ran this hook would never end.
	r.Create(
		"web",
		"driftDetection: {mode: enabled}",
		"values: {jobs: {migrate: {script: 'true', hook: 'pre-upgrade,pre-rollback'}}}",
	)
	ready := status.Ready(r.AwaitRevision("web", 1))
	r.Await("web", "Drifted=False")

	tamper(r)
	awaitCorrected(r, 2)
	r.AwaitEvent("web", "Warning DriftDetected")
	r.AwaitEvent("web", "Normal DriftCorrected")
	r.Remove("v1/ConfigMap/web")
	r.Equal("Ready", status.Ready(awaitCorrected(r, 3)), ready)
	r.Equal("records", r.Records("web"), "1:deployed")
	r.Equal("runs", r.Runs("web"), 3)
}

func TestCorrectionsThatDoNotLastBackOff(t *testing.T) {
	r := newRig(t)
	start(r, noPolling, "--min-retry-delay=1h", "--max-retry-delay=2h")
	r.Create("web", "driftDetection: {mode: enabled}")
	r.AwaitRevision("web", 1)
	for attempt := 2; attempt <= 3; attempt++ {
		tamper(r)
		awaitCorrected(r, attempt)
	}
	tamper(r)
	hr := r.Await("web", "Drifted=True/DriftCorrectionBackOff", "editor", "last 2 corrections",
		"spec.driftDetection.ignore")
	r.Equal("runs", releasetest.LastRun(hr).Attempt, 3)
	r.Expect(hr, "Ready=True")
	r.AwaitEvent("web", "Warning DriftCorrectionBackOff")

	r.Request("web")
	awaitCorrected(r, 4)
}

func TestDriftThatCannotBeCorrectedStartsNoRun(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Create("web", "driftDetection: {mode: enabled}")
	r.AwaitRevision("web", 1)
	edit(r, "v1/ConfigMap/web", `{"data": {"message": "tampered"}, "immutable": true}`)
	r.Await("web", "Drifted=True/DriftDetected", "can't be corrected")
	r.Equal("runs", r.Runs("web"), 1)

	r.Remove("v1/ConfigMap/web")
	awaitCorrected(r, 2)
}

func TestACorrectionThatFailsLeavesTheReleaseReady(t *testing.T) {
	r := newRig(t)
	start(spy(r, func(request *http.Request) {
		// The dry run works, and the server refuses the patch itself.
		if request.Method == http.MethodPatch && strings.HasSuffix(request.URL.Path, "/configmaps/web") &&
			!request.URL.Query().Has("dryRun") {
			request.Header.Set("Content-Type", "text/plain")
		}
	}), noPolling, "--min-retry-delay=1h", "--max-retry-delay=2h")
	r.Create("web", "driftDetection: {mode: enabled}")
	r.AwaitRevision("web", 1)
	tamper(r)
	r.AwaitEvent("web", "Warning DriftCorrectionFailed")
	r.Expect(r.Await("web", "Drifted=True/DriftCorrectionBackOff"), "Ready=True")
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestDriftIsLeftWhileSuspendedOrHeld(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Create("web", "driftDetection: {mode: enabled}")
	r.AwaitRevision("web", 1)
	r.Edit("web", "suspend: true")
	r.AwaitObserved("web")
	tamper(r)
	r.Await("web", "Drifted=True", "while the HelmRelease is suspended")
	r.Edit("web", "suspend: false")
	awaitCorrected(r, 2)

	r.Edit("web", "values: {message: second}")
	r.AwaitRevision("web", 2)
	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: previous}}")
	r.Await("web", "Stalled=True/Held")
	tamper(r)
	r.Await("web", "Drifted=True", "revision 3", "while the release is held")
	testenv.Eventually(t, patience, func() error { return same(r.Runs("web"), 4) })
	r.Equal("message", r.Message("web"), "tampered")
}
