package helmstep

import (
	"strings"

	"github.com/helmrun/helmrun/internal/diff"
	"github.com/helmrun/helmrun/internal/release"
	"github.com/helmrun/helmrun/internal/step"
)

// show prints a preview's diff, and puts it in the plan of a gated run.
func show(s *step.Step, preview release.Preview) error {
	if summary := diff.Summary(preview.Changes); preview.Against == 0 {
		s.Log.Infof("diff", "%s; nothing is installed yet", summary)
	} else {
		s.Log.Infof("diff", "%s against revision %d", summary, preview.Against)
	}
	var text strings.Builder
	if err := diff.Write(&text, preview.Changes, diff.Options{}); err != nil {
		return err
	}
	s.Log.Text("diff", text.String())
	if s.Change != nil {
		s.Change.Show(diff.Summary(preview.Changes), s.Mask.String(text.String()))
	}
	return nil
}
