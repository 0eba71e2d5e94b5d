package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

const maxRetries = 2

// world models Helm's records, and drives the real decisions and status over them as the controller and the steps do.
type world struct {
	*rand.Rand
	hr      *helmv2.HelmRelease
	want    decide.Desired
	records map[string]decide.History
	// A release fails, or its tests or checks do, for a version that ends so.
	// While stormy, anything may fail, and runs crash.
	stormy bool
	// checked says that a MetricCheck selects the release.
	checked bool
	log     []string
}

func (w *world) note(format string, args ...any) { w.log = append(w.log, fmt.Sprintf(format, args...)) }
func (w *world) mishap() bool                    { return w.stormy && w.IntN(5) == 0 }
func (w *world) history() decide.History         { return w.records[releaseref.TargetOf(w.hr).Name] }

func (w *world) edit() {
	hr := w.hr
	request := func(annotation string) {
		token := fmt.Sprint(w.Int())
		hr.Annotations[fluxmeta.ReconcileRequestAnnotation], hr.Annotations[annotation] = token, token
	}
	choice := w.IntN(10)
	w.note("edit %d", choice)
	switch choice {
	case 0, 1, 2:
		endings := []string{"-good", "-good", "-unready", "-untestable", "-erring"}
		w.want.Chart.Version = fmt.Sprint(w.IntN(3), endings[w.IntN(len(endings))])
	case 3:
		w.want.Values = fmt.Sprint("values", w.IntN(3))
	case 4:
		hr.Generation++
		hr.Spec.Test = &helmv2.Test{Enable: w.IntN(2) == 0, IgnoreFailures: w.IntN(3) == 0}
		hr.Spec.Install = &helmv2.Install{
			Remediation: &helmv2.InstallRemediation{
				Retries:              w.IntN(maxRetries + 1),
				RemediateLastFailure: new(w.IntN(2) == 0),
			},
		}
		hr.Spec.Upgrade = &helmv2.Upgrade{Remediation: &helmv2.UpgradeRemediation{
			Retries: w.IntN(maxRetries + 1), RemediateLastFailure: new(w.IntN(2) == 0),
			Strategy: new([]helmv2.RemediationStrategy{"rollback", "rollback", "uninstall"}[w.IntN(3)]),
		}}
	case 5:
		request([]string{fluxmeta.ForceRequestAnnotation, helmv2.ResetRequestAnnotation}[w.IntN(2)])
	case 6:
		hr.Generation++
		hr.Spec.ReleaseName = fmt.Sprint("web", w.IntN(2))
	case 7:
		hr.Status = helmv2.HelmReleaseStatus{}
	case 8:
		// The Helm CLI upgrades, and copies the labels.
		if h := w.history(); h.Installed() && !h[0].State.Unfinished() {
			w.push(decide.Revision{Labels: h[0].Labels, Namespace: "shop", ChartName: "web"})
			w.finish(true)
		}
	case 9:
		delete(w.records, releaseref.TargetOf(hr).Name)
	}
}

func (w *world) push(r decide.Revision) {
	r.Number = w.history().Last().Number + 1
	w.records[releaseref.TargetOf(w.hr).Name] = append(decide.History{r}, w.history()...)
}

func (w *world) finish(ok bool) {
	h := w.history()
	if !ok {
		h[0].State, h[0].Labels.FailureReason = decide.Failed, decide.ReasonFailed
		return
	}
	for i := range h {
		if h[i].State == decide.Deployed {
			h[i].State = decide.Superseded
		}
	}
	h[0].State = decide.Deployed
}

func (w *world) observe() *status.Observation {
	o := &status.Observation{
		Target:    releaseref.TargetOf(w.hr),
		History:   slices.Clone(w.history()),
		Inventory: &helmv2.ResourceInventory{},
	}
	for _, r := range o.History {
		o.Snapshots = append(o.Snapshots, &helmv2.Snapshot{
			APIVersion: decide.SnapshotFormat,
			Name:       o.Target.Name,
			Namespace:  "shop",
			Version:    r.Number,
			Status:     string(r.State),
			Action:     "upgrade",
		})
	}
	return o
}

// do carries out one action. It reports false if the run crashed in it.
func (w *world) do(next decide.Action, report *status.Report) bool {
	w.note("  %s %d: %s", next.Type, next.Revision, next.Why)
	result, ok := status.ActionResult{Type: next.Type, Stored: true}, true
	switch h := w.history(); next.Type {
	case decide.Install, decide.Upgrade, decide.Rollback:
		labels := w.want.Labels(w.hr)
		ok = !strings.HasSuffix(w.want.Chart.Version, "unready")
		if next.Type == decide.Rollback {
			target := h[slices.IndexFunc(h, func(r decide.Revision) bool { return r.Number == next.Revision })]
			if !target.Labelled() {
				// Labels that the Helm CLI has copied say nothing of its revision.
				target.Labels = decide.ReleaseLabels{}
			}
			// A rollback fails now and then even in calm weather.
			labels.Chart, labels.Values, ok = target.Labels.Chart, target.Labels.Values, w.IntN(4) > 0
		} else if w.checked {
			labels.Checks = decide.ChecksPending
		}
		labels.Action, labels.Revision = next.Type, h.Last().Number+1
		w.push(decide.Revision{State: decide.PendingUpgrade, Labels: labels})
		if w.mishap() {
			return false
		}
		ok = ok && !w.mishap()
		w.finish(ok)
	case decide.Repair:
		h[0].State, h[0].Labels.FailureReason = decide.Failed, decide.ReasonInterrupted
	case decide.Test:
		ok = !strings.HasSuffix(w.want.Chart.Version, "untestable") && !w.mishap()
		h[0].Labels.Tests = map[bool]decide.TestResult{true: decide.TestsPassed, false: decide.TestsFailed}[ok]
		folded := status.WithReport(w.hr, *report)
		result.Ignored = !ok && decide.IgnoresTests(folded)
	case decide.CheckMetrics:
		if w.mishap() {
			return false
		}
		ok, result.Follows = !strings.HasSuffix(w.want.Chart.Version, "erring") && !w.mishap(), h[0].MadeBy()
		h[0].Labels.Checks = map[bool]decide.CheckResult{true: decide.ChecksPassed, false: decide.ChecksFailed}[ok]
	case decide.Uninstall, decide.Purge:
		if doomed := w.records[next.Target.Name]; len(doomed) > 0 {
			doomed[0].State, doomed[0].Labels.FailureReason, doomed[0].Labels.Revision = decide.Uninstalling,
				decide.ReasonUninstalled, doomed[0].Number
		}
		if w.mishap() {
			return false
		}
		delete(w.records, next.Target.Name)
	}
	if !ok {
		result.Error = "it failed"
	}
	report.Results = append(report.Results, result)
	report.Observed = w.observe()
	return !w.mishap()
}

// run is the steps install, health, rollback and status.
func (w *world) run() {
	report := status.Report{Chart: &w.want.Chart, Values: w.want.Values, Observed: w.observe()}
	stages := [][]decide.ActionType{
		{
			decide.Repair,
			decide.Uninstall,
		},
		{decide.Repair, decide.Uninstall},
		{decide.Install, decide.Upgrade},
		{decide.Test},
		{decide.CheckMetrics},
		{decide.Rollback, decide.Purge},
	}
	for _, verbs := range stages {
		next := status.Decide(w.hr, report, w.history(), false)
		if slices.Contains(verbs, next.Type) && !w.do(next, &report) {
			w.note("  crash")
			return
		}
	}
	status.Conclude(w.hr, status.Run{}, report)
}

// reconcile is the controller. It reports whether it started a run.
func (w *world) reconcile() bool {
	decide.Begin(w.hr, w.want)
	next := decide.Next(decide.Input{Release: w.hr, Want: w.want, History: w.history(), Now: time.Now()})
	w.note("controller: %s: %s", next.Type, next.Why)
	switch next.Type {
	case decide.None:
		status.Observe(w.hr, *w.observe(), nil)
		status.MarkInSync(w.hr, w.history().Last())
	case decide.Refuse:
		status.MarkStalled(w.hr, next.Failure)
	default:
		w.run()
		return true
	}
	return false
}

func TestAnyHistoryEndsInSyncOrStalled(t *testing.T) {
	// Each attempt of an upgrade may end in an uninstall, and so in a round of installs; two more runs may finish old
	// business.
	const bound = 2*(maxRetries+1) + 2
	endings := map[string]int{}
	for seed := range uint64(5000) {
		w := &world{
			Rand: rand.New(
				rand.NewPCG(seed, 0),
			),
			hr:      helmRelease(t, "", ""),
			records: map[string]decide.History{},
			stormy:  true,
			checked: seed%2 == 0,
			want:    decide.Desired{Chart: artifact.Chart{Name: "web", Version: "0-good"}, Values: "values"},
		}
		w.hr.Annotations = map[string]string{}
		fail := func(format string, args ...any) {
			t.Fatalf("seed %d: %s\n%s", seed, fmt.Sprintf(format, args...), strings.Join(w.log, "\n"))
		}
		for range w.IntN(30) {
			if w.IntN(2) == 0 {
				w.edit()
			} else {
				w.reconcile()
			}
		}
		w.stormy = false
		w.note("calm")
		for runs := 0; w.reconcile(); runs++ {
			if runs == bound {
				fail("more than %d runs", bound)
			}
		}

		last, labels := w.history().Last(), w.want.Labels(w.hr)
		ready := meta.IsStatusConditionTrue(w.hr.Status.Conditions, "Ready")
		stalled := meta.IsStatusConditionTrue(w.hr.Status.Conditions, "Stalled")
		endings[fmt.Sprint(ready, stalled)]++
		switch {
		case ready == stalled:
			fail("Ready is %t and Stalled is %t", ready, stalled)
		case ready &&
			(last.State != decide.Deployed || !last.Labelled() || last.Labels.Chart != labels.Chart ||
				last.Labels.Values != labels.Values):
			fail("Ready, with %+v", last)
		case ready && w.checked && (last.Labels.Checks.Unmet() || strings.HasSuffix(w.want.Chart.Version, "erring")):
			fail("Ready with a revision that has not passed its checks: %+v", last)
		case w.hr.Status.ObservedGeneration != w.hr.Generation:
			fail("the generation was not observed")
		case w.reconcile():
			fail("a settled release started a run")
		}
		// Whatever came before, a good chart goes through, and then a lost status starts nothing.
		w.want.Chart.Version = "9-good"
		for runs := 0; w.reconcile(); runs++ {
			if runs == 1 {
				fail("a fix took more than one run")
			}
		}
		if !meta.IsStatusConditionTrue(w.hr.Status.Conditions, "Ready") {
			fail("a fix did not go through")
		}
		if w.hr.Status = (helmv2.HelmReleaseStatus{}); w.reconcile() {
			fail("a lost status started a run")
		}
	}
	if len(endings) != 2 {
		t.Errorf("the seeds should reach both endings, but gave %v", endings)
	}
}
