package release

import (
	"context"
	"slices"

	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/plan"
)

// Deployed returns the record that an upgrade would start from, with its stamp, or nil if nothing is installed.
func (r Release) Deployed(ctx context.Context) (*helmrelease.Release, plan.Stamp, error) {
	history, err := r.revisions(ctx)
	if err != nil || !history.Installed() {
		return nil, plan.Stamp{}, err
	}
	base := history[max(0, slices.IndexFunc(history, func(r plan.Revision) bool { return r.State == plan.Deployed }))]
	record, err := r.record(ctx, base.Number)
	return record, base.Stamp, err
}
