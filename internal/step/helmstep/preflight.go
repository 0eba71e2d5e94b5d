package helmstep

import (
	"context"
	"strings"

	"github.com/helmrun/helmrun/internal/failure"
	"github.com/helmrun/helmrun/internal/preflight"
	"github.com/helmrun/helmrun/internal/protect"
	"github.com/helmrun/helmrun/internal/release"
)

// preflight fails if the API server would refuse any part of the previewed change, unless the release only warns.
func (w *work) preflight(ctx context.Context, preview release.Preview) error {
	readOnly := w.Given != nil && w.Given.Onlooker
	report, err := w.helm.Preflight(ctx, preview, readOnly)
	if err != nil {
		return err
	}
	w.Log.Infof("preflight", "%s", report.Summary())
	for _, warning := range report.Warnings {
		w.Log.Warnf("the API server says: %s", warning)
	}
	notes := preflightNotes(report)
	if len(report.Problems) == 0 {
		w.note(notes)
		return nil
	}
	problems := report.Describe(protect.RulesFor(w.Release, w.Policy, w.helm.Target.Namespace))
	if w.Policy.PreflightOnlyWarns(w.Release) {
		w.note(append(notes, "Going on, as asked, though the pre-flight has found "+problems))
		return nil
	}
	w.note(notes)
	return failure.New(failure.PreflightFailed, "nothing was changed, as the pre-flight of release %s has found %s",
		w.helm.Target, problems)
}

func preflightNotes(report preflight.Report) []string {
	var notes []string
	for _, object := range report.Recreated {
		notes = append(notes, object.String()+" will be deleted and created again, as an immutable field changes")
	}
	for _, unchecked := range report.Unchecked {
		notes = append(notes, "unchecked: "+unchecked.String())
	}
	return notes
}

// note tells the log, and whoever is to approve the plan.
func (w *work) note(lines []string) {
	if len(lines) == 0 {
		return
	}
	text := strings.Join(lines, "\n") + "\n"
	w.Log.Text("preflight", text)
	if w.Change != nil {
		w.Change.Preflight = w.Mask.String(text)
	}
}
