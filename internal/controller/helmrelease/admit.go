package helmrelease

import (
	"context"
	"fmt"
	"time"

	"k8s.io/utils/clock"

	"github.com/helmrun/helmrun/internal/controller/schedule"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
)

// retryDelay is when to look again at something that should soon have changed.
const retryDelay = time.Second

// locked is the reason to wait for the holder of the release's lock.
const locked schedule.Reason = "Locked"

func (r *reconciler) newScheduler() *schedule.Scheduler {
	limits := schedule.Limits{
		MaxRuns:       r.MaxRuns,
		MaxBusyRuns:   r.busyLimit(),
		MinRetryDelay: r.MinRetryDelay,
		MaxRetryDelay: r.MaxRetryDelay,
	}
	return schedule.New(limits, clock.RealClock{}, r.waker.wake)
}

// admit gets a slot for a run of the Pipeline. Otherwise it puts in the status what the release waits for,
// and returns when to ask again.
func (r *reconcileRequest) admit(
	ctx context.Context,
	pipeline string,
	helm action.Release,
) (again time.Duration, admitted bool) {
	request := schedule.Request{
		Release:  keyOf(r.hr),
		Pipeline: pipeline,
		Inputs:   r.wantedInputs,
		Urgent:   pipeline == names.RollbackPipeline,
		Last:     r.lastOutcome(),
	}
	// The lock is looked at during a back-off too, so that the lock of a run that died expires meanwhile.
	holder, lockErr := r.locks.DeleteExpired(ctx, helm.Cluster.Client, helm.Target.StorageNamespace, helm.Target.Name)
	if holder != nil || lockErr != nil {
		wait := schedule.Wait{Reason: locked, For: retryDelay}
		if holder != nil {
			wait.Message = fmt.Sprintf("Waiting for %s, which holds the release's lock", holder.Name)
		}
		// After a run has died, its failure says more than the wait for its lock does.
		request.Holds = append(request.Holds, schedule.Hold{Wait: wait, Minor: true})
	}

	wait := r.scheduler.Admit(request)
	switch {
	case wait == nil:
		return 0, true
	case wait.Reason == locked && lockErr != nil:
		return r.markNotReady(fmt.Errorf("reading the lock of release %s: %w", helm.Target, lockErr)), false
	case wait.Message == "":
	case wait.Reason == schedule.BackingOff:
		status.MarkRetrying(r.hr, wait.Message)
	default:
		r.markProgress(wait.Message)
	}
	r.queued = r.queued || wait.Reason == schedule.Queued
	return wait.For, false
}

// lastOutcome returns what the back-off rests on.
func (r *reconcileRequest) lastOutcome() schedule.LastRun {
	run := status.LastRun(r.hr)
	last := schedule.LastRun{
		Phase:    run.Phase,
		Ended:    run.Since,
		Failures: r.hr.Status.Failures,
		Stalled:  status.StalledByRun(r.hr),
	}
	if retry := r.hr.GetActiveRetry(false); retry != nil && r.hr.DeletionTimestamp.IsZero() {
		last.RetryInterval = new(retry.GetRetryInterval())
	}
	return last
}

// markProgress tells of the run that is wanted. One that only corrects drift leaves Ready as it is.
func (r *reconcileRequest) markProgress(message string) {
	if r.correcting {
		status.MarkReconciling(r.hr, message)
	} else {
		status.MarkProgressing(r.hr, message)
	}
}

// runState says which of the scheduler's limits the release's run counts towards.
func (r *reconcileRequest) runState() schedule.RunState {
	switch {
	case !r.running:
		return schedule.NoRun
	case r.atGate(), status.AwaitsMetrics(r.hr):
		return schedule.Parked
	}
	return schedule.Busy
}

// prioritize takes the head of the queue, and keeps it past this reconcile.
func (r *reconcileRequest) prioritize() {
	r.queued = true
	r.scheduler.Prioritize(keyOf(r.hr))
}
