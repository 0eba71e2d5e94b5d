package fetch

import (
	"context"
	"errors"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/chartcopy"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// chart gets the chart from its source, or while that is down, from the copy of the installed one.
func (o *Options) chart(ctx context.Context, s *step.Step, pin string) (artifact.Chart, []byte, error) {
	fetch, opts := o.Fetch, source.Under(s.Policy, o.Limits)
	if fetch == nil {
		fetch = source.Fetch
	}
	if pin == "" {
		fetch = fromInstalledVersion(s, fetch)
	}
	if s.Standalone {
		return fetch(ctx, s.Objects, s.Release, pin, opts)
	}
	// Whatever keeps the query from being known also fails the fetch, which words it.
	objects := newReplayer(s.Objects)
	query, _ := source.Query(ctx, objects.recording(), s.Release, opts)
	chart, archive, err := fetch(ctx, objects, s.Release, pin, opts)
	if err == nil {
		chart.Query = query
		if chart.Verified != "" {
			// The keys may have changed in between, and the copy must not vouch for ones that it wasn't checked with.
			if again, _ := source.Query(ctx, s.Objects, s.Release, opts); again != query {
				chart.Query = ""
			}
		}
		return chart, archive, nil
	}
	// Whoever starts a run by hand wants what the source has now.
	if query == "" || !source.IsOutage(err) || !s.StartedByController() {
		return chart, nil, err
	}
	installed, archive, copyErr := installedChart(ctx, s, query)
	if copyErr != nil && !errors.Is(copyErr, chartcopy.ErrMissing) {
		s.Log.Warnf("the copy of the installed chart can't be read: %v", copyErr)
	}
	if copyErr != nil || installed.Revision != pin {
		return chart, nil, err
	}
	s.Log.Warnf("going on with the copy of the installed chart, as its source has failed: %v", err)
	return installed, archive, nil
}

func installedChart(ctx context.Context, s *step.Step, query string) (artifact.Chart, []byte, error) {
	cluster, err := s.Target(ctx)
	if err != nil {
		return artifact.Chart{}, nil, err
	}
	copies := chartcopy.Store{Client: cluster.Client, Target: releaseref.TargetOf(s.Release)}
	return copies.Installed(ctx, s.Release, query)
}
