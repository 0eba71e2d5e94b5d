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

// syncRunStatus finds out whether the release has a live run, and writes the outcome of one that ended without doing
// so.
func (p *reconcileRequest) syncRunStatus(ctx context.Context) error {
	key, last := keyOf(p.hr), status.LastRun(p.hr)
	p.attempts = last.Attempt
	if err := p.readPlan(ctx, last.Phase == status.RunningPipeline); err != nil {
		return err
	}
	var runs []engine.Run
	for _, e := range p.engines {
		known, err := e.Runs(ctx, key)
		if err != nil {
			return err
		}
		runs = append(runs, known...)
	}
	for _, run := range runs {
		// The runs also tell the count, should the status have been lost.
		attempt := engine.Attempt(p.hr, run.Name)
		p.attempts = max(p.attempts, attempt)
		p.running = p.running || attempt > 0 && !run.Done
	}
	if last.Phase.Open() &&
		!slices.ContainsFunc(runs, func(run engine.Run) bool { return run.Name == last.Name && !run.Done }) {
		if err := p.closeRun(ctx, last); err != nil {
			return err
		}
	}
	if p.running && !p.atGate() {
		p.runQueue.occupy(key)
	} else {
		p.runQueue.release(key, true)
	}
	return nil
}

// closeRun settles a run that the status has as open. If the run has just written its own outcome,
// then hr is stale, and what is set here is refused as a conflict.
func (p *reconcileRequest) closeRun(ctx context.Context, last status.Run) error {
	var run *engine.Run
	if e := p.engines[last.Engine]; e != nil {
		var err error
		if run, err = e.Find(ctx, keyOf(p.hr), last.Name); err != nil {
			return err
		}
	}
	var why string
	switch {
	case run == nil:
		why = "it is gone. It was deleted, or the controller was restarted"
	case !run.Done:
		p.running = true
		return nil
	case run.Succeeded && last.Phase == status.Reported:
		last.Phase, p.hr.Status.Failures = status.Succeeded, 0
		status.SetLastRun(p.hr, last)
		return nil
	case !run.Succeeded && p.atGate():
		// It is the plan that tells how the release stands.
		last.Phase = status.Blocked
		p.hr.Status.Failures++
		status.SetLastRun(p.hr, last)
		return nil
	case run.Succeeded:
		why = "it ended without running helmrun's steps. Its Pipeline must include the Task " + names.ReleasePipeline
	default:
		why = run.Message
	}
	p.events = append(p.events, status.Abort(p.hr, why))
	return p.commit(ctx)
}

// start starts a run, unless it is too soon, the release is locked, or too many are live.
func (p *reconcileRequest) start(
	ctx context.Context,
	route policy.Route,
	helm action.Release,
	request engine.Request,
	why string,
) (time.Duration, error) {
	hr, progress := p.hr, status.MarkProgressing
	if p.correcting {
		progress = status.MarkReconciling
	}
	// This comes before the backoff, so that the lock of a run that died expires meanwhile.
	holder, lockErr := p.locks.DeleteExpired(ctx, helm.Cluster.Client, helm.Target.StorageNamespace, helm.Target.Name)
	if wait := p.backOff(); wait > 0 {
		if p.blocks > 0 {
			// The obstacle that the status names has gone.
			p.blocks = 0
			status.MarkRetrying(hr, "Waiting to try again")
		}
		return wait, nil
	}
	switch {
	case lockErr != nil:
		return p.markNotReady(fmt.Errorf("reading the lock of release %s: %w", helm.Target, lockErr)), nil
	case holder != nil:
		// After a run has died, its failure says more than the wait for its lock does.
		if hr.Status.Failures == 0 || p.skipBackoff {
			progress(hr, fmt.Sprintf("Waiting for %s, which holds the release's lock", holder.Name))
		}
		return retryDelay, nil
	case p.runLimiter.Tokens() < 1:
		progress(hr, "Pausing, as the release has needed many runs in a short time. Is another tool changing it?")
		return runInterval, nil
	case !p.runQueue.take(keyOf(hr)):
		p.queued = true
		progress(
			hr,
			fmt.Sprintf(
				"Waiting for a turn, as at most %d runs may be live at once (--max-runs), "+
					"and %d at work (--max-busy-runs)",
				p.MaxRuns,
				p.busyLimit(),
			),
		)
		return p.queueRecheck(), nil
	}

	run := status.Run{Attempt: p.attempts + 1, Engine: route.Engine, Phase: status.Running}
	run.Name = engine.RunName(hr, run.Attempt)
	if !slices.Contains(
		[]string{names.ReleasePipeline, names.RollbackPipeline, names.UninstallPipeline},
		route.Pipeline,
	) {
		run.Phase = status.RunningPipeline
	}
	status.SetLastRun(hr, run)
	progress(hr, fmt.Sprintf("Run %s is under way, as %s", run.Name, why))
	// Stored first: a stale view of the HelmRelease is refused here, and starts nothing.
	if err := p.commit(ctx); err != nil {
		// It is still this release's turn.
		p.queued = true
		p.runQueue.prioritize(keyOf(hr))
		return 0, err
	}
	p.runLimiter.Allow()
	p.runInputs = p.wantedInputs
	if p.correcting {
		p.prober.Correcting(hr)
	}
	p.startTimer(run.Attempt)
	request.Shard, request.EventsAddr, request.Placement = gc.Shard(p.selector), p.EventsAddr, p.Placement
	p.blocks, p.skipBackoff, p.queued, p.working = 0, false, false, helm.Target
	request.Name, request.Release, request.Pipeline = run.Name, keyOf(hr), route.Pipeline
	request.Timeout = p.engineDeadline(hr)
	if err := p.engines[route.Engine].Submit(ctx, request); err != nil {
		p.events = append(p.events, status.Abort(hr, "it could not be started: "+err.Error()))
		return max(p.backOff(), retryDelay), nil //nolint:nilerr // It is reported in the status.
	}
	p.running = true
	p.log.Info("started a run", "helmrelease", keyOf(hr).String(), "name", run.Name, "engine", route.Engine, "why", why)
	return startRecheck, nil
}
