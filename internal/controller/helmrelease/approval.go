package helmrelease

import (
	"context"
	"fmt"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
)

// A run that waits for approval holds no slot. It waits for half its time-out at most,
// so that a late approval leaves it time to finish.
// The plan outlasts it: the controller starts no other run until the plan is approved or out of date.

func (r *reconcileRequest) plans() approval.Store {
	return approval.Store{Client: r.home.Client, Release: r.hr}
}

// readPlan reads the release's plan, where a Pipeline other than the built-in ones may have made one.
func (r *reconcileRequest) readPlan(ctx context.Context, possible bool) (err error) {
	if possible && r.servesPlans {
		r.plan, err = r.plans().Get(ctx)
	}
	return err
}

// atGate says whether the controller's last run has come to a plan that does not let it through.
func (r *reconcileRequest) atGate() bool {
	_, ours := r.plan.Run(status.LastRun(r.hr).Name)
	return ours && r.plan.Open() && r.plan.Status.Decision != v1alpha1.PlanApproved
}

// reconcilePlan looks after a live run that has made a plan, and reports whether that is all there is to do.
func (r *reconcileRequest) reconcilePlan(ctx context.Context) (again time.Duration, done bool, err error) {
	if removed, err := r.checkGateRemoval(ctx); removed || err != nil {
		return preemptRecheck, true, err
	}
	last := status.LastRun(r.hr)
	run, ours := r.plan.Run(last.Name)
	if !r.running || !ours {
		return 0, false, nil
	}
	if why := r.outlivesPlan(ctx); why != "" {
		if err := r.withdraw(ctx, why); err != nil {
			return 0, true, err
		}
		return preemptRecheck, true, r.dismiss(ctx, last, status.Preempted)
	}
	if r.plan.Open() && r.plan.Status.Decision == "" {
		r.awaitApproval()
		if left := time.Until(last.Since.Add(r.idleTimeout(r.hr) / 2)); left > 0 {
			return min(left, runRecheck), true, nil
		}
		if err := r.plans().Leave(ctx, r.plan, last.Name); err != nil {
			return 0, true, err
		}
		return preemptRecheck, true, r.dismiss(ctx, last, status.Blocked)
	}
	r.noteApproval()
	if last.Engine == names.ArgoEngine && r.plan.Status.Decision != "" {
		run.Namespace = r.Namespace
		if told, err := approval.Notify(ctx, r.home.Client, r.plan, run); !told {
			return preemptRecheck, true, err
		}
	}
	return 0, false, nil
}

// outlivesPlan says why the plan of a live run is no longer wanted, or returns "".
func (r *reconcileRequest) outlivesPlan(ctx context.Context) string {
	switch _, rollback := rollbackrequest.Open(r.hr); {
	case !r.plan.Open():
		return ""
	case !r.hr.DeletionTimestamp.IsZero():
		return "the HelmRelease is being deleted"
	case rollback:
		return "a rollback was asked for"
	case r.hr.Generation > r.plan.Spec.Change.Generation:
		return "the HelmRelease's spec has changed"
	}
	found, err := r.observe(ctx)
	if err != nil || r.hr.Generation < r.plan.Spec.Change.Generation {
		// An outage is no reason to make anyone read a plan again, and nor is a cache that lags.
		return ""
	}
	r.answer()
	if found.route.Pipeline == names.ReleasePipeline {
		return "the HelmRelease no longer uses a gated Pipeline"
	}
	hr := r.hr.DeepCopy()
	decide.Begin(hr, found.in.Want)
	return r.planDifference(
		found,
		decide.Next(decide.Input{Release: hr, Want: found.in.Want, History: found.history, Now: time.Now()}),
	)
}

func (r *reconcileRequest) planDifference(found observation, next decide.Action) string {
	moved := approval.InputDifference(
		r.plan.Spec.Change.PlanInputs,
		approval.InputsOf(r.hr, found.in.Want.Chart, found.in.Values.Fingerprint(), found.history.Last()),
	)
	if moved == "" && !approval.NeedsPlan(next.Type) {
		return "no new revision is due any more"
	}
	return moved
}

// withdraw deletes the plan. That fails if a run has just used it, and no run can use it afterwards.
func (r *reconcileRequest) withdraw(ctx context.Context, why string) error {
	if err := r.plans().Withdraw(ctx, r.plan); err != nil {
		return err
	}
	message := fmt.Sprintf("Plan %s was withdrawn, as %s", r.plan.ID(), why)
	status.MarkProgressing(r.hr, message)
	r.record(ctx, status.Event{Reason: status.PlanWithdrawnReason, Message: message})
	r.scheduler.SkipBackoff(keyOf(r.hr))
	return nil
}

// dismiss ends a run that has changed nothing, and is no longer waited for.
func (r *reconcileRequest) dismiss(ctx context.Context, run status.Run, phase status.Phase) error {
	if e := r.engines[run.Engine]; e != nil {
		if err := e.Abandon(ctx, run.Name); err != nil {
			return fmt.Errorf("ending run %s, which was waiting for approval: %w", run.Name, err)
		}
	}
	run.Phase = phase
	status.SetLastRun(r.hr, run)
	return nil
}

// checkApproval looks at a plan that no run of the controller's waits on,
// and reports whether it keeps a new run from starting.
func (r *reconcileRequest) checkApproval(
	ctx context.Context,
	found observation,
	next decide.Action,
) (again time.Duration, parked bool, err error) {
	if err := r.readPlan(ctx, found.route.Pipeline != names.ReleasePipeline); err != nil {
		return r.markNotReady(err), true, nil
	}
	if found.route.Pipeline == names.ReleasePipeline || !r.plan.Open() {
		return 0, false, nil
	}
	state := r.plan.ID() + string(r.plan.Status.Decision)
	news := state != r.planSeen
	r.planSeen = state
	switch moved := r.planDifference(found, next); {
	case moved != "" && r.madeByController(r.plan):
		return 0, false, r.withdraw(ctx, moved)
	case moved != "" && news:
		// A run that was started by hand may have found a newer chart than the poller has.
		r.pollAfter = time.Now()
		return conflictDelay, true, nil
	case moved != "":
		return 0, false, nil
	case r.plan.Status.Decision == v1alpha1.PlanApproved:
		r.noteApproval()
		if news {
			r.scheduler.SkipBackoff(keyOf(r.hr))
		}
		return 0, false, nil
	case r.plan.Status.Decision == v1alpha1.PlanRejected:
		rejected := failure.Stall(
			status.PlanRejected,
			"Plan %s was %s. Change the chart, the values or the spec, or have it approved after all: %s",
			r.plan.ID(), r.plan.Status, approval.Command(r.plan),
		)
		return r.markNotReady(rejected), true, nil
	}
	r.awaitApproval()
	return runRecheck, true, nil
}

func (r *reconcileRequest) awaitApproval() {
	message := approval.Request(r.plan)
	if status.Ready(r.hr).Message != message {
		r.events = append(r.events, status.Event{Reason: status.AwaitingApprovalReason, Message: message})
	}
	status.AwaitApproval(r.hr, message)
}

// noteApproval ends what the status says of a wait or a rejection, once the plan is let through.
func (r *reconcileRequest) noteApproval() {
	reason, planStatus := status.Ready(r.hr).Reason, r.plan.Status
	told := reason != status.AwaitingApprovalReason && reason != string(status.PlanRejected)
	if told || planStatus.Decision == v1alpha1.PlanRejected {
		return
	}
	// Without a decision, it was argo resume.
	planStatus.Decision = v1alpha1.PlanApproved
	message := fmt.Sprintf("Plan %s was %s", r.plan.ID(), planStatus)
	status.MarkProgressing(r.hr, message)
	r.events = append(r.events, status.Event{Reason: status.PlanApprovedReason, Message: message})
}
