// Package archive turns archives and folders into charts that Helm can load, within a limit and without leaving the
// source.
package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/helmrun/helmrun/internal/platform/charset"
	"github.com/helmrun/helmrun/internal/source/limit"
)

const (
	maxNesting = 16
	// entryCost is charged for each file, so that a million empty ones also meet the limit.
	entryCost = 512
)

// Files holds contents by slash-separated path.
type Files map[string][]byte

// budget is what remains of a limit.
type budget struct {
	most limit.Limit
	used int64
}

func (b *budget) spend(size int64) error {
	b.used += min(size, b.most.Bytes) + entryCost
	return b.most.Check("the unpacked chart", max(b.used, size))
}

// Measure checks that an archive, with the archives of its subcharts, unpacks within most and names no path outside
// itself.
func Measure(archive []byte, most limit.Limit) error {
	return measure(bytes.NewReader(archive), &budget{most: most}, 0)
}

func measure(archive io.Reader, b *budget, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("its subcharts are nested more than %d deep", maxNesting)
	}
	return walk(archive, b, func(name string, _ *tar.Header, content io.Reader) error {
		if path.Ext(name) != ".tgz" || !strings.Contains("/"+name, "/charts/") {
			return nil
		}
		// Helm's loader strips a byte order mark from every file, archives included.
		nested := bufio.NewReader(charset.NewReader(content))
		// What is no archive can't be a bomb; Helm's loader will say if it had to be one.
		if magic, _ := nested.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
			return nil
		}
		return measure(nested, b, depth+1)
	})
}

// Unpack returns an archive's files under their full names. A link to a file becomes a copy of it.
func Unpack(archive []byte, most limit.Limit) (Files, error) {
	files, links, b := Files{}, map[string]string{}, &budget{most: most}
	err := walk(bytes.NewReader(archive), b, func(name string, header *tar.Header, content io.Reader) (err error) {
		if target, isLink := linkTarget(name, header); isLink {
			links[name] = target
			return nil
		}
		files[name], err = io.ReadAll(content)
		return err
	})
	if err != nil {
		return nil, err
	}
	for name, target := range links {
		for hops := 0; hops < maxNesting && links[target] != ""; hops++ {
			target = links[target]
		}
		data, ok := files[target]
		if !ok {
			return nil, fmt.Errorf("the archive's link %s leads to no file in it", name)
		}
		if err := b.spend(int64(len(data))); err != nil {
			return nil, err
		}
		files[name] = data
	}
	return files, nil
}

func walk(archive io.Reader, b *budget, visit func(name string, header *tar.Header, content io.Reader) error) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return errors.New("it is not a gzipped tar archive")
	}
	entries := tar.NewReader(unzipped)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return fmt.Errorf("the archive is damaged or cut off: %w", err)
		}
		if err := b.spend(header.Size); err != nil {
			return err
		}
		name := path.Clean(strings.ReplaceAll(header.Name, `\`, "/"))
		if target, _ := linkTarget(name, header); escapes(name) || escapes(target) {
			return fmt.Errorf("the archive's entry %q leads outside it", header.Name)
		}
		if header.FileInfo().IsDir() || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := visit(name, header, entries); err != nil {
			return err
		}
	}
}

func linkTarget(name string, header *tar.Header) (target string, isLink bool) {
	switch {
	case header.Typeflag == tar.TypeLink, header.Typeflag == tar.TypeSymlink && path.IsAbs(header.Linkname):
		return path.Clean(header.Linkname), true
	case header.Typeflag == tar.TypeSymlink:
		return path.Join(path.Dir(name), header.Linkname), true
	}
	return "", false
}

func escapes(clean string) bool {
	return path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../")
}

// Inside joins a user's path to dir, and refuses one that climbs out of the root that dir is relative to.
// A leading slash means that root.
func Inside(dir, name string) (string, error) {
	joined := path.Join(dir, name)
	if path.IsAbs(name) {
		joined = path.Join(".", name)
	}
	if escapes(joined) {
		return "", fmt.Errorf("the path %s leads outside the source", name)
	}
	return joined, nil
}

// Chart returns the files of the chart that is at the top of an unpacked archive, or in its one folder.
func (f Files) Chart() (Files, error) {
	if _, ok := f[chartFile]; ok {
		return f, nil
	}
	var found []string
	for name := range f {
		if folder, rest, _ := strings.Cut(name, "/"); rest == chartFile {
			found = append(found, folder)
		}
	}
	if len(found) != 1 {
		return nil, errors.New(
			"it is not one chart: Chart.yaml must be at the top of the archive or in one folder there",
		)
	}
	inner := Files{}
	for name, data := range f {
		if rest, ok := strings.CutPrefix(name, found[0]+"/"); ok {
			inner[rest] = data
		}
	}
	return inner, nil
}

// Archive packs a chart. The same files always give the same bytes.
func (f Files) Archive() ([]byte, error) {
	metadata, err := f.Metadata()
	if err != nil {
		return nil, err
	}
	return f.Tarball(metadata.Name + "/")
}

// Digest is the same for the same files, and far quicker to make than their archive.
func (f Files) Digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		_, _ = fmt.Fprintf(hash, "%q %d ", name, len(f[name])) // A hash takes any write.
		hash.Write(f[name])
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Tarball packs any files, with a prefix before each name.
func (f Files) Tarball(prefix string) ([]byte, error) {
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed) // The level is valid.
	entries := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		err := entries.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(f[name]))})
		if err != nil {
			return nil, err
		}
		if _, err := entries.Write(f[name]); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(entries.Close(), zipped.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
