package status_test

import (
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

func TestHowARunEnds(t *testing.T) {
	want := decide.Desired{Chart: artifact.Chart{Name: "web", Version: "1.0.0"}, Values: "values"}
	upgrade := func(result status.ActionResult, state decide.State,
		failed decide.FailureReason) func(*helmv2.HelmRelease) status.Report {
		return func(hr *helmv2.HelmRelease) status.Report {
			labels := want.Labels(hr)
			labels.Revision, labels.Action, labels.FailureReason = 2, decide.Upgrade, failed
			result.Type, result.Stored = decide.Upgrade, true
			return status.Report{
				Chart:   &want.Chart,
				Values:  want.Values,
				Results: []status.ActionResult{result},
				Observed: &status.Observation{
					Target:  releaseref.TargetOf(hr),
					History: decide.History{{Number: 2, State: state, Labels: labels}},
					Snapshots: helmv2.Snapshots{
						{APIVersion: decide.SnapshotFormat, Name: "web", Namespace: "shop", Version: 2},
					},
				},
			}
		}
	}
	stopped := func(declined bool) func(*helmv2.HelmRelease) status.Report {
		return func(*helmv2.HelmRelease) status.Report {
			return status.Report{
				Failure:  &failure.Error{Reason: failure.SourceNotReady, Message: "no"},
				Declined: declined,
			}
		}
	}
	succeeded := upgrade(status.ActionResult{}, decide.Deployed, "")
	for name, test := range map[string]struct {
		run      string
		from, to v1alpha1.RunPhase
		report   func(*helmv2.HelmRelease) status.Report
		ready    metav1.ConditionStatus
		// failures paces the runs, and was 3. retries is what the chart has spent.
		failures, retries int64
	}{
		"success":           {"run", v1alpha1.RunRunning, v1alpha1.RunSucceeded, succeeded, "True", 0, 0},
		"in a team's own":   {"run", v1alpha1.RunRunningPipeline, v1alpha1.RunReported, succeeded, "Unknown", 3, 0},
		"someone else's":    {"by-hand", v1alpha1.RunRunning, v1alpha1.RunRunning, succeeded, "True", 0, 0},
		"given up for dead": {"earlier", v1alpha1.RunRunning, v1alpha1.RunRunning, succeeded, "True", 0, 0},
		"the chart's fault": {"run", v1alpha1.RunRunning, v1alpha1.RunFailed,
			upgrade(status.ActionResult{Error: "no"}, decide.Failed, decide.ReasonFailed), "False", 4, 1},
		"interrupted": {"run", v1alpha1.RunRunning, v1alpha1.RunAborted,
			upgrade(status.ActionResult{Error: "no", Interrupted: true}, decide.Failed, decide.ReasonInterrupted),
			"False", 4, 0},
		"overtaken": {"run", v1alpha1.RunRunning, v1alpha1.RunPreempted,
			upgrade(status.ActionResult{Error: "no", Interrupted: true, Preempted: true}, decide.Failed,
				decide.ReasonInterrupted), "Unknown", 0, 0},
		"blocked":          {"run", v1alpha1.RunRunning, v1alpha1.RunBlocked, stopped(false), "False", 4, 0},
		"declined":         {"run", v1alpha1.RunRunning, v1alpha1.RunBlocked, stopped(true), "Unknown", 4, 0},
		"declined by hand": {"by-hand", v1alpha1.RunSucceeded, v1alpha1.RunSucceeded, stopped(true), "Unknown", 3, 0},
	} {
		t.Run(name, func(t *testing.T) {
			hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1}}
			decide.Begin(hr, want)
			hr.Status.Failures = 3
			status.SetLastRun(hr, status.Run{Attempt: 4, Name: "run", Engine: "local", Phase: test.from})
			run := map[string]status.Run{
				"run":     {Attempt: 4, Name: "run", Since: status.LastRun(hr).Since},
				"earlier": {Attempt: 3, Name: "earlier", Since: status.LastRun(hr).Since.Add(-time.Minute)},
				"by-hand": {Name: "by-hand", Since: status.LastRun(hr).Since},
			}[test.run]
			events := status.Conclude(hr, run, test.report(hr))
			phase, ready := status.LastRun(hr).Phase, status.Ready(hr).Status
			if phase != test.to || ready != test.ready || hr.Status.Failures != test.failures ||
				hr.Status.UpgradeFailures != test.retries ||
				len(events) == 0 {
				t.Errorf("got phase %s, Ready %s, %d failures, %d retries spent and events %v",
					phase, ready, hr.Status.Failures, hr.Status.UpgradeFailures, events)
			}
		})
	}
}

// A run that an older helmrun has started reads these words, and may end after an upgrade.
func TestTheWordsOfLastRunOutlastItsPhase(t *testing.T) {
	hr := &helmv2.HelmRelease{}
	status.SetLastRun(hr, status.Run{Attempt: 7, Name: "web-1a2b3c4d-7", Engine: "tekton", Phase: v1alpha1.RunRunning})
	status.SetRunPhase(hr, v1alpha1.RunSucceeded)
	got := hr.Status.Conditions[0]
	if got.Reason != "Succeeded" || got.Message != "Attempt 7 is run web-1a2b3c4d-7 on engine tekton" {
		t.Errorf("got %+v", got)
	}
}

func TestAnEarlierRunIsNotTakenForTheLast(t *testing.T) {
	since := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	running := status.RunState{Phase: v1alpha1.RunRunning, Since: since}
	failed := status.RunState{Phase: v1alpha1.RunFailed, Since: since}
	for name, test := range map[string]struct {
		last  status.RunState
		ended time.Time
		later bool
	}{
		"it is live":                       {running, time.Time{}, false},
		"it ended before the last began":   {running, since.Add(-time.Second), true},
		"it ended as the last began":       {running, since, true},
		"it died after it began":           {running, since.Add(time.Second), false},
		"it ended before the last outcome": {failed, since.Add(-time.Second), true},
		"it ended as it wrote its outcome": {failed, since, false},
		"the status is lost":               {status.RunState{}, since, false},
	} {
		if got := test.last.IsLaterThan(test.ended); got != test.later {
			t.Errorf("%s: got %t, want %t", name, got, test.later)
		}
	}
}
