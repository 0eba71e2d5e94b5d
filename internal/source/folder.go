package source

import (
	"context"
	"os"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// Folder is files on disk that no source object describes.
type Folder struct {
	Root *os.Root
	// Verified says who signed the files, if that was checked.
	Verified string
	// Repository says how to reach the repository of a dependency.
	Repository func(url string) (Repository, error)
	// Timeout bounds each exchange with such a repository.
	Timeout time.Duration
}

// FetchFolder builds the chart at name in folder, with its dependencies. An archive is returned as it is.
// The chart's URL and revision are for the caller to fill in.
func FetchFolder(ctx context.Context, folder Folder, name string, opts Options) (artifact.Chart, []byte, error) {
	j, done := newSoleJob(ctx, opts.want(folder.Timeout), newCommons())
	defer done()
	j.Chart, j.repository = name, folder.Repository
	b := built{chart: artifact.Chart{Verified: folder.Verified}}
	var err error
	if info, statErr := folder.Root.Stat(name); statErr == nil && !info.IsDir() {
		b.archive, err = archive.ReadFile(folder.Root.FS(), name, j.Origin.Limits.chart())
	} else {
		err = j.assemble(ctx, &checkout{files: folder.Root.FS()}, &b)
	}
	if err == nil {
		err = j.finish(&b)
	}
	if err != nil {
		return artifact.Chart{}, nil, j.fail(failure.ArtifactFailed, err)
	}
	return b.chart, b.archive, nil
}
