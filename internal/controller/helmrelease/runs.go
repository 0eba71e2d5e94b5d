package helmrelease

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/helmrun/helmrun/internal/controller/gc"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// runRecheck is the safety net under the events that end a wait.
const runRecheck = time.Minute

// syncRunStatus finds out whether the release has a live run,
// and writes the outcome of one that ended without doing so.
func (r *reconcileRequest) syncRunStatus(ctx context.Context) error {
	key, last := keyOf(r.hr), status.LastRun(r.hr)
	r.attempts = last.Attempt
	if err := r.readPlan(ctx, last.Phase == status.RunningPipeline); err != nil {
		return err
	}
	var runs []engine.Run
	for _, e := range r.engines {
		known, err := e.Runs(ctx, key)
		if err != nil {
			return err
		}
		runs = append(runs, known...)
	}
	for _, run := range runs {
		// The runs also tell the count, should the status have been lost.
		attempt := engine.Attempt(r.hr, run.Name)
		r.attempts = max(r.attempts, attempt)
		r.running = r.running || attempt > 0 && !run.Done
	}
	isLive := func(run engine.Run) bool { return run.Name == last.Name && !run.Done }
	if last.Phase.Open() && !slices.ContainsFunc(runs, isLive) {
		if err := r.closeRun(ctx, last); err != nil {
			return err
		}
	}
	r.scheduler.SetRunState(key, r.runState())
	return nil
}

// closeRun settles a run that the status has as open. If the run has just written its own outcome,
// then hr is stale, and what is set here is refused as a conflict.
func (r *reconcileRequest) closeRun(ctx context.Context, last status.Run) error {
	var run *engine.Run
	if e := r.engines[last.Engine]; e != nil {
		var err error
		if run, err = e.Find(ctx, keyOf(r.hr), last.Name); err != nil {
			return err
		}
	}
	var why string
	switch {
	case run == nil:
		why = "it is gone. It was deleted, or the controller was restarted"
	case !run.Done:
		r.running = true
		return nil
	case run.Succeeded && last.Phase == status.Reported:
		last.Phase, r.hr.Status.Failures = status.Succeeded, 0
		status.SetLastRun(r.hr, last)
		return nil
	case !run.Succeeded && r.atGate():
		// It is the plan that tells how the release stands.
		last.Phase = status.Blocked
		r.hr.Status.Failures++
		status.SetLastRun(r.hr, last)
		return nil
	case run.Succeeded:
		why = "it ended without running helmrun's steps. Its Pipeline must include the Task " + names.ReleasePipeline
	default:
		why = run.Message
	}
	r.events = append(r.events, status.Abort(r.hr, why))
	return r.commit(ctx)
}

// start starts a run, unless it is too soon, the release is locked, or too many are live.
func (r *reconcileRequest) start(
	ctx context.Context,
	route policy.Route,
	helm action.Release,
	request engine.Request,
	why string,
) (time.Duration, error) {
	hr := r.hr
	if again, admitted := r.admit(ctx, route.Pipeline, helm); !admitted {
		return again, nil
	}

	run := status.Run{Attempt: r.attempts + 1, Engine: route.Engine, Phase: status.Running}
	run.Name = engine.RunName(hr, run.Attempt)
	builtIn := []string{names.ReleasePipeline, names.RollbackPipeline, names.UninstallPipeline}
	if !slices.Contains(builtIn, route.Pipeline) {
		run.Phase = status.RunningPipeline
	}
	status.SetLastRun(hr, run)
	r.markProgress(fmt.Sprintf("Run %s is under way, as %s", run.Name, why))
	// Stored first: a stale view of the HelmRelease is refused here, and starts nothing.
	if err := r.commit(ctx); err != nil {
		// It is still this release's turn.
		r.prioritize()
		return 0, err
	}
	r.scheduler.Started(keyOf(hr), r.wantedInputs)
	if r.correcting {
		r.monitor.Correcting(hr)
	}
	r.startTimer(run.Attempt)
	request.Shard, request.EventsAddr, request.Placement = gc.Shard(r.selector), r.EventsAddr, r.Placement
	r.queued, r.working = false, helm.Target
	request.Name, request.Release, request.Pipeline = run.Name, keyOf(hr), route.Pipeline
	request.Timeout = r.engineDeadline(hr)
	if err := r.engines[route.Engine].Submit(ctx, request); err != nil {
		r.events = append(r.events, status.Abort(hr, "it could not be started: "+err.Error()))
		return retryDelay, nil //nolint:nilerr // It is reported in the status.
	}
	r.running = true
	r.log.Info("started a run", "helmrelease", keyOf(hr).String(), "name", run.Name, "engine", route.Engine, "why", why)
	return startRecheck, nil
}
