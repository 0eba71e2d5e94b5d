package helmrelease

import (
	"cmp"
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// reachWithChart connects to the release's cluster. While the source is down, it also makes the copy of the installed
// chart the desired one, if that may stand in. sourceErr is the error that came with found.
func (r *reconcileRequest) reachWithChart(ctx context.Context, found *observation, sourceErr error) error {
	mayHaveCopy := found.pollErr != nil && r.hr.Status.LastAttemptedRevision != ""
	if sourceErr != nil && (!found.lacksChart || !mayHaveCopy) {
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
		if err := r.useInstalledChart(ctx, found); err != nil {
			return err
		}
	}
	if found.lacksChart {
		return sourceErr
	}
	return nil
}

// useInstalledChart leaves found as it is if no copy may stand in. The poll's failure is then what the release reports.
func (r *reconcileRequest) useInstalledChart(ctx context.Context, found *observation) error {
	query, err := source.Query(ctx, r.objects, r.hr, source.Under(found.helm.Policy, r.Limits))
	if err != nil {
		return nil //nolint:nilerr // The poll has met the same error.
	}
	chart, _, err := found.helm.ChartCopies().Installed(ctx, r.hr, query)
	if err != nil {
		return nil //nolint:nilerr // There is no copy, or History is about to meet the same error.
	}
	if found.lacksChart {
		if found.in.Values, err = values.Compose(ctx, r.objects, r.hr, r.Render.MaxValues); err != nil {
			return err
		}
	} else if (decide.Desired{Chart: chart}).Labels(r.hr).Chart != found.in.Want.Labels(r.hr).Chart {
		// An earlier poll has found another chart, which the release waits for.
		return nil
	}
	found.in.Want, found.lacksChart, found.fromCopy = found.in.Values.Desired(chart), false, true
	return nil
}

// canFetch says whether a run would get its chart.
func (o observation) canFetch() bool { return o.pollErr == nil || o.fromCopy }

// hasChange says whether hr has a desired state that it has not attempted. found and err are what desiredState gave.
// Where no poll has found a chart yet, as after a restart during an outage, the one that was last attempted stands in.
func (r *reconcileRequest) hasChange(
	ctx context.Context,
	objects client.Reader,
	hr *helmv2.HelmRelease,
	found observation,
	err error,
) bool {
	if !found.lacksChart && !errors.Is(err, errPolling) {
		return err == nil && decide.Fresh(hr, found.in.Want)
	}
	attempted := artifact.Chart{
		Version:   hr.Status.LastAttemptedRevision,
		OCIDigest: hr.Status.LastAttemptedRevisionDigest,
	}
	composed, err := values.Compose(ctx, objects, hr, r.Render.MaxValues)
	return err == nil && decide.Fresh(hr, composed.Desired(attempted))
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
	state := copyState{id: last.Labels.ChartCopy, answer: found.answer, verifiedUntil: chart.VerifiedUntil}
	if found.pollErr != nil || state.id == "" || state.answer.Query == "" || state == r.refreshed {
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
