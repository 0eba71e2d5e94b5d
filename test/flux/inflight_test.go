package flux

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

// Each case has the name of its release in testdata/dffee3b/README.md.
func TestAClusterThatDffee3bLeftWithRunsInFlight(t *testing.T) {
	t.Parallel()
	r := loadCluster(t, inFlightFile, asStored)
	prolongLeases(r)
	r.Remove(pipelineRunRef(runName(r, "vanishes", 2)))
	runController(r, "--engines=tekton,local", "--min-retry-delay=100ms", "--cleanup-interval=1h")

	inParallel := func(group string, cases map[string]func(r *rig, release string)) {
		t.Run(group, func(t *testing.T) {
			for release, check := range cases {
				t.Run(release, func(t *testing.T) {
					t.Parallel()
					own := *r
					own.T = t
					defer watchClaims(&own, release)()
					check(&own, release)
					theDigestsGetKeyed(&own, release)
					own.AwaitGone(leaseRef(release))
				})
			}
		})
	}
	inParallel("dead", map[string]func(*rig, string){
		"dies":           anUpgradeDies,
		"vanishes":       anUpgradeIsDeleted,
		"local":          aLocalUpgradeHasDied,
		"moved":          aLocalUpgradeHasDiedAfterARunOnTekton,
		"rollback-dies":  aRollbackDies,
		"local-rollback": aLocalRollbackHasDied,
		"rolled-back":    aLocalRollbackHasJustEnded,
	})
	// These come last, so that the controller has had time to disturb their runs.
	inParallel("live", map[string]func(*rig, string){
		"finishes": anUpgradeFinishes,
		"rollback": aRollbackFinishes,
	})
}

const (
	upgradeInterrupted  = "1:superseded 2:failed 3:deployed"
	rollbackInterrupted = "1:superseded 2:superseded 3:failed 4:deployed"
	rolledBack          = "1:superseded 2:superseded 3:deployed"
	podDeleted          = "its pod was deleted"
)

func anUpgradeFinishes(r *rig, release string) {
	expectLive(r, release, 2)
	finishStoredRun(r, release, 2)

	r.ExpectPlain(r.AwaitRevision(release, 2))
	expectDeployed(r, release, "1:superseded 2:deployed", "1.1.0 second")
	expectRuns(r, release, "2 tekton Unknown Succeeded")
	expectHistory(r, release, "1 install 1.0.0", "2 upgrade 1.1.0")
	r.Equal("whether there is a second run", r.Object(pipelineRunRef(runName(r, release, 3))) != nil, false)
}

func anUpgradeDies(r *rig, release string) {
	expectLive(r, release, 2)
	endPipelineRun(r, runName(r, release, 2), podDeleted)
	r.Await(release, "Ready=False/RunFailed", "Run "+runName(r, release, 2)+" failed: "+podDeleted)
	expectRuns(r, release, "2 tekton Unknown Aborted")
	r.Equal("the ReleaseRun's message", r.ReleaseRuns(release)[0].Status.Message, status.Ready(r.Get(release)).Message)

	expireLease(r, release)
	retry := runName(r, release, 3)
	runPipelineRun(r, retry, names.ReleasePipeline, releaseSteps(release, retry))
	expectUpgradedBy(r, release, retry)
	expectRuns(r, release, "2 tekton Unknown Aborted", "3 tekton Retry Succeeded")
}

// The PipelineRun of the install is still there, and must not be taken for the run that is gone.
func anUpgradeIsDeleted(r *rig, release string) {
	expectGone(r, release)

	expireLease(r, release)
	retry := runName(r, release, 2)
	runPipelineRun(r, retry, names.ReleasePipeline, releaseSteps(release, retry))
	expectUpgradedBy(r, release, retry)
	expectRuns(r, release, "2 tekton Retry Succeeded")
}

// No object but the condition's message tells how many local runs there were, so the count begins again.
func aLocalUpgradeHasDied(r *rig, release string) {
	expectGone(r, release)

	expireLease(r, release)
	expectUpgradedBy(r, release, runName(r, release, 1))
	expectRuns(r, release, "1 local Retry Succeeded")
}

func aLocalUpgradeHasDiedAfterARunOnTekton(r *rig, release string) {
	expectGone(r, release)

	expireLease(r, release)
	expectUpgradedBy(r, release, runName(r, release, 2))
	expectRuns(r, release, "2 local Retry Succeeded")
}

func aRollbackFinishes(r *rig, release string) {
	expectLive(r, release, 3)
	finishStoredRun(r, release, 3)

	expectHeld(r, release, 3, runName(r, release, 3), rolledBack)
	expectRuns(r, release, "3 tekton Unknown Succeeded")
	expectHistory(r, release, "1 install 1.0.0", "2 upgrade 1.1.0", "3 rollback 1.0.0")

	r.Edit(release, "chart: {spec: {version: 1.2.0}}")
	fix := runName(r, release, 4)
	runPipelineRun(r, fix, names.ReleasePipeline, releaseSteps(release, fix))
	r.AwaitRevision(release, 4)
	expectDeployed(r, release, "1:superseded 2:superseded 3:superseded 4:deployed", "1.2.0 second")
}

func aRollbackDies(r *rig, release string) {
	expectLive(r, release, 3)
	endPipelineRun(r, runName(r, release, 3), podDeleted)
	expectRuns(r, release, "3 tekton Unknown Aborted")

	expireLease(r, release)
	retry := runName(r, release, 4)
	r.AwaitObject(pipelineRunRef(retry))
	r.Equal("the parameters of the retry", r.Field(pipelineRunRef(retry), "spec", "params"),
		"[map[name:helmrelease value:shop/rollback-dies] map[name:revision value:1]]")
	subject := step.ReleaseRef{HelmRelease: "shop/" + release, Run: retry}
	runPipelineRun(r, retry, names.RollbackPipeline, run.Rollback(deploy.Rollback{ReleaseRef: subject, Revision: "1"}))

	expectHeld(r, release, 4, retry, rollbackInterrupted)
	expectRuns(r, release, "3 tekton Unknown Aborted", "4 tekton RollbackRequested Succeeded")
	expectHistory(r, release, "1 install 1.0.0", "2 upgrade 1.1.0", "3 rollback 1.0.0", "4 rollback 1.0.0 "+retry)
}

func aLocalRollbackHasDied(r *rig, release string) {
	r.Await(release, "LastRun=False/Aborted")
	expectRuns(r, release)

	expireLease(r, release)
	retry := runName(r, release, 1)
	expectHeld(r, release, 4, retry, rollbackInterrupted)
	expectRuns(r, release, "1 local RollbackRequested Succeeded")
	expectHistory(r, release, "1 install 1.0.0", "2 upgrade 1.1.0", "3 rollback 1.0.0", "4 rollback 1.0.0 "+retry)
}

// The request is taken up again, by a run that finds nothing left to do.
func aLocalRollbackHasJustEnded(r *rig, release string) {
	expireLease(r, release)
	expectHeld(r, release, 3, runName(r, release, 3), rolledBack)
	expectRuns(r, release, "1 local RollbackRequested Succeeded")
	expectHistory(r, release, "1 install 1.0.0", "2 upgrade 1.1.0", "3 rollback 1.0.0")
}

// expectLive checks that the controller knows of the run on Tekton, and leaves it alone.
func expectLive(r *rig, release string, attempt int) {
	r.T.Helper()
	expectRuns(r, release, fmt.Sprint(attempt, " tekton Unknown Running"))
	hr := r.Get(release)
	r.Expect(hr, "Ready=Unknown/Progressing", runName(r, release, attempt))
	r.Equal("whether the ReleaseRun starts when its run did",
		r.ReleaseRuns(release)[0].Status.StartTime.Time.Equal(status.LastRun(hr).Since), true)
	r.Equal("what has asked the run to yield",
		r.Field(leaseRef(release), "metadata", "annotations", "helmrun.dev/overtaken-by"), nil)
}

// expectGone checks that the upgrade is given up with no other run blamed, and that its Lease holds off the next.
func expectGone(r *rig, release string) {
	r.T.Helper()
	r.Expect(r.Await(release, "LastRun=False/Aborted"), "Ready=False/RunFailed", "The last run failed: it is gone")
	r.Request(release)
	expectRuns(r, release)
	expectDeployed(r, release, "1:deployed 2:pending-upgrade", "1.0.0 first")
}

func expectUpgradedBy(r *rig, release, retry string) {
	r.T.Helper()
	r.ExpectPlain(r.AwaitRevision(release, 3))
	expectDeployed(r, release, upgradeInterrupted, "1.1.0 second")
	expectHistory(r, release, "1 install 1.0.0", "2 upgrade 1.1.0", "3 upgrade 1.1.0 "+retry)
}

// expectHeld checks that the request to roll back is done with, and that the hold outlasts a reconcile.
func expectHeld(r *rig, release string, revision int, by, records string) {
	r.T.Helper()
	r.Until(release, "the end of the request", func(hr *helmv2.HelmRelease) bool {
		return hr.Annotations[names.RollbackAnnotation] == ""
	})
	r.Request(release)
	r.Expect(r.Get(release), "Stalled=True/Held",
		fmt.Sprintf("held at revision %d, a rollback to revision 1 by run %s.", revision, by))
	expectDeployed(r, release, records, "1.0.0 first")
}

func expectDeployed(r *rig, release, records, versionAndMessage string) {
	r.T.Helper()
	r.Equal("the records", r.Records(release), records)
	version := r.Field("v1/ConfigMap/"+release, "data", "version")
	r.Equal("what is applied", fmt.Sprint(version, " ", r.Message(release)), versionAndMessage)
}

// expectRuns waits for the release's ReleaseRuns, each given as its attempt, engine, cause and phase.
// It then checks that helmrun status names the last of them, or no run if there is none.
func expectRuns(r *rig, release string, want ...string) {
	r.T.Helper()
	last := describe.Run{Phase: v1alpha1.RunAborted}
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		var got []string
		for _, record := range r.ReleaseRuns(release) {
			spec, phase := record.Spec, record.Status.Phase
			got = append(got, fmt.Sprintf("%d %s %s %s", spec.Attempt, spec.Engine, spec.Cause.Reason, phase))
			last = describe.Run{Name: runName(r, release, spec.Attempt), Engine: spec.Engine, Phase: phase}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("the ReleaseRuns of %s are %q, not %q", release, got, want)
		}
		return nil
	})
	var detail struct{ LastRun describe.Run }
	helmrun(r, &detail, "status", release, "--timeout=0")
	last.Since = detail.LastRun.Since
	r.Equal("the last run in helmrun status", detail.LastRun, last)
}

// expectHistory waits for helmrun history to list the revisions, each given as its number, action, chart version and
// run. A run of dffee3b has not said which revision it made, so none is named for those.
func expectHistory(r *rig, release string, want ...string) {
	r.T.Helper()
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		var history describe.History
		helmrun(r, &history, "history", release)
		var got []string
		for _, row := range history.Revisions {
			line := fmt.Sprintf("%d %s %s %s", row.Revision, row.Action, row.ChartVersion, row.Run)
			got = append(got, strings.TrimSpace(line))
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("the history of %s is %q, not %q", release, got, want)
		}
		return nil
	})
}

// helmrun runs the command, and decodes the JSON that it prints.
func helmrun(r *rig, into any, args ...string) {
	r.T.Helper()
	var stdout, stderr bytes.Buffer
	args = append(args, "--kubeconfig="+r.Kubeconfig, "--namespace="+r.Namespace, "--output=json")
	if code := cli.Run(r.T.Context(), args, cli.Streams{Out: &stdout, Err: &stderr}); code != 0 {
		r.T.Fatalf("helmrun %s exited with %d: %s", args, code, &stderr)
	}
	r.Must(json.Unmarshal(stdout.Bytes(), into))
}
