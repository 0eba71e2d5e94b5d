package helmrelease

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/window"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// approval.Next decides what to do about a plan. This file gathers its input, and carries out its answer.

// planVersion is a plan and the decision on it.
type planVersion struct {
	id       string
	decision v1alpha1.Decision
}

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

// readPlanIfCached reads the plan only if the cache knows of one. Most releases have none, and so cost no request.
func (r *reconcileRequest) readPlanIfCached(ctx context.Context) error {
	if r.plan != nil || !r.servesPlans || !r.hr.DeletionTimestamp.IsZero() {
		return nil
	}
	cached := &metav1.PartialObjectMetadata{}
	cached.SetGroupVersionKind(approval.Kind)
	if err := r.cache.Get(ctx, keyOf(r.hr), cached); err != nil {
		return client.IgnoreNotFound(err)
	}
	return r.readPlan(ctx, true)
}

// atGate says whether the controller's last run has come to a plan that does not let it through.
func (r *reconcileRequest) atGate() bool {
	_, ours := r.plan.Run(r.lastRun().Name)
	return ours && r.plan.Open() && r.plan.Status.Decision != v1alpha1.PlanApproved
}

// reconcilePlan comes before all else, for a live run at its gate and for a release that has left its gate.
// It reports whether that is all there is to do.
func (r *reconcileRequest) reconcilePlan(ctx context.Context) (again time.Duration, done bool, err error) {
	if err := r.readPlanIfCached(ctx); err != nil || r.plan == nil {
		return 0, false, err
	}
	last := r.lastRun()
	in := r.approvalInput(ctx, last)
	// Only a plan that would otherwise stay is worth a look at the source and the release.
	next := approval.Next(in)
	if in.RunIsLive && r.plan.Open() && next.Type != approval.Withdraw && next.Type != approval.RemoveGate {
		if found, err := r.observe(ctx); err == nil {
			r.answer()
			hr, want := r.hr.DeepCopy(), found.in.Want
			decide.Begin(hr, want)
			due := decide.Next(decide.Input{Release: hr, Want: want, History: found.history, Now: in.Now})
			in.Desired = r.desiredPlan(found, due)
		}
	}
	return r.actOnPlan(ctx, in, last)
}

// checkApproval is for a release that has no live run. It reports whether a plan keeps a new one from starting.
func (r *reconcileRequest) checkApproval(
	ctx context.Context,
	found observation,
	due decide.Action,
) (again time.Duration, done bool, err error) {
	if err := r.readPlan(ctx, found.route.Pipeline != names.ReleasePipeline); err != nil {
		return r.markNotReady(err), true, nil
	}
	if r.plan == nil {
		return 0, false, nil
	}
	// No run is live, so none can be waiting on the plan.
	var none status.Run
	in := r.approvalInput(ctx, none)
	in.Desired = r.desiredPlan(found, due)
	version := planVersion{r.plan.ID(), r.plan.Status.Decision}
	in.Seen, r.planSeen = version == r.planSeen, version
	return r.actOnPlan(ctx, in, none)
}

func (r *reconcileRequest) approvalInput(ctx context.Context, last status.Run) approval.Input {
	runs := r.plan.Spec.Runs
	ours := func(run v1alpha1.PlanRun) bool { return engine.Attempt(r.hr, run.Name) > 0 }
	_, onPlan := r.plan.Run(last.Name)
	_, rollback := rollbackrequest.Open(r.hr)
	in := approval.Input{
		Plan: r.plan,
		// The controller takes its own run off a plan when it stops waiting, which may leave none.
		ByHand:            len(runs) > 0 && !slices.ContainsFunc(runs, ours),
		Generation:        r.hr.Generation,
		Deleted:           !r.hr.DeletionTimestamp.IsZero(),
		RollbackRequested: rollback,
		RunIsLive:         r.running && onPlan && last.Phase == v1alpha1.RunRunningPipeline,
		// Half of the time-out, so that a late approval leaves the run time to finish.
		WaitUntil: last.Since.Add(r.idleTimeout(r.hr) / 2),
		Now:       time.Now(),
	}
	// Without the policy, or with a Pipeline that it refuses, nothing runs and the status says why.
	if rules, err := r.loadPolicy(ctx); err == nil {
		if pipeline, err := rules.Pipeline(r.hr); err == nil {
			in.Pipeline = pipeline
		}
	}
	return in
}

func (r *reconcileRequest) desiredPlan(found observation, due decide.Action) *approval.Desired {
	inputs := approval.InputsOf(r.hr, found.in.Want.Chart, found.in.Values.Fingerprint(), found.history.Last())
	return &approval.Desired{Inputs: inputs, Action: due.Type}
}

// actOnPlan does what approval.Next says, and reports whether that ends the reconcile.
func (r *reconcileRequest) actOnPlan(
	ctx context.Context,
	in approval.Input,
	last status.Run,
) (again time.Duration, done bool, err error) {
	next := approval.Next(in)
	if next.Type == approval.Withdraw || next.Type == approval.RemoveGate {
		if err := r.withdraw(ctx, next); err != nil {
			return 0, true, err
		}
	}
	if next.SkipBackoff {
		r.scheduler.SkipBackoff(keyOf(r.hr))
	}
	switch next.Type {
	case approval.Withdraw, approval.RemoveGate:
		if in.RunIsLive {
			return preemptRecheck, true, r.dismiss(ctx, last, v1alpha1.RunPreempted)
		}
	case approval.Await:
		again = runRecheck
		if in.RunIsLive {
			again = min(again, in.WaitUntil.Sub(in.Now))
		}
		return again, true, r.awaitApproval(ctx, next.Message)
	case approval.EndRun:
		if err := r.awaitApproval(ctx, next.Message); err != nil {
			return 0, true, err
		}
		if err := r.plans().Leave(ctx, r.plan, last.Name); err != nil {
			return 0, true, err
		}
		return preemptRecheck, true, r.dismiss(ctx, last, v1alpha1.RunBlocked)
	case approval.Proceed:
		r.noteApproval(next.Message)
		return r.notifyRun(ctx, in, last)
	case approval.FailRun:
		return r.notifyRun(ctx, in, last)
	case approval.Stall:
		return r.markNotReady(failure.Stall(status.PlanRejected, "%s", next.Message)), true, nil
	case approval.Poll:
		r.pollAfter = time.Now()
		return conflictDelay, true, nil
	case approval.Ignore:
	}
	return 0, false, nil
}

// withdraw deletes the plan. That fails if a run has just used it, and no run can use it afterwards.
func (r *reconcileRequest) withdraw(ctx context.Context, next approval.Action) error {
	if err := r.plans().Withdraw(ctx, r.plan); err != nil {
		return err
	}
	r.plan = nil
	event := status.Event{Reason: status.PlanWithdrawnReason, Message: next.Message}
	if next.Type == approval.RemoveGate {
		event.Warning, event.Reason = true, status.GateRemovedReason
	}
	status.MarkProgressing(r.hr, next.Message)
	r.record(ctx, event)
	return nil
}

// dismiss ends a run that has changed nothing, and is no longer waited for.
func (r *reconcileRequest) dismiss(ctx context.Context, run status.Run, phase v1alpha1.RunPhase) error {
	if e := r.engines[run.Engine]; e != nil {
		if err := e.Abandon(ctx, run.Name); err != nil {
			return fmt.Errorf("ending run %s, which was waiting for approval: %w", run.Name, err)
		}
	}
	status.SetRunPhase(r.hr, phase)
	return nil
}

// notifyRun passes a decision on to a live Workflow. On Tekton, the run's own pod watches the plan.
func (r *reconcileRequest) notifyRun(
	ctx context.Context,
	in approval.Input,
	last status.Run,
) (again time.Duration, done bool, err error) {
	if !in.RunIsLive || last.Engine != names.ArgoEngine || r.plan.Status.Decision == "" {
		return 0, false, nil
	}
	workflow := v1alpha1.PlanRun{Engine: last.Engine, Namespace: r.Namespace, Name: last.Name}
	if r.plan.Status.Decision == v1alpha1.PlanApproved && r.plan.Open() {
		closure, err := r.windows().Check(ctx, window.Change{Release: r.hr, AtGate: true})
		if err != nil {
			return 0, true, err
		}
		if closure != nil {
			told, err := approval.Stop(ctx, r.home.Client, r.plan, workflow, closure.Message())
			return preemptRecheck, !told, err
		}
	}
	told, err := approval.Notify(ctx, r.home.Client, r.plan, workflow)
	return preemptRecheck, !told, err
}

// awaitApproval puts the request for a decision in the status, with one event for each wait.
func (r *reconcileRequest) awaitApproval(ctx context.Context, message string) error {
	// After a restart, the plan that the status tells of is taken to be this one.
	replaced := r.planAnnounced != "" && r.planAnnounced != r.plan.ID()
	if replaced || status.Ready(r.hr).Reason != status.AwaitingApprovalReason {
		r.events = append(r.events, status.Event{Reason: status.AwaitingApprovalReason, Message: message})
	}
	status.AwaitApproval(r.hr, message)
	if err := r.commit(ctx); err != nil {
		return err
	}
	r.planAnnounced = r.plan.ID()
	return nil
}

// noteApproval ends what the status says of a wait or a rejection, once the plan is let through.
func (r *reconcileRequest) noteApproval(message string) {
	reason := status.Ready(r.hr).Reason
	if reason == status.AwaitingApprovalReason || reason == string(status.PlanRejected) {
		status.MarkProgressing(r.hr, message)
		r.events = append(r.events, status.Event{Reason: status.PlanApprovedReason, Message: message})
	}
}
