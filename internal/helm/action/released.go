package action

import (
	"bytes"
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/chartcopy"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/semver"
)

// Released says where KeepReleasedChart has taken a chart from. It is zero if that is the source.
type Released struct {
	Revision int
	// NewSubcharts says that the revision's own subcharts were not to be had, so that they are the source's.
	NewSubcharts bool
}

// KeepReleasedChart makes a chart from Git or a bucket change only with its version, as reconcileStrategy ChartVersion
// asks. If the release already has the version that was fetched, the files that it has take their place in in.
// It also names the copy that is to be kept, of such a chart or of one that may stand in for its source.
// After an error, in is fit only for an action that makes no revision.
func (r Release) KeepReleasedChart(ctx context.Context, in *Input, history decide.History) (Released, error) {
	chart := &in.Want.Chart
	if chart.Location == "" && chart.Query == "" {
		return Released{}, nil
	}
	fetched := chartcopy.Copy{Archive: in.Archive, Verified: chart.Verified}
	if chart.Location == "" || r.isPinnedToCommit() {
		chart.Copy = fetched.ID()
		return Released{}, nil
	}
	if recorded, ok := releaseref.RecordedTarget(r.Object); ok && !recorded.SharesRecords(r.Target) {
		// The release is about to be installed again under another name.
		var err error
		r.Target = recorded
		if history, err = r.Revisions(ctx); err != nil {
			return Released{}, err
		}
	}
	revision, err := r.revisionWithVersion(ctx, *in, history)
	if err != nil || revision.Number == 0 {
		chart.Copy = fetched.ID()
		return Released{}, err
	}
	if revision.Labelled() {
		chart.Copy = revision.Labels.ChartCopy
	}
	from := Released{Revision: revision.Number}
	released, err := r.ChartCopies().Read(ctx, chart.Copy)
	if errors.Is(err, chartcopy.ErrMissing) {
		released.Archive, from.NewSubcharts, err = r.chartFromRecord(ctx, revision, *in)
		// A record is refused below if the source verifies, so there is no check that it could pass for having met.
		released.Query = chart.Query
	}
	switch {
	case err != nil:
		return Released{}, err
	case bytes.Equal(released.Archive, fetched.Archive):
		chart.Copy = fetched.ID()
		return Released{}, nil
	case fetched.Verified != "" && released.Verified == "":
		return Released{}, failure.New(failure.VerificationError,
			"chart %s has changed at %s while its version stayed, and nothing shows that the files of revision %d "+
				"were verified. Raise the version in Chart.yaml", chart, chart.URL, revision.Number)
	}
	in.Archive, chart.Verified, chart.Copy = released.Archive, released.Verified, released.ID()
	// The keys of this fetch have vouched for other bytes.
	chart.Query = released.Query
	return from, nil
}

// isPinnedToCommit says whether a user has chosen the very files. A set's pin only follows the version.
func (r Release) isPinnedToCommit() bool {
	if owner := metav1.GetControllerOf(r.Object); owner != nil && owner.Kind == v1alpha1.HelmReleaseSetKind {
		return false
	}
	pin := r.Object.Annotations[names.SourceRevisionAnnotation]
	return pin != "" && !semver.IsFull(pin)
}

// revisionWithVersion returns the revision that the wanted version was released with, or a zero one.
// That is the last attempt, or what it was rolled back to. The Helm CLI's work is to be undone, and does not count.
func (r Release) revisionWithVersion(ctx context.Context, in Input, history decide.History) (decide.Revision, error) {
	last := history.Last()
	if !history.Installed() || last.ConflictingOwner != "" {
		return decide.Revision{}, nil
	}
	if byFlux, err := r.fluxHasVersion(ctx, in, history); byFlux || err != nil {
		return last, err
	}
	want := in.Want.Labels(r.Object)
	for _, revision := range history {
		labels := revision.Labels
		sameLocation := labels.ChartLocation == "" || labels.ChartLocation == want.ChartLocation
		switch {
		case !revision.BelongsTo(r.Object):
		case labels.Chart == want.Chart && sameLocation:
			return revision, nil
		case labels.Action != decide.Rollback:
			return decide.Revision{}, nil
		}
	}
	return decide.Revision{}, nil
}

// fluxHasVersion says whether Flux made the newest revision for this HelmRelease, of the wanted version.
func (r Release) fluxHasVersion(ctx context.Context, in Input, history decide.History) (bool, error) {
	last, inStatus := history.Last(), history.FluxSnapshot(r.Object) != nil
	if last.Labelled() || !inStatus && last.Labels.Revision != 0 {
		return false, nil
	}
	record, err := r.record(ctx, last.Number)
	if err != nil {
		return false, err
	}
	// Where the status is lost, the labels that Flux puts on every object tell.
	objects, _ := manifest.Objects(record.Manifest)
	labelled := len(objects) > 0 && ownership.Origin(objects[0]) == client.ObjectKeyFromObject(r.Object)
	want := in.Want.Chart
	hasVersion := record.Chart.Name() == want.Name && want.HasVersion(record.Chart.Metadata.Version)
	return hasVersion && (inStatus || labelled), nil
}
