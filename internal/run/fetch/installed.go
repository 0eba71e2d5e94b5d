package fetch

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/installed"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// fromInstalledVersion makes fetch go by Helm's records where the HelmRelease has no status to go by, as in a file.
// A release on a version such as 2020.1 would otherwise go back to a lower one.
func fromInstalledVersion(s *step.Step, fetch Fetcher) Fetcher {
	return func(
		ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, pin string, opts source.Options,
	) (artifact.Chart, []byte, error) {
		chart, archive, err := fetch(ctx, objects, hr, pin, opts)
		if err != nil || !installed.FromIndex(chart) {
			return chart, archive, err
		}
		recorded, err := overlooked(ctx, s, chart)
		switch {
		case err != nil:
			return artifact.Chart{}, nil, err
		case recorded == nil:
			return chart, archive, nil
		}
		return fetch(ctx, objects, installed.Told(hr, recorded), pin, opts)
	}
}

// overlooked leaves to the next step what would stop that too: it has the better words.
func overlooked(ctx context.Context, s *step.Step, chart artifact.Chart) (*helmv2.Snapshot, error) {
	cluster, err := s.Target(ctx)
	if err != nil {
		return nil, nil //nolint:nilerr // See above.
	}
	last, err := installed.NewestRevision(ctx, cluster.Client, releaseref.TargetOf(s.Release))
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return nil, nil
	} else if err != nil {
		return nil, failure.Of(err, failure.StateError)
	}
	return installed.Overlooked(ctx, cluster.Client, s.Release, last, chart)
}
