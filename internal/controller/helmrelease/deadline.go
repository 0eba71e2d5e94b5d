package helmrelease

import (
	"context"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/status"
)

// A HelmRelease's timeout bounds each wait, not the run. A run waits once for each of the chart's hooks, and for as
// long as other runs hold the lock, so the spec can't tell how long a healthy run takes. The controller therefore
// ends a run by how long Helm has been idle in it, and gives the engine a deadline that is only a last resort.
const (
	// idleTimeoutFactor leaves a team's own Tasks more time where the release itself is slow.
	idleTimeoutFactor = 4
	// deadlineFactor leaves room for 1,200 waits. The deadline is for a step that hangs while it
	// holds the lock, and for a run that outlives its controller.
	deadlineFactor = 100
	// maxDeadline keeps the arithmetic, ours and the engines', from overflowing. A longer deadline becomes none.
	maxDeadline = 365 * 24 * time.Hour
)

// idlePeriod is since when Helm has been seen to do nothing in a run.
type idlePeriod struct {
	run   string
	since time.Time
}

// actionTimeouts returns the timeout of each Helm action that one run may take.
// With a reinstall and a remediation, it may uninstall and roll back.
func actionTimeouts(hr *helmv2.HelmRelease) []time.Duration {
	fallback := hr.GetTimeout()
	return []time.Duration{
		fallback.Duration,
		hr.GetInstall().GetTimeout(fallback).Duration,
		hr.GetUpgrade().GetTimeout(fallback).Duration,
		hr.GetTest().GetTimeout(fallback).Duration,
		hr.GetRollback().GetTimeout(fallback).Duration,
		hr.GetUninstall().GetTimeout(fallback).Duration,
	}
}

// idleTimeout returns how long Helm may be idle in one of hr's runs.
func (o *Options) idleTimeout(hr *helmv2.HelmRelease) time.Duration {
	const actionsPerRun = 3 // A change, its tests and its remediation.
	longest := min(slices.Max(actionTimeouts(hr)), maxDeadline)
	return max(o.RunIdleTimeout, idleTimeoutFactor*actionsPerRun*longest)
}

// engineDeadline returns when the engine itself ends one of hr's runs, or 0 for never.
func (o *Options) engineDeadline(hr *helmv2.HelmRelease) time.Duration {
	waitsForever := slices.Min(actionTimeouts(hr)) <= 0
	idle := max(o.idleTimeout(hr), defaultRunIdleTimeout)
	if waitsForever || idle > maxDeadline/deadlineFactor {
		return 0
	}
	return deadlineFactor * idle
}

// abortIdleRun ends the live run if Helm has been idle in it for too long, as when a pod never starts or a team's
// Task hangs. It reports whether it did.
func (r *reconcileRequest) abortIdleRun(ctx context.Context, rules policy.Policy) (bool, error) {
	run, timeout := r.lastRun(), r.idleTimeout(r.hr)
	runner := r.engines[run.Engine]
	// Most runs end before they have cost a request here.
	if runner == nil || !run.Phase.Open() || time.Since(run.Since) < min(runRecheck, timeout) {
		return false, nil
	}
	busy, err := r.helmIsBusy(ctx, rules, run)
	if err != nil {
		return false, nil //nolint:nilerr // A run that can't be looked at may be at work.
	}
	if busy || r.idle.run != run.Name {
		r.idle = idlePeriod{run: run.Name, since: time.Now()}
	}
	if time.Since(r.idle.since) < timeout {
		return false, nil
	}
	if err := runner.Abandon(ctx, run.Name); err != nil {
		return false, fmt.Errorf("ending run %s, which is stuck: %w", run.Name, err)
	}
	why := fmt.Sprintf("it was ended, as Helm did nothing in it for %s. A pod did not start, or a Task hung. "+
		"If your own Tasks need longer, raise the controller's --run-idle-timeout", timeout)
	r.events = append(r.events, status.Abort(r.hr, run.Name, why))
	return true, nil
}

// helmIsBusy says whether a run is acting on the release, or is waiting for another that is.
func (r *reconcileRequest) helmIsBusy(ctx context.Context, rules policy.Policy, run status.Run) (bool, error) {
	wait := status.Waiting(r.hr)
	if status.AwaitsMetrics(r.hr) && wait != nil && wait.Until != nil && time.Now().Before(wait.Until.Time) {
		// The run may have no lock to show that it is at work. One that is overdue may have hung.
		return true, nil
	}
	helm, err := r.reach(ctx, rules)
	if err != nil {
		return false, err
	}
	// A reinstall locks the old release too, and the spec may have named another when the run began.
	targets := releaseref.Targets(r.hr)
	if r.working != (releaseref.Target{}) && !slices.Contains(targets, r.working) {
		targets = append(targets, r.working)
	}
	for _, target := range targets {
		holder, err := r.locks.FindHolder(ctx, helm.Cluster.Client, target.StorageNamespace, target.Name)
		if holder != nil || err != nil {
			return holder != nil, err
		}
	}
	// A run whose identity may not use Leases goes on without the lock.
	history, err := helm.Revisions(ctx)
	last := history.Last()
	return last.State.Unfinished() && !last.Updated.Before(run.Since), err
}
