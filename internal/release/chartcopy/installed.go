package chartcopy

import (
	"context"
	"encoding/json"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/installed"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// Installed returns the chart of hr's newest revision, if that may stand in for a source that is down, or ErrMissing.
//
// query is hr's source.Query. The copy must have been fetched for the same, so it has passed the checks that now apply.
// It must also be the chart that was last attempted: any other would be a new desired state, and would lift a hold
// or forget a failure.
func (s Store) Installed(ctx context.Context, hr *helmv2.HelmRelease, query string) (artifact.Chart, []byte, error) {
	last, err := installed.NewestRevision(ctx, s.Client, s.Target)
	if err != nil {
		return artifact.Chart{}, nil, err
	}
	if !last.BelongsTo(hr) {
		return artifact.Chart{}, nil, ErrMissing
	}
	found, first, err := s.read(ctx, last.Labels.ChartCopy)
	if err != nil {
		return artifact.Chart{}, nil, err
	}
	var chart artifact.Chart
	if json.Unmarshal([]byte(first.Annotations[chartAnnotation]), &chart) != nil || chart.Query != query {
		return artifact.Chart{}, nil, ErrMissing
	}
	isRecorded := decide.Desired{Chart: chart}.Labels(hr).Chart == last.Labels.Chart
	wasAttempted := chart.HasVersion(hr.Status.LastAttemptedRevision) &&
		chart.OCIDigest == hr.Status.LastAttemptedRevisionDigest
	if !isRecorded || !wasAttempted || isRefused(hr, chart.Verified) || chart.Expired() {
		return artifact.Chart{}, nil, ErrMissing
	}
	return chart, found.Archive, nil
}

// isRefused says whether a copy was signed, and a signature check of hr's has failed since.
func isRefused(hr *helmv2.HelmRelease, verified string) bool {
	return verified != "" && status.Refused(hr)
}
