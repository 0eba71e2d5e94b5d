// Package approve holds the steps that store a plan and wait for its approval.
package approve

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/run/report"
	"github.com/helmrun/helmrun/internal/run/step"
)

// Plan stores what render has found as a ReleasePlan. It is the last step of its Task.
type Plan struct {
	NeedsApproval bool
	Results       step.ResultFiles
}

// AddFlags defines the step's flags.
func (o *Plan) AddFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.NeedsApproval, "needs-approval", true, "let nothing apply the plan until a person has approved it")
	o.Results.AddFlag(fs, results(&step.Step{}, ""))
}

// Run is the step.
func (o *Plan) Run(ctx context.Context, s *step.Step) error {
	id, err := approval.NoPlan, error(nil)
	if s.Report.Problem() == "" {
		id, err = o.offer(ctx, s)
	}
	if err != nil {
		s.Fail(err)
	}
	written := o.Results.Write(results(s, id))
	if s.Report.Problem() != "" {
		// No status step will follow a failed Task.
		return errors.Join(written, new(report.Options).Run(ctx, s))
	}
	s.Recorder.Add(v1alpha1.ReleaseRunStatus{Phase: v1alpha1.RunPlanned})
	return written
}

func (o *Plan) offer(ctx context.Context, s *step.Step) (string, error) {
	switch {
	case s.Change == nil:
		return approval.NoPlan, errors.New(
			"the work folder holds no diff. Run the fetch and render steps first, with the same --work-dir",
		)
	case s.Standalone:
		return approval.NoPlan, errors.New(
			"a plan is stored beside its HelmRelease, and this run has none. Give fetch --helmrelease",
		)
	case !approval.NeedsPlan(decide.ActionType(s.Change.Action)):
		s.Log.Infof("plan", "no new revision is due, so there is nothing to approve")
		return approval.NoPlan, nil
	}
	offered, err := s.Plans().Offer(ctx, *s.Change, o.NeedsApproval, s.ThisRun())
	if err != nil {
		return approval.NoPlan, err
	}
	s.Recorder.Add(v1alpha1.ReleaseRunStatus{Approval: releaserun.ApprovalOf(offered)})
	s.Log.Infof("plan", "%s: %s, as %s", offered.ID(), s.Change.Action, s.Change.Why)
	return offered.ID(), nil
}

func results(s *step.Step, id string) map[string]string {
	all := map[string]string{
		"plan": id, "changed": strconv.FormatBool(id != approval.NoPlan), "chart-digest": s.Report.ChartDigest,
		"action": "", "chart-version": "", "values-digest": "", "source-revision": "",
	}
	if s.Change != nil {
		all["action"] = s.Change.Action
		all["values-digest"] = s.Change.ValuesDigest
		all["chart-version"] = s.Report.Chart.Version
		all["source-revision"] = sourceRevision(s)
	}
	return all
}

// sourceRevision is the pin for the Task that applies the plan. The plan's digests hold the chart fast without one too.
func sourceRevision(s *step.Step) string {
	// fetch takes no other spelling of a pin than the annotation's.
	pin := cmp.Or(s.Release.Annotations[names.SourceRevisionAnnotation], s.Report.Chart.Revision)
	if strings.Contains(pin, "{{") {
		// A tenant chooses the annotation and the names of Git tags,
		// and Argo would evaluate what is between the braces.
		return ""
	}
	return pin
}
