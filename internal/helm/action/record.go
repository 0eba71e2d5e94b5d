package action

import (
	"context"
	"strings"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Record is one revision of a release, as Helm has stored it.
type Record struct {
	Name, Namespace string
	Revision        int
	State           decide.State
	// Description is Helm's line on how the action went, and LastDeployed is when that began.
	Description  string
	LastDeployed time.Time
	// Chart has no subcharts. Values are those that were given, without the chart's defaults.
	Chart    *charts.Chart
	Values   map[string]any
	Manifest string
	Hooks    []*render.Hook
}

func recordOf(stored *helmrelease.Release) *Record {
	return &Record{
		Name:         stored.Name,
		Namespace:    stored.Namespace,
		Revision:     stored.Version,
		State:        decide.State(stored.Info.Status),
		Description:  stored.Info.Description,
		LastDeployed: stored.Info.LastDeployed.Time,
		Chart:        stored.Chart,
		Values:       stored.Config,
		Manifest:     stored.Manifest,
		Hooks:        stored.Hooks,
	}
}

// HasSubchartOutput says whether a subchart made any of the manifest, even one that Chart.yaml does not list.
func (r *Record) HasSubchartOutput() bool {
	return strings.Contains(r.Manifest, "# Source: "+r.Chart.Name()+"/charts/")
}

// Deployed returns the record that an upgrade would start from, with its labels, or nil if nothing is installed.
func (r Release) Deployed(ctx context.Context) (*Record, decide.ReleaseLabels, error) {
	history, err := r.Revisions(ctx)
	if err != nil || !history.Installed() {
		return nil, decide.ReleaseLabels{}, err
	}
	base := history.Base()
	record, err := r.record(ctx, base.Number)
	if err != nil {
		return nil, decide.ReleaseLabels{}, err
	}
	return recordOf(record), base.Labels, nil
}

// Values returns the values that a revision was given.
func (r Release) Values(ctx context.Context, revision int) (map[string]any, error) {
	record, err := r.record(ctx, revision)
	if err != nil {
		return nil, err
	}
	return record.Config, nil
}
