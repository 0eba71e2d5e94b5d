package helmrelease

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/helmrun/helmrun/internal/controller/schedule"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/installed"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/window"
)

const (
	// preemptRecheck is how often to look for the lock of a run that is to be preempted, and may not have taken it yet.
	preemptRecheck = time.Second
	// startRecheck is how often to ask whether a run's pods can start. Nothing is asked of a younger run.
	startRecheck = 10 * time.Second
	// restAfter is how long Helm may take to apply a revision. An action that lasts longer is taken to be waiting.
	restAfter = 5 * time.Second
)

// reconcileActiveRun looks after a release while one of its runs is live.
func (r *reconcileRequest) reconcileActiveRun(ctx context.Context) (time.Duration, error) {
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return startRecheck, nil //nolint:nilerr // The run reports that itself.
	}
	route, err := rules.Route(r.hr, r.Engines)
	if err := r.checkStart(ctx, err == nil && route.Engine != r.lastRun().Engine); err != nil {
		return 0, err
	}
	if aborted, err := r.abortIdleRun(ctx, rules); aborted || err != nil {
		return retryDelay, err
	}
	r.noteRest(ctx, rules)
	by, outdated := r.outdates(ctx, rules)
	if outdated == nil {
		return startRecheck, nil
	}
	helm, err := r.reach(ctx, rules)
	if err != nil {
		return startRecheck, nil //nolint:nilerr // The next run reports that.
	}
	return preemptRecheck, r.preempt(ctx, helm, by, outdated)
}

// noteRest finds out whether the live run only waits, so that stuck rollouts keep no other release from its turn.
func (r *reconcileRequest) noteRest(ctx context.Context, rules policy.Policy) {
	run := r.lastRun()
	busy := r.scheduler.RunState(keyOf(r.hr)) == schedule.Busy
	if !run.Phase.Open() || time.Since(run.Since) < restAfter || !busy {
		return
	}
	// A run that can't be looked at stays busy. The outcome of a call would be old by the next look.
	defer func() { r.awaited = nil }()
	if helm, err := r.reach(ctx, rules); err == nil {
		history, _ := helm.Revisions(ctx)
		if last := history.Last(); last.State.Unfinished() && !last.Updated.Before(run.Since) &&
			time.Since(last.Updated) >= restAfter {
			r.scheduler.SetRunState(keyOf(r.hr), schedule.Waiting)
		}
	}
}

// outdates returns what has happened since the live run was started, and a test of what a lock's holder wants.
// The test is nil if nothing has, or if the next run could not go ahead anyway.
func (r *reconcileRequest) outdates(ctx context.Context, rules policy.Policy) (by string, outdated holderTest) {
	if r.hr.Spec.Suspend || !r.hr.DeletionTimestamp.IsZero() && decide.KeepsResources(r.hr) {
		return "", nil
	}
	if !r.hr.DeletionTimestamp.IsZero() {
		if !r.windowIsOpen(ctx, window.Change{Release: r.hr}) {
			return "", nil
		}
		return deletion, anyRollout
	}
	told := installed.Told(r.hr, r.recorded)
	known := r.recallDesired(ctx, told, r.rules, r.pollAfter)
	if known != nil && !decide.Fresh(r.hr, known.want) && !status.PollFailing(r.hr) {
		return "", nil
	}
	found, err := r.desiredState(ctx, told, rules, r.pollAfter)
	// Once the run has reported, Ready must tell of the poll too, which is left to the reconcile after its end.
	if r.lastRun().Phase.Open() && (err == nil || found.lacksInput) {
		r.notePoll(found)
	}
	// The release's cluster is reached only if there is a change that its copies could serve.
	if errors.Is(err, errPolling) || !r.hasChange(ctx, r.objects, r.hr, found, err) {
		return "", nil
	}
	if found.pollErr != nil && (r.reachWithCopies(ctx, &found, err) != nil || !found.canFetch()) {
		return "", nil
	}
	differs := r.differs(ctx, found.in)
	if dependson.Check(ctx, r.objects.shared(), r.hr, rules) == nil && r.unreadyObject(ctx, nil) == nil {
		return newState, differs
	}
	if dependson.ClusterOf(r.hr) == "" {
		return "", nil
	}
	return newState, func(helm action.Release, wants string) bool {
		history, _ := helm.History(ctx, r.objects, &found.in) // Without it, nothing is known to be a rollback.
		return r.rollsBackSet(ctx, found.in.Want, history) && differs(helm, wants)
	}
}

// What preempts a run.
const (
	newState = "a new desired state"
	deletion = "the deletion of the HelmRelease"
)

// holderTest says whether the holder of a release's lock, which has written wants in it, should yield.
type holderTest func(helm action.Release, wants string) bool

func anyRollout(_ action.Release, wants string) bool { return wants != "" }

func (r *reconcileRequest) differs(ctx context.Context, in action.Input) holderTest {
	return func(helm action.Release, wants string) bool {
		if in.Want.Is(r.hr, wants) {
			return false
		}
		// Without the history a rollback is left alone, and any other run yields.
		history, _ := helm.History(ctx, r.objects, &in)
		// An action that gave way to a change which must wait would leave the release half deployed.
		return history.Outdates(r.hr, in.Want, wants) &&
			r.windowIsOpen(ctx, window.Change{Release: r.hr, Want: in.Want, History: history})
	}
}

// preempt asks the holder of the release's lock to yield, if what it wants is outdated.
func (r *reconcileRequest) preempt(ctx context.Context, helm action.Release, by string, outdated holderTest) error {
	targets := []releaseref.Target{helm.Target}
	if r.working != (releaseref.Target{}) && !r.working.SharesRecords(helm.Target) {
		targets = append(targets, r.working)
	}
	for _, target := range targets {
		holder, err := r.locks.FindHolder(ctx, helm.Cluster.Client, target.StorageNamespace, target.Name)
		if err == nil && holder != nil && outdated(helm, holder.Wants) {
			r.prioritize()
			err = holder.Preempt(ctx, helm.Cluster.Client, by)
		}
		if err != nil {
			return fmt.Errorf("overtaking the run that holds release %s: %w", target, err)
		}
	}
	return nil
}

// checkStart says so if the live run's pods can't start. It ends such a run if that is unwanted by now.
func (r *reconcileRequest) checkStart(ctx context.Context, unwanted bool) error {
	last := r.lastRun()
	e := r.engines[last.Engine]
	if e == nil || !last.Phase.Open() || time.Since(last.Since) < startRecheck {
		return nil
	}
	run, err := e.Find(ctx, keyOf(r.hr), last.Name)
	if err != nil || run == nil || run.Done {
		return err
	}
	if run.Obstacle == "" {
		if status.Ready(r.hr).Reason == string(status.RunNotStarted) {
			status.MarkProgressing(r.hr, fmt.Sprintf("Run %s is under way", last.Name))
		}
		return nil
	}
	if unwanted {
		r.scheduler.SkipBackoff(keyOf(r.hr))
		return e.Abandon(ctx, last.Name)
	}
	r.markNotReady(failure.New(status.RunNotStarted, "Run %s can't start: %s", last.Name, run.Obstacle))
	return nil
}
