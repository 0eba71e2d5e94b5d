package helmrelease

import (
	"context"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source"
)

// useInstalledChart makes the copy of the installed chart the desired one, if that may stand in for a source whose poll
// has failed. Otherwise it leaves found as it is, and the poll's failure is what the release reports.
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
