package deploy

import (
	"fmt"
	"strings"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/run/step"
)

// noObjectChanges heads the diff of an action that leaves every object as it is.
const noObjectChanges = "~ a new revision is made, though no object changes\n"

// recordedDiff leaves room for the bytes that JSON adds, so that a long diff is shortened object by object.
const recordedDiff = releaserun.MaxDiff * 7 / 8

// show prints a preview's diff, and puts it in the run's ReleaseRun and in the plan of a gated run.
func show(s *step.Step, preview action.Preview) error {
	if s.Change != nil && !approval.NeedsPlan(decide.ActionType(s.Change.Action)) {
		// The render's hooks won't run, and what it has drawn at random won't be applied.
		s.Log.Infof("diff", "none, as no new revision is due")
		return nil
	}
	against := "; nothing is installed yet"
	if preview.Against > 0 {
		against = fmt.Sprintf(" against revision %d", preview.Against)
	}
	s.Log.Infof("diff", "%s%s%s", diff.CountObjects(preview.Changes), against, diff.CountHooks(preview.Changes))
	whole := diffText(s, preview, 0)
	within := func(limit int) string {
		if len(whole) <= limit {
			return whole
		}
		return diffText(s, preview, limit-len(noObjectChanges))
	}
	s.Recorder.Add(v1alpha1.ReleaseRunStatus{Diff: within(recordedDiff)})
	s.Log.Text(step.DiffTopic, whole)
	if s.Change != nil {
		approval.SetDiff(s.Change, diff.Summary(preview.Changes), whole, within(approval.MaxDiff))
	}
	return nil
}

// diffText returns a preview's diff, masked. maxBytes is as in diff.Options.
func diffText(s *step.Step, preview action.Preview, maxBytes int) string {
	var text strings.Builder
	if diff.OnlyHooks(preview.Changes) {
		text.WriteString(noObjectChanges)
	}
	// A builder takes any write.
	_ = diff.Write(&text, preview.Changes, diff.Options{Mask: s.Mask.String, MaxBytes: maxBytes})
	return text.String()
}
