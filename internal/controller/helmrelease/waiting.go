package helmrelease

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
)

// storeWait brings the details of the release's wait into line with the status that is about to be stored.
func (r *reconcileRequest) storeWait(ctx context.Context) error {
	switch {
	case r.wait != nil:
		return r.editMetadata(ctx, func(hr *helmv2.HelmRelease) { status.NoteWait(hr, *r.wait) })
	case !r.running && status.HasStaleWaitNote(r.hr):
		// While a run is live, the note may be the run's own.
		return r.editMetadata(ctx, func(hr *helmv2.HelmRelease) { delete(hr.Annotations, names.WaitingAnnotation) })
	}
	return nil
}
