package action

import (
	"context"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/release/decide"
)

// Deployed returns the record that an upgrade would start from, with its labels, or nil if nothing is installed.
func (r Release) Deployed(ctx context.Context) (*helmrelease.Release, decide.ReleaseLabels, error) {
	history, err := r.Revisions(ctx)
	if err != nil || !history.Installed() {
		return nil, decide.ReleaseLabels{}, err
	}
	base := history.Base()
	record, err := r.record(ctx, base.Number)
	return record, base.Labels, err
}

// Values returns the values that a revision was given.
func (r Release) Values(ctx context.Context, revision int) (map[string]any, error) {
	record, err := r.record(ctx, revision)
	if err != nil {
		return nil, err
	}
	return record.Config, nil
}
