// Package deploy holds the steps that use Helm: render, install, health, rollback and uninstall.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

const (
	// observeTimeout bounds the look at a release that a step takes even when it is told to end.
	observeTimeout = 15 * time.Second
	// busyInterval is how often a step looks whether someone else's action has ended.
	busyInterval = 500 * time.Millisecond
)

// work is a step's hold on the release that its HelmRelease names.
type work struct {
	*step.Step
	helm action.Release
	in   *action.Input
	// planUsed says that the run has taken its plan, which then covers each of its actions.
	planUsed bool
	// planApproved says that a person has approved that plan.
	planApproved bool
	// changeBegun says that the run has removed a release, whose successor then waits for no window.
	changeBegun bool
	// copiesTried says that the action under way has got to the copies that serve only in an outage.
	copiesTried bool
}

func open(ctx context.Context, s *step.Step) (*work, error) {
	cluster, err := s.Target(ctx)
	if err != nil {
		return nil, err
	}
	return &work{Step: s, helm: action.Release{
		Cluster:            cluster,
		Object:             s.Release,
		Target:             releaseref.TargetOf(s.Release),
		Policy:             s.Policy,
		Log:                s.Log,
		Redact:             s.Redact,
		Peers:              s.Objects,
		Began:              s.Began,
		Origin:             s.Origin,
		PreemptedBy:        s.PreemptedBy,
		Audience:           s.Audience(),
		AllowSchemasAdvice: s.AllowSchemasAdvice,
	}}, nil
}

// openRendered is open, with the chart and values that the earlier steps left.
func openRendered(ctx context.Context, s *step.Step) (*work, error) {
	w, err := open(ctx, s)
	if err != nil {
		return nil, err
	}
	want, _ := s.Report.Want()
	w.in = &action.Input{Want: want}
	if w.in.Archive, err = s.Work.Read(workdir.Chart); err != nil {
		return nil, err
	}
	return w, s.Work.ReadJSON(workdir.Values, &w.in.Values)
}

// checkTargets refuses releases that are, or have their records, where the run's identity must not go.
func (w *work) checkTargets(targets ...releaseref.Target) error {
	helm := w.helm
	for _, helm.Target = range targets {
		if err := helm.CheckTarget(); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) history(ctx context.Context) (decide.History, error) {
	return w.historyOf(ctx, w.helm)
}

func (w *work) historyOf(ctx context.Context, of action.Release) (decide.History, error) {
	history, err := of.History(ctx, w.Owners(), w.in)
	if err != nil {
		return nil, err
	}
	return history, w.CheckRecordOwner(history.Last())
}

func (w *work) decide(history decide.History) decide.Action {
	return status.Decide(w.Release, w.Report, history, w.Unlocked)
}

// observe puts the release as it now is into the report. removed stands in for a history that was just deleted.
func (w *work) observe(ctx context.Context, removed *helmv2.Snapshot) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), observeTimeout)
	defer cancel()
	w.Report.Observed = nil
	history, err := w.history(ctx)
	if err != nil {
		return err
	}
	observed := status.Observation{Target: w.helm.Target, History: history}
	if history.Last().ConflictingOwner == "" {
		if observed, err = w.helm.Observe(ctx, history, w.in); err != nil {
			return err
		}
	}
	if len(history) == 0 && removed != nil {
		observed.Snapshots = helmv2.Snapshots{removed}
	}
	w.Report.Observed = &observed
	return nil
}

// conclude reports an action's result, and the release as the action left it.
func (w *work) conclude(ctx context.Context, result status.ActionResult, removed *helmv2.Snapshot) error {
	failed := w.RecordResult(result)
	if err := w.observe(ctx, removed); err != nil {
		return err
	}
	history := w.Report.Observed.History
	w.tidyChartCopies(ctx, w.helm, history, history)
	return failed
}

// observed returns the history as the install step left it.
func observed(s *step.Step) (decide.History, error) {
	if s.Report.Observed == nil {
		return nil, errors.New("the work folder holds no release. Run the install step first, with the same --work-dir")
	}
	return s.Report.Observed.History, nil
}

// quietHistory returns a release's history once nobody outside the lock seems to be at work on it.
func (w *work) quietHistory(ctx context.Context, of action.Release) (decide.History, error) {
	for told := false; ; told = true {
		history, err := w.historyOf(ctx, of)
		if err != nil {
			return nil, err
		}
		until, busy := history.Busy(w.Release, time.Now(), w.Unlocked)
		if !busy {
			return history, nil
		}
		if last := history.Last(); !told {
			w.Log.Progressf(
				"revision %d is %s, and whoever began that has until %s to finish",
				last.Number, last.State, until.Format(time.TimeOnly),
			)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for another action on release %s to end: %w", of.Target, context.Cause(ctx))
		case <-time.After(busyInterval):
		}
	}
}

// redactValues masks the values that come from Secrets,
// and those that did in the revisions that the cluster may still hold.
func (w *work) redactValues(
	ctx context.Context, of action.Release, composed values.Composed, history decide.History,
) error {
	former, err := of.FormerSecrets(ctx, composed, history)
	w.Redact(append(former, composed.Secrets...)...)
	return err
}
