package deploy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/run/step"
)

// describeChange leaves what a plan is made of, and checked against, for the later steps.
func (w *work) describeChange(next decide.Action, history decide.History) {
	chart := w.in.Want.Chart
	w.Change = &v1alpha1.PlannedChange{
		PlanInputs:    approval.InputsOf(w.Release, chart, w.in.Values.Fingerprint(), history.Last()),
		ArchiveDigest: fmt.Sprintf("sha256:%x", sha256.Sum256(w.in.Archive)),
		Action:        string(next.Type), Why: w.Mask.String(next.Why),
		Release: w.helm.Target.String(), URL: chart.URL, Verified: chart.Verified,
	}
	// The controller reports an annotation that the policy refuses.
	w.Change.Pipeline, _ = w.Policy.Pipeline(w.Release)
	if next.Type == decide.Uninstall {
		w.Change.Why += fmt.Sprintf(". Release %s is uninstalled first", next.Target)
	}
	if w.Release.Spec.KubeConfig != nil {
		w.Change.Cluster = decide.ShortDigest(w.helm.Cluster.Config.Host)
	}
}

// Planned is Install, held to a plan if it is given one.
type Planned struct {
	// Plan is the plan's ID. An empty one is refused, so that a result which went missing opens no gate.
	Plan *string
}

// AddFlags defines the step's flags.
func (o *Planned) AddFlags(fs *pflag.FlagSet) {
	fs.Func("plan", "make no revision but that of the plan with this `ID`, from the plan step", func(id string) error {
		o.Plan = &id
		return nil
	})
}

// Run is the step.
func (o *Planned) Run(ctx context.Context, s *step.Step) error {
	if o.Plan != nil && s.Report.Problem() == "" {
		s.Plan = *o.Plan
		if err := checkInputs(ctx, s); err != nil {
			return s.Decline("%w", err)
		}
	}
	return Install(ctx, s)
}

// checkInputs compares all that does not depend on the lock, before anything is touched.
func checkInputs(ctx context.Context, s *step.Step) error {
	switch {
	case s.Plan == "":
		return errors.New("the parameter plan is empty. Pass it the result of that name from the Task helm-plan")
	case s.Change == nil:
		return errors.New(
			"the work folder holds nothing to compare with the plan. Run the fetch and render steps first, " +
				"with the same --work-dir",
		)
	case s.Plan == approval.NoPlan && approval.NeedsPlan(decide.ActionType(s.Change.Action)):
		return unplanned(s, s.Change.Why)
	case s.Plan == approval.NoPlan:
		return nil
	}
	found, err := s.Plans().Find(ctx, s.Plan)
	if err != nil {
		return err
	}
	now := *s.Change
	if now.Revision != found.Spec.Change.Revision || !approval.NeedsPlan(decide.ActionType(now.Action)) {
		// This diff is not of the planned action. What has become of the release is judged under the lock.
		now.DiffDigest = found.Spec.Change.DiffDigest
	}
	now.Revision, now.State = found.Spec.Change.Revision, found.Spec.Change.State
	if moved := approval.Difference(found.Spec.Change, now); moved != "" {
		// Or whoever moved it could move it back, and have the approval at a time of their choosing.
		return errors.Join(outdated(s, moved), s.Plans().Withdraw(ctx, found))
	}
	return checkDecision(ctx, s, found)
}

func checkDecision(ctx context.Context, s *step.Step, p *v1alpha1.ReleasePlan) error {
	s.Recorder.Add(v1alpha1.ReleaseRunStatus{Approval: releaserun.ApprovalOf(p)})
	switch {
	case p.Status.Decision == v1alpha1.PlanRejected:
		return fmt.Errorf("plan %s of HelmRelease %s was %s", p.ID(), client.ObjectKeyFromObject(s.Release), p.Status)
	case p.Status.Decision == v1alpha1.PlanApproved, !p.Spec.NeedsApproval:
		return nil
	}
	if run := s.ThisRun(); run.Engine == names.ArgoEngine {
		if resumed, err := approval.Resumed(ctx, s.Home.Client, p, run); err != nil {
			return err
		} else if resumed {
			byResume := &v1alpha1.RunApproval{Plan: p.ID(), Decision: string(v1alpha1.PlanApproved)}
			s.Recorder.Add(v1alpha1.ReleaseRunStatus{Approval: byResume})
			return nil
		}
	}
	return fmt.Errorf("plan %s has not been approved. To see and approve it: %s", p.ID(), approval.Command(p))
}

// keepToPlan lets an action go ahead, under the lock, only if it is the planned one or needs no plan.
func (w *work) keepToPlan(ctx context.Context, next decide.Action, history decide.History) error {
	switch {
	case w.Plan == "" || w.planUsed || !approval.NeedsPlan(next.Type):
		return nil
	case w.Plan == approval.NoPlan:
		return w.Decline("%w", unplanned(w.Step, next.Why))
	}
	now := *w.Change
	now.Revision, now.State = history.Last().Number, string(history.Last().State)
	err := w.Plans().Use(ctx, w.Plan, w.ThisRun().Name, func(p *v1alpha1.ReleasePlan) error {
		if moved := approval.Difference(p.Spec.Change, now); moved != "" {
			return errors.Join(outdated(w.Step, moved), w.Plans().Withdraw(ctx, p))
		}
		w.planApproved = p.Spec.NeedsApproval
		return checkDecision(ctx, w.Step, p)
	})
	if err != nil {
		return w.Decline("%w", err)
	}
	w.planUsed = true
	w.Log.Infof("gate", "the chart, the values and the release are those of plan %s", w.Plan)
	return nil
}

func outdated(s *step.Step, moved string) error {
	return fmt.Errorf("plan %s of HelmRelease %s no longer holds: %s. Nothing was changed; a new run makes a new plan",
		s.Plan, client.ObjectKeyFromObject(s.Release), moved)
}

func unplanned(s *step.Step, why string) error {
	return fmt.Errorf(
		"no change was planned for HelmRelease %s, but now %s. Nothing was changed; a new run makes a new plan",
		client.ObjectKeyFromObject(s.Release), why,
	)
}
