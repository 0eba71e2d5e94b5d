package helmrelease

import (
	"context"
	"errors"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/controller/schedule"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
)

// reconcileRelease brings a release that is neither deleted nor suspended one move nearer to its desired state.
func (r *reconcileRequest) reconcileRelease(ctx context.Context) (time.Duration, error) {
	if r.stillInSync(ctx) {
		r.scheduler.InSync(keyOf(r.hr))
		return r.nextInterval(), nil
	}
	hr := r.hr
	var unready error
	// Without a policy, observe fails too.
	if rules, err := r.loadPolicy(ctx); err == nil {
		r.watched = r.digestWatches(ctx, r.rules)
		unready = dependson.Check(ctx, r.objects.shared(), hr, rules)
	}
	found, err := r.observe(ctx)
	if errors.Is(err, errPolling) {
		return r.awaitPoll(), nil
	} else if errors.Is(err, errCalling) {
		return 0, nil
	}
	r.pendingSince = time.Time{}
	r.answer()
	// A dependency may be what makes the namespace, Secret or source that is missing, so it is named first.
	if unready == nil && err != nil && !stalls(err) {
		unready = r.explainingObject(ctx, found)
	}
	if unready != nil && (stalls(unready) || err != nil && !stalls(err)) {
		err = unready
	}
	if err != nil && status.Held(hr) {
		status.StillHeld(hr, err)
		return schedule.MaxObstacleDelay, nil
	} else if err != nil {
		return r.markNotReady(err), nil
	}

	outside, err := found.helm.NoteOutOfBandChange(ctx, found.history)
	if err != nil {
		return r.markNotReady(err), nil
	}
	r.events = append(r.events, outside...)
	r.noteRunByHand(ctx, found)
	r.notePoll(found)
	r.refreshCopy(ctx, found)

	want := found.in.Want
	superseded := decide.Fresh(hr, want) && found.canFetch() && found.history.Last().UnderWay()
	if superseded && (unready == nil && r.unreadyObject(ctx, found.helm.Cluster) == nil ||
		r.rollsBackSet(ctx, want, found.history)) {
		// A run that was started by hand may be waiting out a rollout that is no longer wanted.
		if err := r.preempt(ctx, found.helm, newState, r.differs(ctx, found.in)); err != nil {
			return 0, err
		}
	}
	r.announce(want)
	decide.Begin(hr, want)
	input := decide.Input{Release: hr, Want: want, History: found.history, Now: time.Now()}
	next := decide.Next(input)
	if again, done, err := r.checkApproval(ctx, found, next); done || err != nil {
		return again, err
	}
	// A team's own Task that failed after ours fails the release, though Helm has nothing left to do.
	last := status.LastRun(hr)
	unfinished := found.route.Pipeline != names.ReleasePipeline &&
		last.Phase != "" && last.Phase != v1alpha1.RunSucceeded
	if unready == nil && next.Type != decide.Refuse && (next.Type != decide.None || unfinished) {
		unready = r.pendingDependency(ctx, found)
	}
	if unready != nil && (undoes(next, found.history) || r.rollsBackSet(ctx, want, found.history)) {
		// The way back from a bad change must not wait for what may never be ready.
		unready = nil
	}
	switch {
	case next.Type == decide.None && !unfinished && r.correctionDue(found):
		return r.correct(ctx, found)
	// A dependency that comes and goes does not disturb a release that is as it should be.
	case next.Type == decide.None && !unfinished:
		return r.markInSync(ctx, found), nil
	case next.Type == decide.Refuse && next.Failure.Stalled:
		if err := r.describe(ctx, found); err != nil {
			return r.markNotReady(err), nil
		}
		r.markStalled(next.Failure)
		status.Source(hr, want.Chart, found.pollErr)
		if r.deleteStaleLease(ctx, found) {
			return 0, nil
		}
		return startRecheck, nil
	case next.Type == decide.Refuse:
		return r.markNotReady(next.Failure), nil
	case r.stallStands(found.helm.Policy, want.Key(hr)):
		return 0, nil
	}
	// The window is named before a dependency, which may be waiting for the same one.
	if again, held, err := r.holdForWindow(ctx, found, next); held {
		return again, err
	}
	switch {
	case unready != nil:
		return r.markNotReady(unready), nil
	case !found.canFetch():
		// The run would only fail to fetch.
		status.Source(hr, want.Chart, found.pollErr)
		return r.markNotReady(found.pollErr), nil
	case next.Type == decide.Wait:
		// A hold outlasts what others do to the release, and the status may soon be all that tells of it.
		if !status.Held(hr) {
			status.MarkProgressing(hr, "Waiting, as "+next.Why)
		}
		return min(time.Until(next.Until), foreignRecheck) + conflictDelay, nil
	}
	if !found.fromCopy {
		status.Source(hr, want.Chart, nil)
	}
	if next.Type == decide.None {
		next.Why = "its Pipeline failed"
	}
	cause := releaserun.CauseOf(input, next)
	return r.start(ctx, found.route, found.helm, found.request(), next.Type, cause)
}

func stalls(err error) bool { return failure.Of(err, "").Stalled }
