package helmrelease

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/controller/gc"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// runRecheck is the safety net under the events that end a wait.
const runRecheck = time.Minute

// runIdentity is what the LastRun condition can't hold as fields.
type runIdentity struct {
	Attempt int
	Engine  string
}

// lastRun returns the controller's latest run of the release. Its attempt is 0 if nothing tells which run that was.
func (r *reconcileRequest) lastRun() status.Run {
	state := status.LastRun(r.hr)
	run := status.Run{Attempt: r.run.Attempt, Engine: r.run.Engine, Phase: state.Phase, Since: state.Since}
	if run.Attempt > 0 {
		run.Name = engine.RunName(r.hr, run.Attempt)
	}
	return run
}

// noteRun takes a run for the release's latest, unless a later one is known.
func (r *reconcileRequest) noteRun(name, engineName string) {
	attempt := engine.Attempt(r.hr, name)
	r.attempts = max(r.attempts, attempt)
	if attempt > r.run.Attempt {
		r.run = runIdentity{Attempt: attempt, Engine: engineName}
	}
}

// syncRunStatus finds out which run is the release's latest and whether one is live,
// and writes the outcome of one that ended without doing so.
func (r *reconcileRequest) syncRunStatus(ctx context.Context) error {
	key := keyOf(r.hr)
	if err := r.readPlan(ctx, status.LastRun(r.hr).Phase == v1alpha1.RunRunningPipeline); err != nil {
		return err
	}
	if err := r.readRecords(ctx); err != nil {
		return err
	}
	for _, record := range r.records {
		r.noteRun(record.Name, record.Labels[names.RunEngineLabel])
	}
	recorded := r.run.Attempt
	var live []string
	for name, e := range r.engines {
		runs, err := e.Runs(ctx, key)
		if err != nil {
			return err
		}
		for _, run := range runs {
			attempt := engine.Attempt(r.hr, run.Name)
			if status.LastRun(r.hr).IsLaterThan(run.Ended) {
				// The latest run may have left nothing behind, and this one must not be given its outcome.
				r.attempts = max(r.attempts, attempt)
			} else {
				r.noteRun(run.Name, name)
			}
			if !run.Done && attempt > 0 {
				live = append(live, run.Name)
			}
		}
	}
	r.running = len(live) > 0
	last := r.lastRun()
	if last.Attempt > recorded && last.Phase != "" {
		// Only its engine knows of it, as when a helmrun that wrote no ReleaseRuns has started it.
		r.createRecord(ctx, r.lateRecordOf(last))
	}
	if last.Phase.Open() && !slices.Contains(live, last.Name) {
		if err := r.closeRun(ctx, last); err != nil {
			return err
		}
	}
	r.tidyRecords(ctx)
	r.scheduler.SetRunState(key, r.runState())
	return nil
}

// closeRun settles a run that the status has as open. If the run has just written its own outcome,
// then hr is stale, and what is set here is refused as a conflict.
func (r *reconcileRequest) closeRun(ctx context.Context, last status.Run) error {
	var run *engine.Run
	record := r.findRecord(last.Name)
	switch e := r.engines[last.Engine]; {
	case last.Attempt == 0, record != nil && !releaserun.PhaseOf(record).Open():
		// The controller was stopped after it had stored the status, and before it had made the run.
		last.Name = ""
	case e != nil:
		var err error
		if run, err = e.Find(ctx, keyOf(r.hr), last.Name); err != nil {
			return err
		}
	}
	abort := func(why string) { r.events = append(r.events, status.Abort(r.hr, last.Name, why)) }
	switch {
	case run == nil:
		abort("it is gone. It was deleted, or the controller was restarted")
	case !run.Done:
		r.running = true
		return nil
	case run.Succeeded && last.Phase == v1alpha1.RunReported:
		r.hr.Status.Failures = 0
		status.SetRunPhase(r.hr, v1alpha1.RunSucceeded)
	case !run.Succeeded && r.atGate():
		// It is the plan that tells how the release stands.
		r.hr.Status.Failures++
		status.SetRunPhase(r.hr, v1alpha1.RunBlocked)
	case run.Succeeded:
		abort("it ended without running helmrun's steps. Its Pipeline must include the Task " + names.ReleasePipeline)
	default:
		abort(run.Message)
	}
	return r.commit(ctx)
}

// start starts a run, unless it is too soon, the release is locked, or too many are live.
func (r *reconcileRequest) start(
	ctx context.Context,
	route policy.Route,
	helm action.Release,
	request engine.Request,
	planned decide.ActionType,
	cause v1alpha1.Cause,
) (time.Duration, error) {
	hr := r.hr
	if again, admitted := r.admit(ctx, route.Pipeline, helm); !admitted {
		return again, nil
	}
	r.recordRunByHand(ctx)
	request.Compact = r.wantsCompact(ctx)

	run := status.Run{Attempt: r.attempts + 1, Engine: route.Engine, Phase: v1alpha1.RunRunning}
	run.Name = engine.RunName(hr, run.Attempt)
	if !names.IsBuiltInPipeline(route.Pipeline) {
		run.Phase = v1alpha1.RunRunningPipeline
	}
	status.SetLastRun(hr, run)
	r.markProgress(fmt.Sprintf("Run %s is under way, as %s", run.Name, cause.Message))
	// Stored first: a stale view of the HelmRelease is refused here, and starts nothing.
	if err := r.commit(ctx); err != nil {
		// It is still this release's turn.
		r.prioritize()
		return 0, err
	}
	r.noteRun(run.Name, run.Engine)
	record := r.recordOf(run, route.Pipeline, cause)
	record.Spec.ValuesFiles, record.Status.Action = request.ValuesFiles, string(planned)
	request.Record = r.createRecord(ctx, record)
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
		r.events = append(r.events, status.Abort(hr, run.Name, "it could not be started: "+err.Error()))
		return retryDelay, nil //nolint:nilerr // It is reported in the status.
	}
	r.running = true
	r.log.Info("started a run",
		"helmrelease", keyOf(hr).String(), "name", run.Name, "engine", route.Engine, "why", cause.Message)
	return startRecheck, nil
}
