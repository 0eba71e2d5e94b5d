package helmrelease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/installed"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/validate"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

const (
	// slowPoll is how long a poll may take before the status says that it is awaited.
	slowPoll = time.Second
	// NewChartReason is the reason of the event for a new version at the source.
	NewChartReason = "NewChartVersion"
)

// errPolling means that the answer of a poll is on its way.
var errPolling = errors.New("waiting for the source to answer")

// observation is what a reconcile finds out about a release.
type observation struct {
	route   policy.Route
	helm    action.Release
	in      action.Input
	history decide.History
	// recordsVersion is the resourceVersion at which the history was listed, unless it is in a remote cluster.
	recordsVersion string
	// chart and files are what the poller has. pins name the files that in.Values is made with.
	chart source.View
	files polledFiles
	pins  valuesfile.Pins
	// pollErr is the failure of a latest poll, if that is an outage. lacksInput says that no earlier one was good.
	pollErr    error
	lacksInput bool
	// fromCopy says that the release's copies stand in for every source that is down.
	fromCopy bool
}

// request holds a run to what was found.
func (o observation) request() engine.Request {
	return engine.Request{Pin: o.in.Want.Chart.Revision, ValuesFiles: o.pins, RecordsVersion: o.recordsVersion}
}

func (r *reconcileRequest) observe(ctx context.Context) (found observation, err error) {
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return found, err
	}
	found, sourceErr := r.desiredState(ctx, installed.Told(r.hr, r.recorded), rules, r.pollAfter)
	if err := r.reachWithCopies(ctx, &found, sourceErr); err != nil {
		return found, err
	}
	listing := found.helm
	if r.hr.Spec.KubeConfig == nil {
		listing.Listed = func(version string) { found.recordsVersion = version }
	}
	if found.history, err = listing.History(ctx, r.objects, &found.in); err != nil {
		return found, err
	}
	if again, err := r.consultRecord(ctx, found); err != nil {
		return found, err
	} else if again {
		return r.observe(ctx)
	}
	if err := found.helm.RekeyLastAttempt(ctx, found.in.Want, found.history); err != nil {
		return found, failure.Of(err, failure.StateError)
	}
	if r.mayBeStale(found.history.Last(), found.in.Want) {
		r.pollAfter = time.Now()
		return r.observe(ctx)
	}
	return found, nil
}

// desiredState finds the desired state, without looking at the release's cluster.
func (r *reconcileRequest) desiredState(
	ctx context.Context,
	hr *helmv2.HelmRelease,
	rules policy.Policy,
	pollAfter time.Time,
) (observation, error) {
	return r.desiredStateFrom(ctx, r.objects, hr, rules, pollAfter)
}

// desiredStateFrom is desiredState with the reader of the objects in valuesFrom.
func (r *reconcileRequest) desiredStateFrom(
	ctx context.Context,
	objects client.Reader,
	hr *helmv2.HelmRelease,
	rules policy.Policy,
	pollAfter time.Time,
) (found observation, err error) {
	if err := r.objects.fields.Check(ctx, hr); err != nil {
		return found, err
	}
	if err := validate.Check(hr); err != nil {
		return found, err
	}
	if found.route, err = rules.Route(hr, r.Engines); err != nil {
		return found, err
	}
	found.chart, found.files = r.poller.LookWithFiles(ctx, hr, source.Under(rules, r.Limits), pollAfter)
	switch chart := found.chart; {
	case chart.Pending:
		return found, errPolling
	case chart.Err != nil && !source.IsOutage(chart.Err):
		return found, failure.Of(chart.Err, failure.SourceNotReady)
	case found.files.refusal() != nil:
		return found, found.files.refusal()
	case chart.Chart == nil:
		found.pollErr, found.lacksInput = chart.Err, true
	case found.files.lack() != nil:
		found.pollErr, found.lacksInput = found.files.lack(), true
	default:
		found.pollErr = cmp.Or(chart.Err, found.files.failure())
	}
	if found.lacksInput {
		return found, failure.Of(found.pollErr, failure.SourceNotReady)
	}
	noter := versionNoter{objects, objectVersions{}}
	if found.in.Values, found.pins, err = r.composeValues(ctx, noter, hr, found.files, nil); err != nil {
		return found, err
	}
	found.in.Want = found.in.Values.Desired(*found.chart.Chart)
	r.rememberDesired(hr, found, noter.versions)
	return found, nil
}

// consultRecord makes Helm's newest record stand in for a status that was lost, so that a release on a version such as
// 2020.1 does not go back to a lower one. It reports whether the source is to be asked again.
func (r *reconcileRequest) consultRecord(ctx context.Context, found observation) (again bool, err error) {
	last := found.history.Last()
	if r.recorded != nil {
		if r.recorded.Version == last.Number && found.history.Installed() && !installed.InStatus(r.hr, last) {
			return false, nil
		}
		r.recorded = nil
		return true, nil
	}
	r.recorded, err = installed.Overlooked(ctx, found.helm.Cluster.Client, r.hr, last, found.in.Want.Chart)
	return r.recorded != nil, err
}

// mayBeStale says whether a revision has appeared with another chart or other values files than the poller's.
// A run that was started by hand may have found newer ones, which the poller's view must not downgrade.
func (r *reconcileRequest) mayBeStale(last decide.Revision, want decide.Desired) bool {
	appeared := last.Number != r.revision && !last.State.Unfinished()
	if appeared {
		r.revision = last.Number
	}
	if !appeared || last.Number == 0 || last.Matches {
		return false
	}
	wanted := want.Labels(r.hr)
	filesMayDiffer := len(valuesfile.ValidRefs(r.hr)) > 0 && last.Labels.Values != wanted.Values
	return !last.Labelled() || last.Labels.Chart != wanted.Chart || filesMayDiffer
}

func (r *reconcileRequest) awaitPoll() time.Duration {
	if r.pendingSince.IsZero() {
		r.pendingSince = time.Now()
	}
	if wait := slowPoll - time.Since(r.pendingSince); wait > 0 {
		return wait
	}
	if status.Ready(r.hr).ObservedGeneration != r.hr.Generation {
		message := "Waiting for the chart's source to answer"
		if len(valuesfile.ValidRefs(r.hr)) > 0 {
			message = "Waiting for the sources of the chart and the values files to answer"
		}
		status.MarkProgressing(r.hr, message)
	}
	return 0
}

func (r *reconcileRequest) announce(want decide.Desired) {
	known := r.hr.Status
	moved := known.LastAttemptedRevisionDigest != "" && known.LastAttemptedRevisionDigest != want.Chart.OCIDigest
	if known.LastAttemptedRevision != "" && (moved || !want.Chart.HasVersion(known.LastAttemptedRevision)) {
		r.events = append(r.events, status.Event{
			Reason:  NewChartReason,
			Message: fmt.Sprintf("Found chart %s (revision %s) at %s", want.Chart, want.Chart.Revision, want.Chart.URL),
		})
	}
}
