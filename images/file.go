package images

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
)

// File is one entry of a layer, owned by root. Its parent folders are implied.
type File struct {
	path   string
	kind   byte
	mode   int64
	source string
	data   []byte
	target string
}

// Executable is a copy of the host's file source, at an absolute path in the image.
func Executable(path, source string) File {
	return File{path: path, kind: tar.TypeReg, mode: 0o755, source: source}
}

// Data is a file that everyone can read.
func Data(path string, data []byte) File {
	return File{path: path, kind: tar.TypeReg, mode: 0o644, data: data}
}

// Symlink is a symbolic link to target.
func Symlink(path, target string) File {
	return File{path: path, kind: tar.TypeSymlink, mode: 0o777, target: target}
}

// Dir is a folder with a Unix mode, such as 0o1777 for /tmp.
func Dir(path string, mode int64) File {
	return File{path: path, kind: tar.TypeDir, mode: mode}
}

// withParents returns files and the folders above them, sorted by path.
func withParents(files []File) ([]File, error) {
	byPath := map[string]File{}
	for _, file := range files {
		if !path.IsAbs(file.path) || path.Clean(file.path) != file.path || file.path == "/" {
			return nil, fmt.Errorf("image file %q: the path must be absolute and clean", file.path)
		}
		if _, ok := byPath[file.path]; ok {
			return nil, fmt.Errorf("image file %q is given twice in one layer", file.path)
		}
		byPath[file.path] = file
	}
	for _, file := range files {
		for dir := path.Dir(file.path); dir != "/"; dir = path.Dir(dir) {
			if _, ok := byPath[dir]; !ok {
				byPath[dir] = Dir(dir, 0o755)
			}
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b File) int { return cmp.Compare(a.path, b.path) }), nil
}

// WriteArchive writes files as a gzipped tar, which depends on nothing but them. It lists no folders.
func WriteArchive(w io.Writer, files ...File) error {
	zipper := gzip.NewWriter(w)
	return errors.Join(writeTar(zipper, files), zipper.Close())
}

func writeTar(w io.Writer, files []File) error {
	archive := tar.NewWriter(w)
	for _, file := range files {
		if err := file.write(archive); err != nil {
			return fmt.Errorf("image file %q: %w", file.path, err)
		}
	}
	return archive.Close()
}

func (f File) write(archive *tar.Writer) error {
	header := &tar.Header{
		Typeflag: f.kind,
		Name:     f.path[1:],
		Linkname: f.target,
		Mode:     f.mode,
		Size:     int64(len(f.data)),
		ModTime:  time.Unix(0, 0),
	}
	var content io.Reader = bytes.NewReader(f.data)
	if f.source != "" {
		source, err := os.Open(f.source)
		if err != nil {
			return err
		}
		defer source.Close()
		info, err := source.Stat()
		if err != nil {
			return err
		}
		header.Size, content = info.Size(), source
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}
