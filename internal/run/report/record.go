package report

import (
	"strings"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
)

// record sums the run up in its ReleaseRun. published says that the HelmRelease's status has the outcome too.
func record(s *step.Step, published bool) {
	if s.Release == nil {
		return
	}
	r := s.Report
	summary := v1alpha1.ReleaseRunStatus{Action: mainAction(r), Message: r.Problem()}
	switch {
	case s.Attempt == 0:
		summary.Phase = r.Outcome(v1alpha1.RunRunning)
	case published:
		summary.Phase = r.Outcome(status.LastRun(s.Release).Phase)
	default:
		// The controller will say that the run has failed, as it ends without an outcome.
	}
	if r.Observed != nil && r.Observed.History.Installed() {
		summary.Revision = r.Observed.History.Last().Number
	}
	if r.Chart == nil && len(r.Results) > 0 {
		if name, version, known := strings.Cut(r.Results[len(r.Results)-1].Chart, "@"); known {
			summary.Chart = &v1alpha1.RunChart{Name: name, Version: version}
		}
	}
	s.Recorder.Add(summary)
}

// mainAction names what the run was for, as opposed to what cleared the way or remediated it.
// It is empty for a run that failed before it acted, whose ReleaseRun keeps the action that was planned.
func mainAction(r status.Report) string {
	for _, result := range r.Results {
		if result.Type == decide.Install || result.Type == decide.Upgrade {
			return string(result.Type)
		}
	}
	if len(r.Results) == 0 && r.Problem() != "" {
		return ""
	}
	return string(r.Action())
}
