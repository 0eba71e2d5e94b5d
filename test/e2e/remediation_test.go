package e2e

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// unready makes an action wait for a pod that never comes.
const unready = "{install: {timeout: 2s}, upgrade: {timeout: 2s}, values: {workload: unready, message: broken}}"

func TestFailedInstalls(t *testing.T) {
	testenv.Slow(t)
	for name, test := range map[string]struct {
		run            func(*testing.T, func(*rig))
		spec           string
		ready, records string
		failures, runs int
	}{
		"by default": {mainPath, "", "Ready=False/InstallFailed", "1:failed", 1, 1},
		"remediated": {locally,
			"{install: {remediation: {remediateLastFailure: true}}, uninstall: {keepHistory: true}}",
			"Ready=False/UninstallSucceeded", "1:uninstalled", 1, 1},
		"retried": {mainPath, "install: {remediation: {retries: 1}}", "Ready=False/InstallFailed", "1:failed", 2,
			2},
		"with legacy": {locally, "waitStrategy: {name: legacy}", "Ready=False/InstallFailed", "1:failed", 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			test.run(t, func(r *rig) {
				r.Create("web", unready, test.spec)
				hr := r.Await(
					"web",
					"Stalled=True/RetriesExceeded",
					fmt.Sprintf("Failed to install after %d attempt(s)", test.failures),
				)
				r.Expect(hr, test.ready, "Deployment $NS/web")
				r.Expect(hr, "Released=False/InstallFailed")
				r.Equal("failures", hr.Status.InstallFailures, test.failures)
				r.Equal("observed generation", hr.Status.ObservedGeneration, 1)
				r.Equal("Reconciling", meta.FindStatusCondition(hr.Status.Conditions, "Reconciling") == nil, true)
				r.Equal("records", r.Records("web"), test.records)
				r.Equal("runs", r.Runs("web"), test.runs)
				r.AwaitEvent("web", "Warning InstallFailed")
			})
		})
	}
}

func TestFailedUpgrades(t *testing.T) {
	for name, test := range map[string]struct {
		run                     func(*testing.T, func(*rig))
		spec                    string
		ready, records, message string
		// counters are the failures of installs and of upgrades.
		counters string
	}{
		"by default": {locally, "", "Ready=False/UpgradeFailed", "1:deployed 2:failed", "broken", "0 1"},
		"remediated": {mainPath, "upgrade: {remediation: {remediateLastFailure: true}}",
			"Ready=False/RollbackSucceeded", "1:superseded 2:failed 3:deployed", "hello", "0 1"},
		"retried": {locally, "upgrade: {remediation: {retries: 1}}",
			"Ready=False/RollbackSucceeded", "1:superseded 2:failed 3:superseded 4:failed 5:deployed", "hello", "0 2"},
		"uninstalled": {locally, "upgrade: {remediation: {remediateLastFailure: true, strategy: uninstall}}",
			"Ready=False/InstallFailed", "1:failed", "broken", "1 1"},
	} {
		t.Run(name, func(t *testing.T) {
			test.run(t, func(r *rig) {
				r.Create("web", test.spec)
				r.AwaitRevision("web", 1)
				r.Edit("web", unready)
				hr := r.Await("web", "Stalled=True/RetriesExceeded")
				r.Expect(hr, test.ready, "Deployment $NS/web has 0 of 1")
				r.Equal("counters", fmt.Sprint(hr.Status.InstallFailures, hr.Status.UpgradeFailures), test.counters)
				r.Equal("records", r.Records("web"), test.records)
				r.Equal("message", r.Message("web"), test.message)

				r.Edit("web", "{upgrade: {timeout: null}, values: {workload: null, message: fixed}}")
				hr = r.Await("web", "Ready=True/UpgradeSucceeded")
				r.ExpectPlain(hr)
				r.Equal("message", r.Message("web"), "fixed")
				r.AwaitGone("apps/v1/Deployment/web")
			})
		})
	}
}

func TestRevertingAfterARollbackNeedsNoRun(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("web", "upgrade: {remediation: {remediateLastFailure: true}}")
		r.AwaitRevision("web", 1)
		r.Edit("web", unready)
		r.Await("web", "Remediated=True/RollbackSucceeded", "back to revision 1")
		r.Edit("web", "values: null")
		r.AwaitRevision("web", 3)
		r.Equal("runs", r.Runs("web"), 2)
	})
}

func TestNothingToRollBackTo(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("web", unready, "upgrade: {remediation: {retries: 1}}")
		r.Await("web", "Stalled=True/RetriesExceeded")
		r.Edit("web", "values: {message: still-broken}")
		r.Await("web", "Stalled=True/MissingRollbackTarget")
		r.Equal("records", r.Records("web"), "1:failed 2:failed")
	})
}

func TestRetryOnFailure(t *testing.T) {
	locally(t, func(r *rig) {
		const strategy = "{strategy: {name: RetryOnFailure, retryInterval: 1s}}"
		// The claim of a name by another object fails each attempt, and can be lifted without an edit.
		r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, immutable: true}")
		r.CreateWith("web", pastThePreflight, "{install: "+strategy+", upgrade: "+strategy+"}")
		hr := r.Until("web", "two retries", func(hr *helmv2.HelmRelease) bool { return hr.Status.UpgradeFailures >= 2 })
		r.Equal("install failures", hr.Status.InstallFailures, 1)
		r.Equal(
			"Stalled or Remediated",
			strings.Contains(fmt.Sprint(hr.Status.Conditions), "Stalled") || r.Has(hr, "Remediated=True"),
			false,
		)

		r.Remove("v1/ConfigMap/web")
		hr = r.Await("web", "Ready=True/UpgradeSucceeded")
		r.Equal(
			"counters",
			[]int64{hr.Status.Failures, hr.Status.InstallFailures, hr.Status.UpgradeFailures},
			"[0 0 0]",
		)
	})
}

func TestForceResetAndSuspend(t *testing.T) {
	locally(t, func(r *rig) {
		r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, immutable: true}")
		r.CreateWith("web", pastThePreflight)
		r.Await("web", "Stalled=True/RetriesExceeded")
		r.Remove("v1/ConfigMap/web")
		r.Equal("runs after a plain request", r.Runs("web"), 1)

		r.Patch("web", "metadata: {annotations: {reconcile.fluxcd.io/forceAt: not-the-request}}")
		r.Equal("runs after a force that is not the request", r.Runs("web"), 1)
		r.Equal("echo", r.Get("web").Status.LastHandledForceAt, "not-the-request")

		r.Request("web", "reset")
		hr := r.AwaitRevision("web", 2)
		r.Equal("echo", hr.Status.LastHandledResetAt, hr.Annotations[helmv2.ResetRequestAnnotation])

		r.Request("web", "force")
		hr = r.AwaitRevision("web", 3)
		r.Equal("echo", hr.Status.LastHandledForceAt, hr.Annotations[helmv2.ForceRequestAnnotation])
		r.Equal("runs", r.Runs("web"), 3)

		r.Edit("web", "{suspend: true, values: {message: later}}")
		r.AwaitObserved("web")
		r.Equal("message while suspended", r.Message("web"), "hello")
		r.Delete("web")
		r.Equal("records after a suspended deletion", r.Records("web"), "1:superseded 2:superseded 3:deployed")
	})
}

func TestHelmTests(t *testing.T) {
	testenv.Slow(t)
	const tests = "values: {tests: {good: 'true', bad: 'exit 3'}}"
	t.Run("filtered", func(t *testing.T) {
		mainPath(t, func(r *rig) {
			r.Create("web", tests, "test: {enable: true, filters: [{name: bad, exclude: true}]}")
			hr := r.Await("web", "Ready=True/TestSucceeded", "1 test hook(s)")
			hooks := hr.Status.History.Latest().GetTestHooks()
			r.Equal("hooks", fmt.Sprint(len(hooks), " ", hooks["good"].Phase), "1 Succeeded")
			r.Equal("runs", r.Runs("web"), 1)
			r.Equal("the excluded pod", r.Object("v1/Pod/bad") == nil, true)
		})
	})
	t.Run("turned on later", func(t *testing.T) {
		locally(t, func(r *rig) {
			r.Create("web", tests)
			r.Await("web", "Ready=True/InstallSucceeded")
			r.Edit("web", "test: {enable: true, filters: [{name: good}]}")
			r.Await("web", "Ready=True/TestSucceeded", "web.v1")
			r.Edit("web", "test: null")
			r.ExpectPlain(r.Await("web", "Ready=True/InstallSucceeded"))
		})
	})
	t.Run("failing an install", func(t *testing.T) {
		locally(t, func(r *rig) {
			r.Create("web", tests, "test: {enable: true}")
			hr := r.Await("web", "Stalled=True/RetriesExceeded")
			r.Expect(hr, "Released=True/InstallSucceeded")
			r.Expect(hr, "TestSuccess=False/TestFailed")
			r.Expect(hr, "Ready=False/TestFailed", "Pod $NS/bad", "exit code 3")
			r.Equal("failures", hr.Status.InstallFailures, 1)
		})
	})
	t.Run("ignored", func(t *testing.T) {
		locally(t, func(r *rig) {
			r.Create("web", tests, "test: {enable: true, ignoreFailures: true}")
			hr := r.Await("web", "Ready=True/InstallSucceeded")
			r.Expect(hr, "TestSuccess=False/TestFailed", "Pod $NS/bad")
			r.Expect(hr, "LastRun=True")
			r.Equal("failures", hr.Status.InstallFailures, 0)
		})
	})
	for name, test := range map[string]struct{ spec, records string }{
		"failing an upgrade": {"", "1:superseded 2:deployed"},
		"rolled back": {"upgrade: {remediation: {remediateLastFailure: true}}",
			"1:superseded 2:superseded 3:deployed"},
	} {
		t.Run(name, func(t *testing.T) {
			locally(t, func(r *rig) {
				r.Create("web", "test: {enable: true}", test.spec)
				r.Await("web", "Ready=True/TestSucceeded")
				r.Edit("web", tests)
				hr := r.Await("web", "Stalled=True/RetriesExceeded")
				r.Expect(hr, "Released=True/UpgradeSucceeded")
				r.Expect(hr, "Ready=False", "Pod $NS/bad")
				r.Equal("records", r.Records("web"), test.records)
			})
		})
	}
}

func TestCleanupOnFail(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("web", "upgrade: {cleanupOnFail: true}")
		r.AwaitRevision("web", 1)
		r.Edit("web", unready)
		r.Await("web", "Stalled=True/RetriesExceeded")
		r.AwaitGone("apps/v1/Deployment/web")
		r.Equal("the object that was there before", r.Message("web"), "broken")
	})
}

func TestRollbackSettings(t *testing.T) {
	const hook = "values: {jobs: {undo: {hook: pre-rollback, script: 'exit 4'}}}"
	for name, test := range map[string]struct{ spec, remediated, records string }{
		"a failing hook": {"rollback: {timeout: 2m}", "Remediated=False/RollbackFailed",
			"1:deployed 2:failed 3:failed"},
		"hooks off": {"rollback: {disableHooks: true, disableWait: true, force: true}",
			"Remediated=True/RollbackSucceeded", "1:superseded 2:failed 3:deployed"},
	} {
		t.Run(name, func(t *testing.T) {
			locally(t, func(r *rig) {
				r.Create("web", hook, "upgrade: {remediation: {remediateLastFailure: true}}", test.spec)
				r.AwaitRevision("web", 1)
				r.Edit("web", unready)
				r.Expect(r.Await("web", "Stalled=True/RetriesExceeded"), test.remediated)
				r.Equal("records", r.Records("web"), test.records)
			})
		})
	}
}
