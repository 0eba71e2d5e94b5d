package helmrelease_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	remediated = "upgrade: {remediation: {remediateLastFailure: true}}"
	// unending makes a check wait for longer than any test, after its first reading.
	unending = "{count: 2, interval: 1h}"
)

func verdictOf(r *rig, release string, revision int) any {
	r.T.Helper()
	record := fmt.Sprintf("v1/Secret/sh.helm.release.v1.%s.v%d", release, revision)
	return r.Field(record, "metadata", "labels", "helmrun.dev/checks")
}

func TestARealErrorRateDecidesAnUpgrade(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	prometheus := r.Monitor("web", "api")
	start(r)
	for _, name := range []string{"web", "api"} {
		r.CreateWith(name, "labels: {app: web}", remediated)
		r.ExpectPlain(r.AwaitRevision(name, 1))
	}
	example := strings.NewReplacer("http://prometheus.monitoring.svc:9090", prometheus.URL,
		"90s", "100ms", "30s", "100ms").Replace(manual.Examples(t, 1)[0].Text)
	r.Apply(example)
	r.Equal("runs, as a new check leaves a deployed revision alone", r.Runs("web"), 1)

	r.Edit("web", "values: {message: good}")
	hr := r.AwaitRevision("web", 2)
	r.Expect(hr, "Ready=True/UpgradeSucceeded")
	r.Expect(hr, "MetricCheckSuccess=True/MetricCheckSucceeded", "check error-rate passed with 5 reading(s)")
	good := r.AwaitReleaseRun("web", 2, v1alpha1.RunSucceeded).Status.Checks[0]
	r.Equal("the good check", []any{good.Verdict, good.Max, good.Taken, len(good.Readings), good.Readings[2].Value},
		"[Passed 0.01 5 5 0]")

	// The check goes on until it has seen the errors, however slow the machine is.
	r.Apply(strings.NewReplacer("count: 5", "count: 300", "interval: 100ms", "interval: 500ms").Replace(example))
	r.Edit("web", "values: {message: "+releasetest.Faulty+"}")
	hr = r.Await("web", "Stalled=True/RetriesExceeded")
	r.Expect(hr, "Ready=False/MetricCheckFailed", "back to revision 2", "check error-rate has 2 bad of",
		"The value must be at most 0.01", `requests_total{namespace="$NS",release="web"}`)
	r.Expect(hr, "Remediated=True/RollbackSucceeded")
	r.Equal("what is deployed", []any{r.Message("web"), verdictOf(r, "web", 3), verdictOf(r, "web", 4)},
		"[good failed <nil>]")
	bad := r.AwaitReleaseRun("web", 3, v1alpha1.RunFailed).Status
	r.Equal("the bad check", []any{bad.Action, bad.Checks[0].Verdict, bad.Checks[0].Failures}, "[upgrade Failed 2]")
	r.AwaitEvent("web", "Normal AwaitingMetrics Checking the metrics of release $NS/web.v3 until ")
	r.AwaitEvent("web", "Warning MetricCheckFailed Metric check failed for release $NS/web.v3")

	prometheus.Stop()
	r.Edit("api", "values: {message: unseen}")
	r.Expect(r.Await("api", "Stalled=True"), "Ready=False/MetricCheckFailed", "connection refused")
	r.Equal("what is deployed without Prometheus", r.Message("api"), "hello")
}

func TestAReleaseThatAwaitsItsMetricsHoldsUpOnlyItsDependents(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	address := releasetest.StartPrometheus(t, "", nil).URL
	const selected = "selector: {matchLabels: {checked: 'yes'}}"
	r.MetricCheck("errors", address, "vector(0)", selected, unending)
	r.NewNamespace().MetricCheck("of-another-namespace", address, "vector(1)")
	served := metricsAddress(r)
	start(r, "--max-runs=1", "--metrics-addr="+served)
	r.CreateWith("db", "labels: {checked: 'yes'}", remediated)
	r.Create("web", "dependsOn: [{name: db}]")
	r.Await("db", "Ready=Unknown/AwaitingMetrics", "until 20", "MetricCheck errors")
	r.Create("other")
	r.ExpectPlain(r.AwaitRevision("other", 1))
	r.Await("web", "Ready=False/DependencyNotReady")
	awaitMetrics(r, served, "helmrun_runs_live 0",
		`helmrun_release_waiting{for="MetricCheck",name="db",namespace="$NS",object="$NS/errors"} 1`)
	testenv.Eventually(t, releasetest.Patience, func() error {
		var shown strings.Builder
		cli.Run(t.Context(), []string{"status", "db", "--timeout=0", "-n", r.Namespace, "--kubeconfig", r.Kubeconfig},
			cli.Streams{In: strings.NewReader(""), Out: &shown, Err: &shown})
		want := r.Expand(`Waits for +MetricCheck $NS/errors, until 20(?s:.*)` +
			`errors +Pending +max 0.01 +1 of 2 taken, 0 bad +0`)
		if !regexp.MustCompile(want).MatchString(shown.String()) {
			return fmt.Errorf("helmrun status shows:\n%s", &shown)
		}
		return nil
	})

	r.MetricCheck("errors", address, "vector(0)", selected)
	r.Edit("db", "values: {message: newer}")
	r.AwaitRevision("db", 2)
	r.AwaitRevision("web", 1)
	first := r.ReleaseRuns("db")[0].Status
	r.Equal("the run that gave way", []any{first.Phase, first.Checks[0].Verdict, verdictOf(r, "db", 1)},
		"[Overtaken Stopped pending]")

	// A revision whose check was cut short is not one to go back to.
	r.MetricCheck("errors", address, "vector(0)", selected, unending)
	r.Edit("db", "values: {message: unproven}")
	r.Await("db", "Ready=Unknown/AwaitingMetrics", ".v3 ")
	r.MetricCheck("errors", address, "vector(1)", selected)
	r.Edit("db", "values: {message: bad}")
	r.Await("db", "Ready=False/MetricCheckFailed", "back to revision 2")
	awaitMetrics(r, served, `!for="MetricCheck"`,
		`helmrun_metric_checks_total{outcome="succeeded"} 1`, `helmrun_metric_checks_total{outcome="failed"} 1`)

	r.MetricCheck("errors", address, "vector(0)", selected, unending)
	r.Edit("db", "values: {message: regretted}")
	r.Await("db", "Ready=Unknown/AwaitingMetrics", ".v6 ")
	r.Patch("db", "metadata: {annotations: {helmrun.dev/rollback: previous}}")
	r.Await("db", "Ready=False/Held")
	r.Equal("what a rollback has restored", r.Message("db"), "newer")

	r.Edit("db", "values: {message: unwanted}")
	r.Await("db", "Ready=Unknown/AwaitingMetrics", ".v8 ")
	r.Delete("web", "db")
}

func TestACheckThatIsCutShortIsTakenAgain(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	address := releasetest.StartPrometheus(t, "", nil).URL
	stop := start(r)
	r.Create("web", remediated, "install: {remediation: {remediateLastFailure: true}}")
	r.AwaitRevision("web", 1)
	r.MetricCheck("errors", address, "vector(0)", unending)
	r.Edit("web", "values: {message: unproven}")
	r.Await("web", "Ready=Unknown/AwaitingMetrics")
	stop()
	r.Expect(r.Get("web"), "MetricCheckSuccess=Unknown/MetricCheckInterrupted")
	// A run that is killed may have written nothing of its upgrade.
	r.PatchStatus("web", "{conditions: null, history: null, lastAttemptedReleaseAction: install, failures: 0}")

	r.MetricCheck("errors", address, "vector(1)")
	stop = start(r)
	r.Await("web", "Ready=False/MetricCheckFailed", "back to revision 1", "Readings: 1 (bad)")
	r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")

	// A check that is deleted before its verdict has not succeeded.
	r.MetricCheck("errors", address, "vector(0)", unending)
	r.Edit("web", "values: {message: unchecked}")
	r.Await("web", "Ready=Unknown/AwaitingMetrics")
	stop()
	r.CLI(toolbox.Kubectl, "delete", "metricchecks", "--all")
	start(r)
	r.AwaitRevision("web", 4)
	r.AwaitEvent("web", "MetricCheckSkipped Metric check was skipped")
}

func TestAFailedCheckIsRemediatedOnlyAsTheSpecSays(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	address := releasetest.StartPrometheus(t, "", nil).URL
	r.MetricCheck("slow", address, "vector(0)", unending)
	r.MetricCheck("traffic", address, "unknown_total")
	start(r)
	r.Create("kept", "test: {enable: true, ignoreFailures: true}")
	r.Create("removed", "install: {remediation: {remediateLastFailure: true}}")

	hr := r.Await("kept", "Stalled=True/RetriesExceeded")
	r.Expect(hr, "Ready=False/MetricCheckFailed", "check traffic", "no data")
	r.Expect(hr, "TestSuccess=True")
	checks := r.AwaitReleaseRun("kept", 1, v1alpha1.RunFailed).Status.Checks
	r.Equal("verdicts", []any{checks[0].Verdict, checks[1].Verdict, r.Records("kept")}, "[Stopped Failed 1:deployed]")
	r.Expect(r.Await("removed", "Stalled=True"), "Remediated=True/UninstallSucceeded")
	r.Equal("records", r.Records("removed"), "")

	// Another owner does not make the revision good.
	r.CreateWith("old", `annotations: {helmrun.dev/keep-resources: "true"}`)
	r.Await("old", "Stalled=True/RetriesExceeded")
	r.Delete("old")
	r.Create("renamed", "releaseName: old")
	r.Await("renamed", "Ready=False/MetricCheckFailed")

	r.CLI(toolbox.Kubectl, "delete", "metricchecks", "--all")
	r.Request("kept", "reset")
	r.AwaitRevision("kept", 2)
}

func TestACheckThatCannotWorkStopsTheChangeBeforeItsFirstWrite(t *testing.T) {
	r := newRig(t)
	const token = "token-of-prometheus"
	// Like some proxies, it quotes what it was sent.
	echo := testserver.Serve(t, testserver.Options{}, http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"status": "error", "errorType": "bad_data", "error": %q}`,
			q.Header.Get("Authorization"))
	}))
	r.MetricCheck("errors", echo.URL, `up{cluster="$cluster"}`)
	start(r)
	r.Create("web")
	r.Await("web", "Ready=False/InvalidMetricCheck", "MetricCheck $NS/errors: spec.prometheus.query has $cluster")
	r.MetricCheck("errors", echo.URL, "up", "prometheus: {secretRef: {name: login}}")
	r.Request("web")
	r.Await("web", "Ready=False/InvalidMetricCheck", "Secret $NS/login", "not found")
	r.Equal("records", r.Records("web"), "")

	r.Secret("login", map[string][]byte{"token": []byte(token)})
	r.Request("web")
	r.Await("web", "Ready=False/MetricCheckFailed", "the query was refused: Bearer ***")
	r.AwaitEvent("web", "RetriesExceeded")
	testenv.Eventually(t, releasetest.Patience, func() error {
		public := r.CLI(toolbox.Kubectl, "get", "helmreleases,releaseruns,events", "-o", "yaml")
		if strings.Contains(public, token) {
			t.Fatalf("the token is there for all to read:\n%s", public)
		} else if !strings.Contains(public, "problem: 'the query was refused: Bearer ***'") {
			return fmt.Errorf("no ReleaseRun has the reading:\n%s", public)
		}
		return nil
	})
}

func TestARunByHandIsCheckedAndGivesWay(t *testing.T) {
	r := newRig(t)
	address := releasetest.StartPrometheus(t, "", nil).URL
	r.MetricCheck("errors", address, "vector(0)", unending)
	r.Create("web")
	r.Apply(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}, rules: [
  {apiGroups: [helmrun.dev], resources: [deploywindows], verbs: [list]}, {verbs: ["*"], resources: ["*"],
   apiGroups: ["", apiextensions.k8s.io, coordination.k8s.io, helm.toolkit.fluxcd.io, source.toolkit.fluxcd.io]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS},
  roleRef: {kind: ClusterRole, name: $NS}, subjects: [{kind: User, name: $NS}]}`)
	blind := *r
	blind.Config = rest.CopyConfig(r.Config)
	blind.Config.Impersonate.UserName = r.Namespace
	testenv.Eventually(t, releasetest.Patience, func() error {
		problem := byHand(t.Context(), &blind, quiet, release(r, "blind"))
		if !strings.Contains(problem, "must be able to list MetricChecks") {
			return errors.New(problem)
		}
		return nil
	})
	r.Equal("records", r.Records("web"), "")

	problem := make(chan string, 1)
	go func() { problem <- byHand(t.Context(), r, quiet, release(r, "by-hand")) }()
	r.Await("web", "MetricCheckSuccess=Unknown/AwaitingMetrics")
	start(r)
	r.MetricCheck("errors", address, "vector(0)")
	r.Edit("web", "values: {message: newer}")
	r.AwaitRevision("web", 2)
	r.Equal("the run by hand", <-problem,
		"Metric check was interrupted for release $NS/web.v1 with chart app@1.0.0: overtaken by a new desired state")
}
