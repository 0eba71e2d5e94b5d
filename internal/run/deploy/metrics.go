package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/metriccheck"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// prepareChecks reads the checks of a revision that is about to be made, so that a bad one stops the run in time.
func (w *work) prepareChecks(ctx context.Context, next decide.ActionType, history decide.History) error {
	if !needsRender(next) {
		return nil
	}
	checks, err := w.metricChecks(ctx)
	if len(checks) == 0 && err == nil {
		return nil
	}
	// Were Prometheus down, a set's rollback would fail its check and be undone. One that can't be told is checked.
	if back, _ := releaseset.IsRolledBack(ctx, w.Home.Client, w.Release); back && history.Installed() {
		w.Log.Infof("check", "none, as the release's set is being rolled back")
		return nil
	}
	w.in.HasChecks = true
	return err
}

// metricChecks returns the release's checks as the run first found them. Those of a Task are the fetch step's.
func (w *work) metricChecks(ctx context.Context) (checks []metriccheck.Check, err error) {
	err = w.Work.ReadJSON(workdir.Checks, &checks)
	if errors.Is(err, fs.ErrNotExist) {
		if w.TaskParams != nil {
			return nil, nil
		}
		if checks, err = metriccheck.Load(ctx, w.Objects, w.Release); err == nil {
			err = w.Work.WriteJSON(workdir.Checks, checks)
		}
	}
	for _, check := range checks {
		w.Redact(check.Credentials.Secrets()...)
	}
	return checks, err
}

// checkMetrics takes the readings of the newest revision, and fails if too many are bad.
func (w *work) checkMetrics(ctx context.Context, last decide.Revision) error {
	checks, err := w.metricChecks(ctx)
	if err != nil {
		return err
	}
	result := w.helm.CheckMetrics(ctx, last, func(ctx context.Context) (action.Verdict, error) {
		if len(checks) == 0 {
			return action.Verdict{Why: "no check is meant for it any more"}, nil
		}
		began := time.Now()
		w.announceReadings(ctx, checks, last, began)
		return newReadings(w.Step, checks, began).take(ctx)
	})
	result.Chart, result.Error = w.in.Want.Chart.String(), w.Mask.String(result.Error)
	if len(checks) > 0 {
		w.announceVerdict(ctx, result)
	}
	return w.conclude(ctx, result, nil)
}

// announceReadings says what the release waits for, and until when. The controller then frees the run's slot.
func (w *work) announceReadings(
	ctx context.Context, checks []metriccheck.Check, last decide.Revision, began time.Time,
) {
	var names []string
	for _, check := range checks {
		names = append(names, check.Name)
		w.Log.Infof("check", "%s: %d reading(s), %s apart, after %s. The value must be %s",
			check.Name, check.Count, check.Interval, check.InitialDelay, check.Range)
		w.Log.Infof("query", "%s", check.Query)
	}
	if w.Standalone {
		return
	}
	longest := slices.MaxFunc(checks, func(a, b metriccheck.Check) int {
		return cmp.Compare(a.Duration(), b.Duration())
	})
	until := metav1.NewTime(began.Add(longest.Duration()))
	if w.StartedByController() {
		// During any other run, the controller says that the release waits for that run.
		wait := status.Wait{For: status.ForMetricCheck, Name: w.Release.Namespace + "/" + longest.Name, Until: &until}
		w.warnOf(status.PublishWait(ctx, w.Home.Client, w.Release, wait))
	}
	message := fmt.Sprintf("Checking the metrics of release %s.v%d until %s, with MetricCheck %s",
		w.helm.Target, last.Number, until.UTC().Format(time.RFC3339), strings.Join(names, ", "))
	w.warnOf(status.PublishProgress(ctx, w.Home.Client, w.Release, func(hr *helmv2.HelmRelease) {
		status.MarkAwaitingMetrics(hr, w.Report, message)
	}))
	event := status.Event{Reason: status.AwaitingMetricsReason, Message: message}
	w.warnOf(status.Record(ctx, w.Home.Client, status.WithReport(w.Release, w.Report), event))
}

// announceVerdict ends the wait in the status, since a remediation may take long too.
func (w *work) announceVerdict(ctx context.Context, result status.ActionResult) {
	if w.Standalone || ctx.Err() != nil {
		return
	}
	w.warnOf(status.PublishProgress(ctx, w.Home.Client, w.Release, func(hr *helmv2.HelmRelease) {
		status.MarkChecked(hr, result)
	}))
}

// warnOf is for news of the run's progress, which must not fail it: the status step writes the outcome.
func (w *work) warnOf(err error) {
	if err != nil {
		w.Log.Warnf("going on, though %v", err)
	}
}
