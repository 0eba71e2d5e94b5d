package source

import (
	"context"
	"os"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/transport"
)

// Folder is files on disk that no source object describes.
type Folder struct {
	Root *os.Root
	// Verified says who signed the files, if that was checked.
	Verified string
	// Repository says how to reach the repository of a dependency. Its Secrets are read in Namespace.
	Repository func(url string) (*sourcev1.HelmRepositorySpec, error)
	Namespace  string
	// Timeout bounds each exchange with such a repository.
	Timeout time.Duration
}

// FetchFolder builds the chart at name in folder, with its dependencies. An archive is returned as it is.
// The chart's URL and revision are for the caller to fill in.
func FetchFolder(
	ctx context.Context,
	objects client.Reader,
	folder Folder,
	name string,
	opts Options,
) (artifact.Chart, []byte, error) {
	memory := newMemory(newCommons())
	defer memory.close()
	s := newSession(ctx, memory)
	defer s.release()
	j := &job{session: s, get: reading(objects), repository: folder.Repository, want: &want{recipe: recipe{
		Origin: origin{
			Ref:     ref{Namespace: folder.Namespace},
			Timeout: folder.Timeout,
			Limits:  opts.Limits.orDefaults(),
			Mirrors: opts.Mirrors,
		},
		Chart:           name,
		RequireVerified: opts.RequireVerified,
	}}}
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
		return artifact.Chart{}, nil, scrubbed{text: transport.Scrub(err.Error())}
	}
	return b.chart, b.archive, nil
}
