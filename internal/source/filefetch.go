package source

import (
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// FilesAt says which content of a release's values files is wanted. Its zero value asks for the latest.
type FilesAt struct {
	Pins valuesfile.Pins
	// ChartRevision is that of the chart that goes with the files. A file of the chart's source that has no pin comes
	// from the same, unless the HelmRelease holds its chart back.
	ChartRevision string
}

// FileFetcher is FetchFiles, or a Poller's FetchFiles.
type FileFetcher func(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, at FilesAt, opts Options,
) ([]FileView, error)

// FetchFiles downloads and verifies hr's values files, and returns a view of each, in the order of the annotation.
// Its own error is for a mistake in that, or in the chart's source.
// Files of one source come from one revision, unless they are pinned.
func FetchFiles(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, at FilesAt, opts Options,
) ([]FileView, error) {
	return fetchFiles(ctx, objects, hr, at, opts, newCommons())
}

// fileFetch is one fetch of a release's files.
type fileFetch struct {
	// job lacks a want. Its getter reads each object once, so all files see one state of a source and of its keys.
	job  job
	opts Options
	// chartOrigin is a digest of the source from which chartRevision is wanted, or empty.
	chartOrigin, chartRevision string
}

func fetchFiles(
	ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, at FilesAt, opts Options, shared *commons,
) ([]FileView, error) {
	requests, err := fileRequests(hr, at.Pins)
	if err != nil || len(requests) == 0 {
		return nil, err
	}
	j, done := newSoleJob(ctx, nil, shared)
	defer done()
	j.lister = objects
	j.get = func(ctx context.Context, r ref) (client.Object, error) {
		return once(ctx, j.session, "object "+r.String(), func(ctx context.Context) (client.Object, error) {
			return reading(objects)(ctx, r)
		})
	}
	f := fileFetch{job: *j, opts: opts, chartRevision: at.ChartRevision}
	if at.ChartRevision != "" {
		chart, err := describe(ctx, j.get, hr, "", opts)
		if err != nil {
			return nil, err
		}
		if isHeldBack := chart.Pin != "" || chart.suspended; !isHeldBack {
			f.chartOrigin = digestOf(chart.Origin)
		}
	}
	views := make([]FileView, len(requests))
	for i, request := range requests {
		if views[i] = f.fetch(ctx, request); views[i].File != nil {
			views[i].File.Query = f.query(ctx, request)
		}
	}
	return views, nil
}

func (f fileFetch) fetch(ctx context.Context, request *fileRequest) FileView {
	if request.isPinnedAbsent() {
		return request.view(nil, nil)
	}
	j := f.job
	var err error
	if j.want, err = request.describe(ctx, j.get, f.opts); err == nil {
		err = j.holdFileIfSuspended()
	}
	if err != nil {
		return request.view(nil, err)
	}
	followsChart := request.pin == nil && digestOf(j.Origin) == f.chartOrigin
	if followsChart {
		j.Pin = f.chartRevision
	}
	got, err := j.run(ctx, "")
	if followsChart && errors.Is(err, errPin) {
		err = failure.New(failure.SourceNotReady,
			"%s has changed since the chart was fetched from it: start the run again", request.source())
	}
	return request.outcome(got, err)
}

// query is Query for a file's source. Without one, the file's copy never stands in.
func (f fileFetch) query(ctx context.Context, request *fileRequest) string {
	w, err := describe(ctx, f.job.get, request.release, "", f.opts)
	if err != nil {
		return ""
	}
	query, _ := w.query(ctx, f.job.get)
	return query
}
