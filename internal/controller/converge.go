package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmrun/helmrun/internal/engine"
	"github.com/helmrun/helmrun/internal/failure"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/order"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/policy"
	"github.com/helmrun/helmrun/internal/release"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/spec"
	"github.com/helmrun/helmrun/internal/status"
	"github.com/helmrun/helmrun/internal/tenant"
	"github.com/helmrun/helmrun/internal/values"
)

const (
	// slowPoll is how long a poll may take before the status says that it is awaited.
	slowPoll = time.Second
	// NewChartReason is the reason of the event for a new version at the source.
	NewChartReason = "NewChartVersion"
)

// errPolling means that the answer of a poll is on its way.
var errPolling = errors.New("waiting for the source to answer")

// survey is what a pass finds out about a release.
type survey struct {
	route   policy.Route
	helm    release.Release
	in      release.Input
	history plan.History
	// pollErr is the failure of the latest poll, where an earlier one is still good.
	pollErr error
}

// converge brings a release that is neither deleted nor suspended one move nearer to its desired state.
func (p *pass) converge(ctx context.Context) (time.Duration, error) {
	hr := p.hr
	unready := order.Check(ctx, p.objects, hr)
	found, err := p.survey(ctx)
	if errors.Is(err, errPolling) {
		return p.awaitPoll(), nil
	}
	p.pendingSince = time.Time{}
	p.answer()
	// A dependency may be what makes the namespace, Secret or source that is missing, so it is named first.
	if unready != nil && (stalls(unready) || err != nil && !stalls(err)) {
		err = unready
	}
	if err != nil && status.Held(hr) {
		status.StillHeld(hr, err)
		return maxBlockedDelay, nil
	} else if err != nil {
		return p.block(err), nil
	}

	if err := p.noteOutsider(ctx, found); err != nil {
		return p.block(err), nil
	}
	want := found.in.Want
	if plan.Fresh(hr, want) && unready == nil && found.pollErr == nil && found.history.Last().State.Unfinished() {
		// A run that was started by hand may be waiting out a rollout that is no longer wanted.
		if err := p.overtake(ctx, found.helm, newState, p.differs(want)); err != nil {
			return 0, err
		}
	}
	p.announce(want)
	plan.Begin(hr, want)
	next := plan.Next(plan.Situation{Release: hr, Want: want, History: found.history, Now: time.Now()})
	if again, parked, err := p.heedPlan(ctx, found, next); parked || err != nil {
		return again, err
	}
	// A team's own Task that failed after ours fails the release, though Helm has nothing left to do.
	last := status.LastRun(hr)
	unfinished := found.route.Pipeline != names.ReleasePipeline && last.Attempt > 0 && last.Phase != status.Succeeded
	if unready == nil && (next.Verb != plan.None || unfinished) {
		unready = p.pendingDependency(ctx, found.helm.Policy)
	}
	switch {
	case next.Verb == plan.None && !unfinished && p.correctionDue(found):
		return p.correct(ctx, found)
	// A dependency that comes and goes does not disturb a release that is as it should be.
	case next.Verb == plan.None && !unfinished && (unready == nil || hr.Status.ObservedGeneration == hr.Generation):
		return p.settle(ctx, found), nil
	case next.Verb == plan.Refuse && next.Failure.Stalled:
		if err := p.describe(ctx, found); err != nil {
			return p.block(err), nil
		}
		p.giveUp(next.Failure)
		status.Source(hr, want.Chart, found.pollErr)
		return p.sweep(ctx, found, 0), nil
	case next.Verb == plan.Refuse:
		return p.block(next.Failure), nil
	case unready != nil:
		return p.block(unready), nil
	case found.pollErr != nil:
		// The run would only fail to fetch.
		status.Source(hr, want.Chart, found.pollErr)
		return p.block(found.pollErr), nil //nolint:nilerr // It is reported in the status.
	case next.Verb == plan.Wait:
		// A hold outlasts what others do to the release, and the status may soon be all that tells of it.
		if !status.Held(hr) {
			status.Progress(hr, "Waiting, as "+next.Why)
		}
		return min(time.Until(next.Until), foreignRecheck) + conflictDelay, nil
	}
	status.Source(hr, want.Chart, nil)
	if next.Verb == plan.None {
		next.Why = "its Pipeline failed"
	}
	return p.start(ctx, found.route, found.helm, engine.Request{Pin: want.Chart.Revision}, next.Why)
}

func stalls(err error) bool { return failure.Of(err, "").Stalled }

// desire finds the desired state, without looking at the release's cluster.
func (p *pass) desire(ctx context.Context, hr *helmv2.HelmRelease, rules policy.Policy, pollAfter time.Time) (found survey, err error) {
	if err := spec.Check(hr); err != nil {
		return found, err
	}
	if found.route, err = rules.Route(hr, p.Engines); err != nil {
		return found, err
	}
	view := p.poller.Look(ctx, hr, source.Options{
		Limits: p.Limits, AllowCrossNamespace: rules.AllowCrossNamespaceRefs, RequireVerified: rules.RequireVerifiedCharts,
	}, pollAfter)
	switch {
	case view.Pending:
		return found, errPolling
	// An outage leaves the last good chart in use. A refusal does not.
	case view.Err != nil && (view.Chart == nil || stalls(view.Err) || failure.Of(view.Err, "").Reason == failure.VerificationError):
		return found, failure.Of(view.Err, failure.SourceNotReady)
	}
	found.pollErr = view.Err
	if found.in.Values, err = values.Compose(ctx, p.objects, hr, p.Render.MaxValues); err != nil {
		return found, err
	}
	found.in.Want = plan.Desired{Chart: *view.Chart, Values: found.in.Values.Digest}
	return found, nil
}

func (p *pass) survey(ctx context.Context) (found survey, err error) {
	rules, err := policy.Load(ctx, p.home.Client, p.Namespace)
	if err != nil {
		return found, err
	}
	if found, err = p.desire(ctx, p.hr, rules, p.pollAfter); err != nil {
		return found, err
	}
	if found.helm, err = p.connect(ctx, rules); err != nil {
		return found, err
	}
	if found.history, err = found.helm.History(ctx, p.objects, &found.in); err != nil {
		return found, err
	}
	if p.mayBeStale(found.history.Last(), found.in.Want) {
		p.pollAfter = time.Now()
		return p.survey(ctx)
	}
	return found, nil
}

// pendingDependency finds a dependency that is Ready only because the controller has not got to it yet.
// One change, to shared values or a shared source, wakes a release and its dependencies at the same moment.
func (p *pass) pendingDependency(ctx context.Context, rules policy.Policy) error {
	return order.Each(ctx, p.objects, p.hr, func(dep *helmv2.HelmRelease) string {
		if dep.Spec.Suspend || !dep.DeletionTimestamp.IsZero() || !p.objects.watches(dep.Namespace) || !p.selector.Matches(labels.Set(dep.Labels)) {
			return ""
		}
		if found, err := p.desire(ctx, dep, rules, time.Time{}); err == nil && plan.Fresh(dep, found.in.Want) {
			return "has a change of its own to take up first"
		}
		return ""
	})
}

func (p *pass) connect(ctx context.Context, rules policy.Policy) (release.Release, error) {
	cluster, err := tenant.Connector{Home: p.home, Objects: p.objects, Policy: rules}.Connect(ctx, p.hr)
	return release.Release{Cluster: cluster, Object: p.hr, Target: plan.TargetOf(p.hr), Policy: rules}, err
}

// mayBeStale says whether a revision has appeared with another chart than the poller's. A run that was started by hand
// may have found a newer one, which the poller's view must not downgrade.
func (p *pass) mayBeStale(last plan.Revision, want plan.Desired) bool {
	appeared := last.Number != p.revision && !last.State.Unfinished()
	if appeared {
		p.revision = last.Number
	}
	return appeared && last.Number > 0 && !last.Matches && (!last.Stamped() || last.Stamp.Chart != want.Stamp(p.hr).Chart)
}

func (p *pass) awaitPoll() time.Duration {
	if p.pendingSince.IsZero() {
		p.pendingSince = time.Now()
	}
	if wait := slowPoll - time.Since(p.pendingSince); wait > 0 {
		return wait
	}
	if status.Ready(p.hr).ObservedGeneration != p.hr.Generation {
		status.Progress(p.hr, "Waiting for the chart's source to answer")
	}
	return 0
}

func (p *pass) announce(want plan.Desired) {
	known := p.hr.Status
	moved := known.LastAttemptedRevisionDigest != "" && known.LastAttemptedRevisionDigest != want.Chart.OCIDigest
	if known.LastAttemptedRevision != "" && (moved || !want.Chart.HasVersion(known.LastAttemptedRevision)) {
		p.events = append(p.events, status.Event{
			Reason:  NewChartReason,
			Message: fmt.Sprintf("Found chart %s (revision %s) at %s", want.Chart, want.Chart.Revision, want.Chart.URL),
		})
	}
}
