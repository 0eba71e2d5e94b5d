package source

import (
	"cmp"
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/ignore"
	"github.com/helmrun/helmrun/internal/source/limit"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// Download returns all the files of a GitRepository, OCIRepository or Bucket, and what was skipped for it.
// They may hold Secrets, so they never reach the Store.
func (c *Client) Download(
	ctx context.Context,
	files *Files,
	kind string,
	source client.ObjectKey,
) (map[string][]byte, []string, error) {
	request, err := c.Request(ctx, files, askingFor(ref{kind, source.Namespace, source.Name}))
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

// ValuesFile returns the file that an entry of hr's annotation names, and what was skipped for it.
// Like Download's, it never reaches the Store. The error names the file.
func (c *Client) ValuesFile(
	ctx context.Context, files *Files, hr *helmv2.HelmRelease, entry valuesfile.Ref,
) (valuesfile.File, []string, error) {
	wanted := newFileRequest(hr, entry)
	var got built
	var skipped []string
	request, err := c.Request(ctx, files, wanted.release)
	if err == nil {
		j := request.job
		j.Whole, j.File, skipped = true, entry.Path, request.Skipped
		if j.local != nil {
			got = j.readLocalFile()
		} else {
			got, err = j.runStored(ctx)
		}
	}
	view := wanted.outcome(got, err)
	if view.Err != nil {
		return valuesfile.File{}, skipped, view.Err
	}
	return *view.File, skipped, nil
}

func (j *job) readLocalFile() (b built) {
	files := j.local.FS
	if git := j.Origin.Git; git != nil {
		files = ignore.Filter(files, *cmp.Or(git.Ignore, new("")))
	}
	b.setFile(readValuesFile(files, j.File))
	return b
}

// askingFor returns a HelmRelease in the source's namespace that names the source and no chart in it.
func askingFor(source ref) *helmv2.HelmRelease {
	hr := &helmv2.HelmRelease{}
	hr.Namespace = source.Namespace
	if source.Kind == sourcev1.OCIRepositoryKind || source.Kind == sourcev1.ExternalArtifactKind {
		hr.Spec.ChartRef = &helmv2.CrossNamespaceSourceReference{
			Kind: source.Kind, Namespace: source.Namespace, Name: source.Name,
		}
		return hr
	}
	hr.Spec.Chart = &helmv2.HelmChartTemplate{}
	hr.Spec.Chart.Spec.SourceRef = &helmv2.CrossNamespaceObjectReference{
		Kind: source.Kind, Namespace: source.Namespace, Name: source.Name,
	}
	return hr
}

func (j *job) wholeLimit() limit.Limit {
	return limit.Limit{Bytes: j.Origin.Limits.Checkout, Flag: checkoutFlag}
}

// finishWhole takes the place of finish where no chart is asked for.
func (j *job) finishWhole(b *built) error {
	files, err := j.unpackWhole(b.archive, j.wholeLimit())
	if err == nil && j.Origin.OCI != nil {
		b.archive, err = files.Tarball("")
	}
	return err
}

// unpackWhole leaves out what an OCIRepository ignores.
func (j *job) unpackWhole(data []byte, most limit.Limit) (archive.Files, error) {
	files, err := archive.Unpack(data, most)
	if spec := j.Origin.OCI; err == nil && spec != nil {
		err = dropIgnored(*cmp.Or(spec.Ignore, new("")))(files)
	}
	return files, err
}
