package helmstep

import (
	"context"
	"strings"

	"github.com/helmrun/helmrun/internal/failure"
	"github.com/helmrun/helmrun/internal/protect"
	"github.com/helmrun/helmrun/internal/release"
	"github.com/helmrun/helmrun/internal/status"
)

// maxNotes bounds what a pre-flight adds to a plan.
const maxNotes = 32 << 10

// preflight fails if the API server would refuse any part of the previewed change, unless the release only warns.
func (w *work) preflight(ctx context.Context, preview release.Preview) error {
	readOnly := w.onlyLooks()
	report, err := w.helm.Preflight(ctx, preview, readOnly)
	if err != nil {
		return err
	}
	w.Log.Infof("preflight", "%s", report.Summary())
	for _, warning := range report.Warnings {
		w.Log.Warnf("the API server says: %s", warning)
	}
	notes := report.Notes()
	if len(report.Problems) == 0 {
		w.note(notes)
		return nil
	}
	problems := report.Describe(protect.RulesFor(w.Release, w.Policy, w.helm.Target.Namespace))
	if readOnly || w.Policy.PreflightOnlyWarns(w.Release) {
		w.note(append(notes, "The pre-flight only warns here. It has found "+problems))
		return nil
	}
	w.note(notes)
	return failure.New(failure.PreflightFailed, "nothing was changed, as the pre-flight of release %s has found %s",
		w.helm.Target, problems)
}

// onlyLooks says that the run shows a diff, and deploys nothing.
func (w *work) onlyLooks() bool { return w.Given != nil && w.Given.Onlooker }

// note tells the log, and whoever is to approve the plan.
func (w *work) note(lines []string) {
	if len(lines) == 0 {
		return
	}
	text := strings.Join(lines, "\n") + "\n"
	w.Log.Text("preflight", text)
	if w.Change != nil {
		w.Change.Diff = status.Cut(w.Mask.String(text), maxNotes) + "\n" + w.Change.Diff
	}
}
