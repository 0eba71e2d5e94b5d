package controller

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"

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
	// intervalJitter spreads the releases of one interval, either way.
	intervalJitter = 0.05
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
	if request := hr.Annotations[fluxmeta.ReconcileRequestAnnotation]; request != p.request {
		p.request, p.pollAfter, p.eager = request, time.Now(), true
	}
	unready := order.Check(ctx, p.objects, hr)
	found, err := p.survey(ctx)
	if errors.Is(err, errPolling) {
		return p.awaitPoll(), nil
	}
	p.pendingSince = time.Time{}
	if p.request != "" {
		hr.Status.LastHandledReconcileAt = p.request
	}
	// A dependency may be what makes the namespace, Secret or source that is missing, so it is named first.
	if unready != nil && (stalls(unready) || err != nil && !stalls(err)) {
		err = unready
	}
	if err != nil {
		return p.block(err), nil
	}

	want := found.in.Want
	p.announce(want)
	plan.Begin(hr, want)
	next := plan.Next(plan.Situation{Release: hr, Want: want, History: found.history, Now: time.Now()})
	// A team's own Task that failed after ours fails the release, though Helm has nothing left to do.
	unfinished := found.route.Pipeline != names.ReleasePipeline && status.LastRun(hr).Phase == status.Aborted
	switch {
	case next.Verb == plan.None && !unfinished:
		return p.settle(ctx, found), nil
	case next.Verb == plan.Refuse && next.Failure.Stalled:
		p.giveUp(next.Failure)
		status.Source(hr, want.Chart, found.pollErr)
		return 0, nil
	case next.Verb == plan.Refuse:
		return p.block(next.Failure), nil
	case unready != nil:
		return p.block(unready), nil
	case found.pollErr != nil:
		// The run would only fail to fetch.
		status.Source(hr, want.Chart, found.pollErr)
		return p.block(found.pollErr), nil
	case next.Verb == plan.Wait:
		status.Progress(hr, "Waiting, as "+next.Why)
		return min(time.Until(next.Until), foreignRecheck) + conflictDelay, nil
	}
	status.Source(hr, want.Chart, nil)
	if next.Verb == plan.None {
		next.Why = "its Pipeline failed"
	}
	return p.start(ctx, found.route, found.helm, want.Chart.Revision, next.Why)
}

func stalls(err error) bool { return failure.Of(err, "").Stalled }

func (p *pass) survey(ctx context.Context) (found survey, err error) {
	hr := p.hr
	rules, err := policy.Load(ctx, p.home.Client, p.Namespace)
	if err != nil {
		return found, err
	}
	if err := spec.Check(hr); err != nil {
		return found, err
	}
	if found.route, err = rules.Route(hr, p.Engines); err != nil {
		return found, err
	}
	view := p.poller.Look(ctx, hr, source.Options{
		Limits: p.Limits, AllowCrossNamespace: rules.AllowCrossNamespaceRefs, RequireVerified: rules.RequireVerifiedCharts,
	}, p.pollAfter)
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

// settle describes a release that needs nothing.
func (p *pass) settle(ctx context.Context, found survey) time.Duration {
	last := found.history.Last()
	if !status.Describes(p.hr, last) {
		observed, err := found.helm.Observe(ctx, found.history, nil)
		if err != nil {
			return p.block(failure.Of(err, failure.StateError))
		}
		status.Observe(p.hr, observed, &found.in.Want.Chart)
	}
	if found.pollErr != nil && !status.PollFailing(p.hr) {
		f := failure.Of(found.pollErr, failure.SourceNotReady)
		p.events = append(p.events, status.Event{Warning: true, Reason: string(f.Reason), Message: f.Message})
	}
	status.InSync(p.hr, last)
	status.Source(p.hr, found.in.Want.Chart, found.pollErr)
	p.blocks, p.eager = 0, false
	return time.Duration(float64(p.hr.GetRequeueAfter()) * (1 + intervalJitter*(2*rand.Float64()-1)))
}
