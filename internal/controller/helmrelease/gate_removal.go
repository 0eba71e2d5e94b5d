package helmrelease

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// checkGateRemoval withdraws a waiting or rejected plan if the HelmRelease has left the Pipeline that made it,
// and records a Warning: the change is about to go ahead without the approval. It reports whether it did so.
func (r *reconcileRequest) checkGateRemoval(ctx context.Context) (removed bool, err error) {
	pending, err := r.unapprovedPlan(ctx)
	if pending == nil {
		return false, err
	}
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return false, nil //nolint:nilerr // Nothing runs without the policy, and the status says so.
	}
	pipeline, err := rules.Pipeline(r.hr)
	if err != nil {
		return false, nil //nolint:nilerr // The release stalls, and the status says why.
	}
	planned := pending.Spec.Change.Pipeline
	if pipeline != names.ReleasePipeline && (planned == "" || planned == pipeline) {
		return false, nil
	}

	if err := r.plans().Withdraw(ctx, pending); err != nil {
		return false, err
	}
	state := "was awaiting approval"
	if pending.Status.Decision == v1alpha1.PlanRejected {
		state = "was " + pending.Status.String()
	}
	message := fmt.Sprintf("Plan %s %s. It was withdrawn, as the annotation %s or the policy has changed: "+
		"Pipeline %s now deploys the HelmRelease without that approval",
		pending.ID(), state, names.PipelineAnnotation, pipeline)
	r.record(ctx, status.Event{Warning: true, Reason: status.GateRemovedReason, Message: message})
	status.MarkProgressing(r.hr, message)
	r.scheduler.SkipBackoff(keyOf(r.hr))

	last := status.LastRun(r.hr)
	if _, waiting := pending.Run(last.Name); waiting && r.running {
		return true, r.dismiss(ctx, last, status.Preempted)
	}
	return true, nil
}

// unapprovedPlan returns the plan of one of the controller's runs, if that is waiting or rejected.
func (r *reconcileRequest) unapprovedPlan(ctx context.Context) (*v1alpha1.ReleasePlan, error) {
	if !r.servesPlans || !r.hr.DeletionTimestamp.IsZero() {
		return nil, nil
	}
	found := r.plan
	if found == nil {
		// Most releases have no plan, and the cache tells that without a request.
		cached := &metav1.PartialObjectMetadata{}
		cached.SetGroupVersionKind(approval.Kind)
		err := r.cache.Get(ctx, keyOf(r.hr), cached)
		if err == nil {
			found, err = r.plans().Get(ctx)
		}
		if err != nil {
			return nil, client.IgnoreNotFound(err)
		}
	}
	if !found.Open() || found.Status.Decision == v1alpha1.PlanApproved || !r.madeByController(found) {
		return nil, nil
	}
	return found, nil
}

// madeByController is false for a plan that only runs which were started by hand have made.
// The controller takes its own run off a plan when it stops waiting, which may leave none.
func (r *reconcileRequest) madeByController(stored *v1alpha1.ReleasePlan) bool {
	ours := func(run v1alpha1.PlanRun) bool { return engine.Attempt(r.hr, run.Name) > 0 }
	return len(stored.Spec.Runs) == 0 || slices.ContainsFunc(stored.Spec.Runs, ours)
}
