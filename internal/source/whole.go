package source

import (
	"cmp"
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/limit"
)

// Download returns all the files of a GitRepository, OCIRepository or Bucket, and what was skipped for it.
// They may hold Secrets, so they never reach the Store.
func (c *Client) Download(
	ctx context.Context,
	files *Files,
	kind string,
	source client.ObjectKey,
) (map[string][]byte, []string, error) {
	hr := &helmv2.HelmRelease{}
	hr.Namespace = source.Namespace
	if kind == sourcev1.OCIRepositoryKind {
		hr.Spec.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: kind, Name: source.Name}
	} else {
		hr.Spec.Chart = &helmv2.HelmChartTemplate{}
		hr.Spec.Chart.Spec.SourceRef = &helmv2.CrossNamespaceObjectReference{Kind: kind, Name: source.Name}
	}
	request, err := c.Request(ctx, files, hr)
	if err != nil {
		return nil, nil, err
	}
	j := request.job
	j.Whole, j.Origin.Limits.Chart = true, j.Origin.Limits.Checkout
	got, err := j.runStored(ctx)
	if err != nil {
		return nil, nil, err
	}
	unpacked, err := archive.Unpack(got.archive, j.wholeLimit())
	if err != nil {
		return nil, nil, j.fail(failure.ArtifactFailed, err)
	}
	return unpacked, request.Skipped, nil
}

func (j *job) wholeLimit() limit.Limit {
	return limit.Limit{Bytes: j.Origin.Limits.Checkout, Flag: checkoutFlag}
}

// finishWhole takes the place of finish where no chart is asked for.
func (j *job) finishWhole(b *built) error {
	files, err := archive.Unpack(b.archive, j.wholeLimit())
	if spec := j.Origin.OCI; err == nil && spec != nil {
		if err = dropIgnored(*cmp.Or(spec.Ignore, new("")))(files); err == nil {
			b.archive, err = files.Tarball("")
		}
	}
	return err
}
