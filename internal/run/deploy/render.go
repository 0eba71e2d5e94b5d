package deploy

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// Render composes the values, renders the chart, and shows how that differs from what is installed. It changes nothing.
type Render struct {
	// MaxValues is in bytes. Zero means the default.
	MaxValues int64
	// RecordsVersion is the resourceVersion at which the controller has just listed Helm's records in its own cluster.
	// Only a run that starts at once is given it.
	RecordsVersion string
}

// AddFlags defines the step's flags.
func (o *Render) AddFlags(fs *pflag.FlagSet) {
	bytesize.Var(fs, &o.MaxValues, "max-values-size", values.DefaultLimit,
		"the most that a release's values may take up")
}

// Run is the step.
func (o *Render) Run(ctx context.Context, s *step.Step) error {
	if s.Skips() {
		return nil
	}
	render.Warm()
	if err := o.compose(ctx, s); err != nil {
		return err
	}
	w, err := openRendered(ctx, s)
	if err != nil {
		return err
	}
	if err := w.checkTargets(releaseref.Targets(s.Release)...); err != nil {
		return err
	}
	recent := w.helm
	if s.Release.Spec.KubeConfig == nil {
		recent.NotOlderThan = o.RecordsVersion
	}
	history, err := w.historyOf(ctx, recent)
	if err != nil {
		return err
	}
	if err := w.redactValues(ctx, w.helm, w.in.Values, history); err != nil {
		return err
	}
	if s.Report.OnlyCorrects = w.onlyCorrects(); s.Report.OnlyCorrects {
		s.Log.Infof("skipped", "the change waits for a DeployWindow, and this run only corrects drift")
		return nil
	}
	if err := w.keepReleasedChart(ctx, history); err != nil {
		return err
	}
	attempt := status.ActionResult{
		Type:    decide.Upgrade,
		Release: w.helm.Target.String(),
		Chart:   s.Report.Chart.String(),
	}
	next := w.decide(history)
	w.describeChange(next, history)
	if next.Type == decide.Refuse && !next.Failure.Stalled {
		return next.Failure
	}
	if s.RenderSkipped = next.Type == decide.None && w.driftedPositions(history.Last().Number) != nil; s.RenderSkipped {
		// A render costs a request for each lookup, and in a confined release for each Role.
		s.Log.Infof("diff", "none, as no new revision is due")
		return nil
	}
	if w.installsAfresh(next, history) {
		attempt.Type = decide.Install
	}
	if needsRender(next.Type) {
		s.Recorder.Add(v1alpha1.ReleaseRunStatus{Action: string(attempt.Type)})
	}
	preview, err := w.preview(ctx, next, history)
	if err != nil {
		attempt.Error, attempt.Interrupted = err.Error(), ctx.Err() != nil
		if action.Preempted(err) {
			attempt.Interrupted, attempt.Preempted = true, true
			return s.RecordResult(attempt)
		}
		if approval.NeedsPlan(next.Type) {
			return s.RecordResult(attempt)
		}
		attempt.Error = s.Mask.String(attempt.Error)
		s.Unrendered = &attempt
		s.Log.Warnf("going on, as no new revision is due, though the chart does not render: %s", attempt.Error)
		return nil
	}
	s.Namespaces = preview.Namespaces
	if err := show(s, preview); err != nil || !needsRender(next.Type) {
		return err
	}
	if preview.Refusal != nil {
		return preview.Refusal
	}
	// An object that may not be read is the pre-flight's to report.
	err = w.helm.CheckOwners(ctx, preview)
	if err != nil && !errors.Is(err, action.ErrUnreadable) {
		attempt.Error, attempt.Interrupted = err.Error(), ctx.Err() != nil
		return s.RecordResult(attempt)
	}
	return w.preflight(ctx, preview)
}

func (w *work) installsAfresh(next decide.Action, history decide.History) bool {
	replaced := next.Type == decide.Uninstall && next.Target.SharesRecords(w.helm.Target)
	return replaced || next.Type == decide.Install || !history.Installed()
}

// preview says what next, and the install or upgrade that follows it, would change.
func (w *work) preview(ctx context.Context, next decide.Action, history decide.History) (action.Preview, error) {
	if w.installsAfresh(next, history) {
		history = nil
	}
	preview, err := w.helm.Preview(ctx, *w.in, history)
	if err != nil || next.Type != decide.Uninstall {
		return preview, err
	}
	old := w.helm
	old.Target = next.Target
	return old.PreviewReinstall(ctx, preview, next.Why)
}

// needsRender says whether an action makes a revision from the chart, or clears the way for one.
func needsRender(actionType decide.ActionType) bool {
	return actionType == decide.Install || actionType == decide.Upgrade || actionType == decide.Uninstall
}

func (o *Render) compose(ctx context.Context, s *step.Step) error {
	if s.Report.Chart == nil {
		return errors.New("the work folder holds no chart. Run the fetch step first, with the same --work-dir")
	}
	composed, err := desiredValues(ctx, s, o.MaxValues)
	if err != nil {
		return err
	}
	s.Report.Values, s.Report.Fingerprint, s.Report.Sources = composed.Digest, composed.Fingerprint(), composed.Sources
	s.Log.Infof("values", "%s", s.Report.Fingerprint)
	return s.Work.WriteJSON(workdir.Values, composed)
}
