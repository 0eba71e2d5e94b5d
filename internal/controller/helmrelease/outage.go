package helmrelease

import (
	"cmp"
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// reachWithCopies connects to the release's cluster. While a source is down, it also makes the desired state of the
// release's copies, if those may stand in. sourceErr is the error that came with found.
func (r *reconcileRequest) reachWithCopies(ctx context.Context, found *observation, sourceErr error) error {
	if found.chart.Refusal != nil && !status.Refused(r.hr) {
		// The status outlasts a restart, and runs read it.
		status.MarkRefused(r.hr, failure.Of(found.chart.Refusal, failure.VerificationError))
	}
	if err := found.outageOfSigned(); err != nil && status.Refused(r.hr) {
		return failure.Of(err, failure.SourceNotReady)
	}
	mayHaveCopy := found.pollErr != nil && r.hr.Status.LastAttemptedRevision != ""
	if sourceErr != nil && (!found.lacksInput || !mayHaveCopy) {
		return sourceErr
	}
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return err
	}
	if found.helm, err = r.reach(ctx, rules); errors.Is(err, errCalling) {
		return err
	} else if err != nil {
		return cmp.Or(sourceErr, err)
	}
	if mayHaveCopy {
		if err := r.useCopies(ctx, found); err != nil {
			return err
		}
	}
	if found.lacksInput {
		return sourceErr
	}
	return nil
}

// outageOfSigned returns the outage of a source whose last good chart or file had its signature checked.
func (o observation) outageOfSigned() error {
	if o.pollErr == nil {
		return nil
	}
	if chart := o.chart.Chart; o.chart.Err != nil && chart != nil && chart.Verified != "" {
		return o.chart.Err
	}
	return o.files.firstError(func(view source.FileView) bool { return view.File != nil && view.File.Verified != "" })
}

// useCopies makes the desired state of the release's copies of its chart and values files, where those may stand in
// for a source whose poll has failed. Otherwise it leaves found as it is, and the release reports the poll's failure.
func (r *reconcileRequest) useCopies(ctx context.Context, found *observation) error {
	chart := found.chart.Chart
	if found.chart.Err != nil {
		if chart = r.installedChart(ctx, *found); chart == nil {
			return nil
		}
	}
	kept, ok := r.keptFiles(ctx, *found)
	if !ok {
		return nil
	}
	composed, pins, err := r.composeValues(ctx, r.objects, r.hr, found.files, kept)
	if err != nil {
		return err
	}
	if found.files.lack() != nil && mayForgetAFile(r.hr, composed) {
		return nil
	}
	if len(kept) > 0 && r.hasPolledOtherValues(ctx, *found, kept, composed) {
		return nil
	}
	found.in.Values, found.in.Want, found.pins = composed, composed.Desired(*chart), pins
	found.lacksInput, found.fromCopy = false, true
	return nil
}

// installedChart returns the chart of the release's copy, or nil if that may not stand in.
func (r *reconcileRequest) installedChart(ctx context.Context, found observation) *artifact.Chart {
	query, err := source.Query(ctx, r.objects, r.hr, source.Under(found.helm.Policy, r.Limits))
	if err != nil {
		// The poll has met the same error.
		return nil
	}
	chart, _, err := found.helm.ChartCopies().Installed(ctx, r.hr, query)
	if err != nil {
		// There is no copy, or History is about to meet the same error.
		return nil
	}
	label := func(chart artifact.Chart) string { return decide.Desired{Chart: chart}.Labels(r.hr).Chart }
	if polled := found.chart.Chart; polled != nil && label(*polled) != label(chart) {
		// An earlier poll has found another chart, which the release waits for.
		return nil
	}
	return &chart
}

// canFetch says whether a run would get its chart and its values files.
func (o observation) canFetch() bool { return o.pollErr == nil || o.fromCopy }

// hasChange says whether hr has a desired state that it has not attempted. found and err are what desiredState gave.
// Where no poll has found a chart yet, as after a restart during an outage, the one that was last attempted stands in.
// So does the copy of a values file.
func (r *reconcileRequest) hasChange(
	ctx context.Context,
	objects client.Reader,
	hr *helmv2.HelmRelease,
	found observation,
	err error,
) bool {
	if !found.lacksInput && !errors.Is(err, errPolling) {
		return err == nil && decide.Fresh(hr, found.in.Want)
	}
	chart := artifact.Chart{
		Version:   hr.Status.LastAttemptedRevision,
		OCIDigest: hr.Status.LastAttemptedRevisionDigest,
	}
	if found.lacksInput && found.chart.Chart != nil {
		chart = *found.chart.Chart
	}
	kept, ok := r.filesNotPolled(ctx, hr, found.files)
	if !ok {
		// The values are unknown, and an edit is all that shows.
		return hr.Status.LastAttemptedGeneration != hr.Generation
	}
	composed, _, err := r.composeValues(ctx, objects, hr, found.files, kept)
	return err == nil && decide.Fresh(hr, composed.Desired(chart))
}

// notePoll says in the status whether the source answers, whatever the release does next.
func (r *reconcileRequest) notePoll(found observation) {
	if found.pollErr != nil && !status.PollFailing(r.hr) {
		f := failure.Of(found.pollErr, failure.SourceNotReady)
		r.events = append(r.events, status.Event{Warning: true, Reason: string(f.Reason), Message: f.Message})
	}
	status.Poll(r.hr, found.pollErr)
}

// copyState is what makes the description of a chart's copy out of date.
type copyState struct {
	id            string
	answer        source.Answer
	verifiedUntil int64
}

// refreshCopy keeps the copy of the installed chart fit to stand in, after an edit that leads to the same chart and so
// to no run. It reads the copy's metadata once for each answer of the source, and writes only if that is out of date.
func (r *reconcileRequest) refreshCopy(ctx context.Context, found observation) {
	last, chart := found.history.Last(), found.in.Want.Chart
	state := copyState{id: last.Labels.ChartCopy, answer: found.chart.Answer, verifiedUntil: chart.VerifiedUntil}
	if found.chart.Err != nil || state.id == "" || state.answer.Query == "" || state == r.refreshed {
		return
	}
	want := found.in.Want.Labels(r.hr)
	isInstalled := last.Labels.Chart == want.Chart && last.Labels.ChartLocation == want.ChartLocation
	if !isInstalled || !last.BelongsTo(r.hr) || last.UnderWay() {
		return
	}
	chart.Query = state.answer.Query
	current, err := found.helm.ChartCopies().IsCurrent(ctx, state.id, chart)
	if err == nil && !current {
		err = r.rewriteCopy(ctx, found, state, chart)
	}
	if err != nil {
		r.log.Error(err, "bringing the copy of the installed chart up to date", "helmrelease", keyOf(r.hr).String())
		r.staleCopy = true
		return
	}
	r.refreshed = state
}

func (r *reconcileRequest) rewriteCopy(
	ctx context.Context,
	found observation,
	state copyState,
	chart artifact.Chart,
) (err error) {
	// The controller's own permissions only read Secrets.
	if r.hr.Spec.KubeConfig == nil {
		if found.helm.Cluster, err = r.connectAsIdentity(ctx); err != nil {
			return err
		}
	}
	return found.helm.ChartCopies().Refresh(ctx, state.id, chart, state.answer.Archive)
}
