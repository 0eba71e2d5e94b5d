package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/helmrun/helmrun/internal/platform/bytesize"
	"github.com/helmrun/helmrun/internal/source/archive"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// buildFile takes the place of build. The file's digest, which is empty if there is no such file, is the Variant.
func (j *job) buildFile(ctx context.Context, found located) (built, error) {
	if j.Origin.Git != nil || j.Origin.Bucket != nil {
		return found.download(ctx)
	}
	// All the files of an artifact share one download.
	whole, err := j.obtain(ctx, digestOf("artifact", j.Origin, found.id), found.download)
	if err != nil {
		return built{}, err
	}
	files, err := j.unpackWhole(whole.archive, j.Origin.Limits.chart())
	if err != nil {
		return built{}, fmt.Errorf("%s at %s: %w", whole.chart.URL, whole.chart.Revision, err)
	}
	b := built{chart: whole.chart}
	data, exists := files[j.File]
	switch {
	case !exists && hasFolder(files, j.File):
		b.setFile(nil, errNotAFile)
	case !exists:
		b.setFile(nil, fs.ErrNotExist)
	case len(data) > valuesfile.MaxSize:
		b.setFile(nil, errFileTooLarge)
	default:
		b.setFile(data, nil)
	}
	return b, nil
}

func hasFolder(files archive.Files, folder string) bool {
	for name := range files {
		if strings.HasPrefix(name, folder+"/") {
			return true
		}
	}
	return false
}

var errNotAFile = errors.New("it is not a file: name each file of a folder in an entry of its own")

var errFileTooLarge = fmt.Errorf("it is larger than the limit of %s: make it smaller, or split it",
	bytesize.Format(valuesfile.MaxSize))

// readValuesFile needs files that confine links, as an os.Root does.
func readValuesFile(files fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(files, name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		if link, err := fs.Lstat(files, name); err != nil || link.Mode()&fs.ModeSymlink == 0 {
			return nil, fs.ErrNotExist
		}
		return nil, errBrokenLink
	case err != nil:
		return nil, errBrokenLink
	case !info.Mode().IsRegular():
		return nil, errNotAFile
	case info.Size() > valuesfile.MaxSize:
		return nil, errFileTooLarge
	}
	return fs.ReadFile(files, name)
}

var errBrokenLink = errors.New(
	"it is, or lies behind, a symbolic link that leads outside the source, in a circle or to nothing: mend the link")

// cachedFileCost is the least that a file counts for in the cache, so that a million empty ones also fill it.
const cachedFileCost = 1 << 10

// setFile takes the outcome of reading the file. A fault of the file is no fault of the source, so it is no error here.
func (b *built) setFile(data []byte, err error) {
	b.chart.Variant, b.chart.Location = "", ""
	b.archive = append(make([]byte, 0, max(len(data), cachedFileCost)), data...)
	if err == nil {
		b.chart.Variant = fmt.Sprintf("sha256:%x", sha256.Sum256(data))
	} else if !errors.Is(err, fs.ErrNotExist) {
		b.unreadable = err
	}
}
