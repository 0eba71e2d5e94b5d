package helmrelease

import (
	"context"
	"fmt"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
)

// A run that waits for approval holds no slot, and waits for half its time-out at most, so that a late approval leaves
// it time to finish. The plan outlasts it: the controller starts no other run until the plan is approved or out of
// date.

func (p *reconcileRequest) plans() approval.Store {
	return approval.Store{Client: p.home.Client, Release: p.hr}
}

// readPlan reads the release's plan, where a Pipeline other than the built-in ones may have made one.
func (p *reconcileRequest) readPlan(ctx context.Context, possible bool) (err error) {
	if possible && p.servesPlans {
		p.plan, err = p.plans().Get(ctx)
	}
	return err
}

// atGate says whether the controller's last run has come to a plan that does not let it through.
func (p *reconcileRequest) atGate() bool {
	_, ours := p.plan.Run(status.LastRun(p.hr).Name)
	return ours && p.plan.Open() && p.plan.Status.Decision != approval.Approved
}

// attendPlan looks after a live run that has made a plan, and reports whether that is all there is to do.
func (p *reconcileRequest) attendPlan(ctx context.Context) (again time.Duration, done bool, err error) {
	if removed, err := p.checkGateRemoval(ctx); removed || err != nil {
		return preemptRecheck, true, err
	}
	last := status.LastRun(p.hr)
	run, ours := p.plan.Run(last.Name)
	if !p.running || !ours {
		return 0, false, nil
	}
	if why := p.outlivesPlan(ctx); why != "" {
		if err := p.withdraw(ctx, why); err != nil {
			return 0, true, err
		}
		return preemptRecheck, true, p.dismiss(ctx, last, status.Preempted)
	}
	if p.plan.Open() && p.plan.Status.Decision == "" {
		p.awaitApproval()
		if left := time.Until(last.Since.Add(p.idleTimeout(p.hr) / 2)); left > 0 {
			return min(left, runRecheck), true, nil
		}
		if err := p.plans().Leave(ctx, p.plan, last.Name); err != nil {
			return 0, true, err
		}
		return preemptRecheck, true, p.dismiss(ctx, last, status.Blocked)
	}
	p.noteApproval()
	if last.Engine == names.ArgoEngine && p.plan.Status.Decision != "" {
		run.Namespace = p.Namespace
		if told, err := approval.Notify(ctx, p.home.Client, p.plan, run); !told {
			return preemptRecheck, true, err
		}
	}
	return 0, false, nil
}

// outlivesPlan says why the plan of a live run is no longer wanted, or returns "".
func (p *reconcileRequest) outlivesPlan(ctx context.Context) string {
	switch _, rollback := rollbackrequest.Open(p.hr); {
	case !p.plan.Open():
		return ""
	case !p.hr.DeletionTimestamp.IsZero():
		return "the HelmRelease is being deleted"
	case rollback:
		return "a rollback was asked for"
	case p.hr.Generation > p.plan.Spec.Change.Generation:
		return "the HelmRelease's spec has changed"
	}
	found, err := p.observe(ctx)
	if err != nil || p.hr.Generation < p.plan.Spec.Change.Generation {
		// An outage is no reason to make anyone read a plan again, and nor is a cache that lags.
		return ""
	}
	p.answer()
	if found.route.Pipeline == names.ReleasePipeline {
		return "the HelmRelease no longer uses a gated Pipeline"
	}
	hr := p.hr.DeepCopy()
	decide.Begin(hr, found.in.Want)
	return p.planMoved(
		found,
		decide.Next(decide.Input{Release: hr, Want: found.in.Want, History: found.history, Now: time.Now()}),
	)
}

func (p *reconcileRequest) planMoved(found observe, next decide.Action) string {
	moved := p.plan.Spec.Change.PlanInputs.Difference(
		approval.InputsOf(p.hr, found.in.Want.Chart, found.in.Values.Fingerprint(), found.history.Last()),
	)
	if moved == "" && !approval.NeedsPlan(next.Type) {
		return "no new revision is due any more"
	}
	return moved
}

// withdraw deletes the plan. That fails if a run has just used it, and no run can use it afterwards.
func (p *reconcileRequest) withdraw(ctx context.Context, why string) error {
	if err := p.plans().Withdraw(ctx, p.plan); err != nil {
		return err
	}
	message := fmt.Sprintf("Plan %s was withdrawn, as %s", p.plan.ID(), why)
	status.MarkProgressing(p.hr, message)
	p.record(ctx, status.Event{Reason: status.PlanWithdrawnReason, Message: message})
	p.skipBackoff = true
	return nil
}

// dismiss ends a run that has changed nothing, and is no longer waited for.
func (p *reconcileRequest) dismiss(ctx context.Context, run status.Run, phase status.Phase) error {
	if e := p.engines[run.Engine]; e != nil {
		if err := e.Abandon(ctx, run.Name); err != nil {
			return fmt.Errorf("ending run %s, which was waiting for approval: %w", run.Name, err)
		}
	}
	run.Phase = phase
	status.SetLastRun(p.hr, run)
	return nil
}

// checkApproval looks at a plan that no run of the controller's waits on, and reports whether it keeps a new run from
// starting.
func (p *reconcileRequest) checkApproval(
	ctx context.Context,
	found observe,
	next decide.Action,
) (again time.Duration, parked bool, err error) {
	// Another Pipeline may be the fix for a run that the gate refused, so it does not wait for the backoff.
	if p.lastPipeline != "" && p.lastPipeline != found.route.Pipeline {
		p.skipBackoff = true
	}
	p.lastPipeline = found.route.Pipeline
	if err := p.readPlan(ctx, found.route.Pipeline != names.ReleasePipeline); err != nil {
		return p.markNotReady(err), true, nil
	}
	if found.route.Pipeline == names.ReleasePipeline || !p.plan.Open() {
		return 0, false, nil
	}
	state := p.plan.ID() + string(p.plan.Status.Decision)
	news := state != p.planSeen
	p.planSeen = state
	switch moved := p.planMoved(found, next); {
	case moved != "" && p.madeByController(p.plan):
		return 0, false, p.withdraw(ctx, moved)
	case moved != "" && news:
		// A run that was started by hand may have found a newer chart than the poller has.
		p.pollAfter = time.Now()
		return conflictDelay, true, nil
	case moved != "":
		return 0, false, nil
	case p.plan.Status.Decision == approval.Approved:
		p.noteApproval()
		p.skipBackoff = p.skipBackoff || news
		return 0, false, nil
	case p.plan.Status.Decision == approval.Rejected:
		return p.markNotReady(
			failure.Stall(
				status.PlanRejected,
				"Plan %s was %s. Change the chart, the values or the spec, or have it approved after all: %s",
				p.plan.ID(),
				p.plan.Status,
				p.plan.Command(),
			),
		), true, nil
	}
	p.awaitApproval()
	return runRecheck, true, nil
}

func (p *reconcileRequest) awaitApproval() {
	message := p.plan.Request()
	if status.Ready(p.hr).Message != message {
		p.events = append(p.events, status.Event{Reason: status.AwaitingApprovalReason, Message: message})
	}
	status.AwaitApproval(p.hr, message)
}

// noteApproval ends what the status says of a wait or a rejection, once the plan is let through.
func (p *reconcileRequest) noteApproval() {
	reason, verdict := status.Ready(p.hr).Reason, p.plan.Status
	told := reason != status.AwaitingApprovalReason && reason != string(status.PlanRejected)
	if told || verdict.Decision == approval.Rejected {
		return
	}
	// Without a verdict, it was argo resume.
	verdict.Decision = approval.Approved
	message := fmt.Sprintf("Plan %s was %s", p.plan.ID(), verdict)
	status.MarkProgressing(p.hr, message)
	p.events = append(p.events, status.Event{Reason: status.PlanApprovedReason, Message: message})
}
