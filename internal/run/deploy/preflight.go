package deploy

import (
	"cmp"
	"context"
	"strings"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube/preflight"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// maxNotes bounds what a pre-flight adds to a plan.
const maxNotes = 32 << 10

// preflight fails if the API server would refuse any part of the previewed change, unless the release only warns.
func (w *work) preflight(ctx context.Context, preview action.Preview) error {
	report, err := w.helm.Preflight(ctx, preview, false)
	if err != nil {
		return err
	}
	w.recordPreflight(report)
	w.Log.Infof("preflight", "%s", report.Summary())
	for _, warning := range report.Warnings {
		w.Log.Warnf("the API server says: %s", warning)
	}
	notes := report.Notes()
	if len(report.Problems) == 0 {
		w.note(notes)
		return nil
	}
	problems := report.Describe(w.helm.Rules())
	if w.Policy.PreflightOnlyWarns(w.Release) {
		w.note(append(notes, "The pre-flight only warns here. It has found "+problems))
		return nil
	}
	w.note(notes)
	return failure.New(failure.PreflightFailed, "nothing was changed, as the pre-flight of release %s has found %s",
		w.helm.Target, problems)
}

// recordPreflight puts the findings in the run's ReleaseRun.
func (w *work) recordPreflight(report preflight.Report) {
	found := &v1alpha1.Preflight{Writes: report.Writes, Deletions: report.Deletions}
	add := func(findingType v1alpha1.FindingType, object, field, cause, fix string) {
		found.Findings = append(found.Findings, v1alpha1.Finding{
			Type:   findingType,
			Object: w.Mask.String(object),
			Field:  w.Mask.String(field),
			Cause:  w.Mask.String(cause),
			Fix:    w.Mask.String(fix),
		})
	}
	for _, problem := range report.Problems {
		add(v1alpha1.FindingProblem, problem.Object.String(), problem.Field, problem.Cause, problem.Fix)
	}
	for _, object := range report.Recreated {
		add(v1alpha1.FindingRecreated, object.String(), "", "", "")
	}
	for _, warning := range report.Warnings {
		add(v1alpha1.FindingWarning, "", "", warning, "")
	}
	for _, unchecked := range report.Unchecked {
		add(v1alpha1.FindingUnchecked, unchecked.Object.String(), "", unchecked.Why, "")
	}
	w.Recorder.Add(v1alpha1.ReleaseRunStatus{Preflight: found})
}

// catchUpOnChecks is for a revision that the render step did not see coming, as one that follows a repair.
func (w *work) catchUpOnChecks(ctx context.Context, next decide.Action, history decide.History) error {
	if !needsRender(next.Type) || w.Change != nil && needsRender(decide.ActionType(w.Change.Action)) {
		return nil
	}
	preview, err := w.preview(ctx, next, history)
	if err := cmp.Or(err, preview.Refusal); err != nil {
		return err
	}
	return w.preflight(ctx, preview)
}

// note tells the log, and whoever is to approve the plan.
func (w *work) note(lines []string) {
	if len(lines) == 0 {
		return
	}
	text := strings.Join(lines, "\n") + "\n"
	w.Log.Text("preflight", text)
	if w.Change != nil {
		w.Change.Diff = status.Truncate(w.Mask.String(text), maxNotes) + "\n" + w.Change.Diff
	}
}
