package approve

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/window"
	"github.com/helmrun/helmrun/internal/run/step"
)

const (
	// defaultTimeout leaves half of Tekton's default time-out for the release itself.
	defaultTimeout = 30 * time.Minute
	pollInterval   = time.Second
)

// Approval waits for the decision on a plan. It is the only step of its Task.
type Approval struct {
	step.ReleaseRef
	Plan    string
	Timeout time.Duration
}

// AddFlags defines the step's flags.
func (o *Approval) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&o.HelmRelease, "helmrelease", "", "the HelmRelease, as `namespace/name` (required)")
	fs.StringVar(&o.Plan, "plan", "", "`ID` of the plan, from the plan step (required)")
	fs.StringVar(&o.ReleaseRef.Run, "run", "", "`name` of the run, whose ReleaseRun gets the decision")
	fs.DurationVar(&o.Timeout, "timeout", defaultTimeout, "how long to wait for a decision")
}

// Run is the step.
func (o *Approval) Run(ctx context.Context, s *step.Step) error {
	switch {
	case o.Plan == "":
		return errors.New("the parameter plan is empty. Pass it the result of that name from the Task helm-plan")
	case o.Timeout <= 0:
		return fmt.Errorf("the time-out for approval is %s, but must be above zero", o.Timeout)
	case o.Plan == approval.NoPlan:
		s.Log.Infof("done", "there is nothing to approve")
		return nil
	}
	o.OnlyWaits = true
	if err := o.Load(ctx, s); err != nil {
		return err
	}
	err := o.await(ctx, s)
	outcome := v1alpha1.ReleaseRunStatus{Phase: v1alpha1.RunPlanned}
	if err != nil && s.Attempt == 0 {
		// No status step follows, and no controller is waiting to write the outcome.
		outcome.Phase, outcome.Message = v1alpha1.RunBlocked, err.Error()
	}
	s.Recorder.Add(outcome)
	return err
}

func (o *Approval) await(ctx context.Context, s *step.Step) error {
	deadline := time.After(o.Timeout)
	// The log has one line for each outage, and one for each wait between them.
	toldOfOutage, toldOfWait := false, false
	for {
		found, err := s.Plans().Find(ctx, o.Plan)
		if err == nil && found.Status.Decision != "" {
			s.Recorder.Add(v1alpha1.ReleaseRunStatus{Approval: releaserun.ApprovalOf(found)})
		}
		switch {
		case errors.Is(err, approval.ErrGone), errors.Is(err, approval.ErrNoCRD), apierrors.IsForbidden(err):
			return err
		case err != nil:
			if !toldOfOutage {
				s.Log.Progressf("the cluster does not answer: %v", err)
			}
		case found.Status.Decision == v1alpha1.PlanApproved:
			if err := o.checkWindow(ctx, s); err != nil {
				return fmt.Errorf("plan %s stays approved for a later run, but this one stops: %w", o.Plan, err)
			}
			s.Log.Infof("done", "plan %s was %s", o.Plan, found.Status)
			return nil
		case found.Status.Decision == v1alpha1.PlanRejected:
			return fmt.Errorf("plan %s of HelmRelease %s was %s", o.Plan, o.HelmRelease, found.Status)
		case !found.Open():
			return fmt.Errorf(
				"plan %s of HelmRelease %s takes no approval: it has been used, or was made with needs-approval false",
				o.Plan, o.HelmRelease,
			)
		case !toldOfWait:
			s.Log.Progressf("%s", approval.Request(found))
		}
		toldOfOutage, toldOfWait = err != nil, err == nil
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for the approval of plan %s: %w", o.Plan, context.Cause(ctx))
		case <-deadline:
			return fmt.Errorf(
				"nobody decided on plan %s of HelmRelease %s within %s. It can still be approved, "+
					"and the next run then applies it",
				o.Plan, o.HelmRelease, o.Timeout,
			)
		case <-time.After(pollInterval):
		}
	}
}

// checkWindow keeps an approval from carrying the Tasks that follow the gate past a closed DeployWindow.
func (o *Approval) checkWindow(ctx context.Context, s *step.Step) error {
	// The wait may have been long, and windows select by labels.
	hr := &helmv2.HelmRelease{}
	if err := s.Objects.Get(ctx, client.ObjectKeyFromObject(s.Release), hr); err != nil {
		return fmt.Errorf("reading HelmRelease %s: %w", o.HelmRelease, err)
	}
	checker := window.Checker{Windows: s.Home.Client, Sets: s.Home.Client, Home: s.Policy.Home}
	closure, err := checker.Check(ctx, window.Change{Release: hr, AtGate: true})
	if closure != nil {
		return errors.New(closure.Message())
	}
	return err
}
