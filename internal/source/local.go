package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/ignore"
)

// localTree is a source whose files are at hand, such as the user's checkout.
type localTree struct {
	fs.FS
	commit func() string
}

func (j *job) buildLocal(ctx context.Context) (built, error) {
	commit := ""
	if j.ByRevision {
		commit = j.local.commit()
	}
	b, err := j.assembleLocal(ctx, commit)
	if err == nil {
		err = j.finish(&b)
	}
	return b, err
}

// localDigest covers the files that the chart is made of, and not its downloaded dependencies or the commit.
func (j *job) localDigest(ctx context.Context) (string, error) {
	return once(ctx, j.session, digestOf("local digest", j.view, j.recipe), func(ctx context.Context) (string, error) {
		shallow := *j
		shallow.digestOnly = true
		b, err := shallow.assembleLocal(ctx, "")
		return b.key, err
	})
}

func (j *job) assembleLocal(ctx context.Context, commit string) (b built, err error) {
	c := &checkout{files: j.local, contents: contents{hash: cmp.Or(commit, strings.Repeat("0", shortDigest))}}
	if kind := j.Origin.Ref.Kind; kind == sourcev1.ExternalArtifactKind || kind == sourcev1.OCIRepositoryKind {
		inner := *j.want
		if inner.Chart, err = soleChart(c.files); err != nil {
			return b, err
		}
		j = new(*j)
		j.want = &inner
	} else if git := j.Origin.Git; git != nil {
		c.files = ignore.Filter(c.files, *cmp.Or(git.Ignore, new("")))
	}
	if err := j.assemble(ctx, c, &b); err != nil {
		return b, fmt.Errorf("chart %s in the checkout: %w", j.Chart, err)
	}
	return b, nil
}

// soleChart finds the chart in an artifact, as archive.Files.Chart does in its archive.
func soleChart(files fs.FS) (string, error) {
	if _, err := fs.Stat(files, "Chart.yaml"); err == nil {
		return ".", nil
	}
	found, _ := fs.Glob(files, "*/Chart.yaml") // The pattern is valid.
	if len(found) != 1 {
		return "", errors.New(
			"it is not one chart: Chart.yaml must be at the top of the artifact or in one folder there",
		)
	}
	return strings.TrimSuffix(found[0], "/Chart.yaml"), nil
}

// WaitsForVersion says that the chart is at hand, and that a release gets its edits only with a new version.
func (r *Request) WaitsForVersion() bool {
	j := r.job
	return j.local != nil && !j.ByRevision && (j.Origin.Git != nil || j.Origin.Bucket != nil)
}

// EditedSince says whether the chart has other files than an earlier request's, under the same path and version.
func (r *Request) EditedSince(ctx context.Context, earlier *Request) (artifact.Chart, bool) {
	now, old := r.job, earlier.job
	sameChart := now.Origin.Ref == old.Origin.Ref && now.Chart == old.Chart
	if !sameChart || !slices.Equal(now.ValuesFiles, old.ValuesFiles) || !earlier.WaitsForVersion() {
		return artifact.Chart{}, false
	}
	files, err := now.localDigest(ctx)
	oldFiles, oldErr := old.localDigest(ctx)
	if err != nil || oldErr != nil || files == oldFiles {
		return artifact.Chart{}, false
	}
	chart, _, err := r.Fetch(ctx)
	oldChart, _, oldErr := earlier.Fetch(ctx)
	return chart, err == nil && oldErr == nil && chart.String() == oldChart.String()
}
