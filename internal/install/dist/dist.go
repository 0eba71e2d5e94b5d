// Package dist knows where the parts of a release of helmrun lie, in the folder that `make dist` writes and in a
// registry, and copies the images from the one to the other.
package dist

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// The last element of each image's repository, which also names its OCI layout in ImagesDir.
const (
	ControllerName = "helmrun-controller"
	StepsName      = "helmrun-steps"
)

// Paths in the folder.
const (
	ChecksumsFile = "checksums.txt"
	ImagesDir     = "images"
	SBOMFile      = "sbom.cdx.json"
	// ManifestFile is for a cluster with Tekton, and LocalManifestFile for any.
	ManifestFile      = "install.yaml"
	LocalManifestFile = "install-local.yaml"
)

// ChartRepository is the chart's path under a registry.
const ChartRepository = "charts/helmrun"

// ArchiveFile names the archive of the command helmrun for a platform.
func ArchiveFile(version, goos, goarch string) string {
	return fmt.Sprintf("helmrun_%s_%s_%s.tar.gz", version, goos, goarch)
}

// ChartFile names the packaged chart.
func ChartFile(version string) string { return "helmrun-" + version + ".tgz" }

// TagAnnotation holds the version, on the one entry of an image's OCI layout.
const TagAnnotation = "org.opencontainers.image.ref.name"

// Folder is a folder that `make dist` wrote.
type Folder struct {
	// Version is the release's.
	Version string
	// Platforms are those that the images run on, such as linux/arm64.
	Platforms []string

	dir       string
	checksums map[string]string
	indexes   map[string]v1.ImageIndex
}

// Open reads the folder at dir, and checks its images against its checksums. Its other files may be absent.
func Open(dir string) (*Folder, error) {
	f := &Folder{dir: dir, indexes: map[string]v1.ImageIndex{}}
	var err error
	if f.checksums, err = readChecksums(filepath.Join(dir, ChecksumsFile)); err != nil {
		return nil, fmt.Errorf("%s is not a folder from `make dist`: %w", dir, err)
	}
	for _, image := range []string{ControllerName, StepsName} {
		if err := f.readImage(image); err != nil {
			return nil, fmt.Errorf(
				"the image %s in %s: %w. Copy the whole folder again, or run `make dist`",
				image, dir, err,
			)
		}
	}
	return f, nil
}

// ReadFile returns one of the folder's files, if it has the checksum that the folder lists.
func (f *Folder) ReadFile(name string) ([]byte, error) {
	var data bytes.Buffer
	if err := f.verify(name, &data); err != nil {
		return nil, fmt.Errorf("in %s: %w. Copy the whole folder again, or run `make dist`", f.dir, err)
	}
	return data.Bytes(), nil
}

func (f *Folder) readImage(image string) error {
	root := path.Join(ImagesDir, image)
	files := []string{path.Join(root, "index.json")}
	for _, name := range slices.Sorted(maps.Keys(f.checksums)) {
		if strings.HasPrefix(name, root+"/blobs/") {
			files = append(files, name)
		}
	}
	for _, name := range files {
		if err := f.verify(name, io.Discard); err != nil {
			return err
		}
	}
	outer, err := layout.ImageIndexFromPath(filepath.Join(f.dir, root))
	if err != nil {
		return err
	}
	entries, err := outer.IndexManifest()
	if err != nil {
		return err
	}
	if len(entries.Manifests) != 1 {
		return fmt.Errorf("its layout has %d entries, not one", len(entries.Manifests))
	}
	version := entries.Manifests[0].Annotations[TagAnnotation]
	if f.Version != "" && version != f.Version {
		return fmt.Errorf("its version is %q, but the other image's is %q", version, f.Version)
	}
	if f.indexes[image], err = outer.ImageIndex(entries.Manifests[0].Digest); err != nil {
		return err
	}
	index, err := f.indexes[image].IndexManifest()
	if err != nil {
		return err
	}
	f.Version, f.Platforms = version, nil
	for _, each := range index.Manifests {
		if each.Platform != nil {
			f.Platforms = append(f.Platforms, each.Platform.String())
		}
	}
	return nil
}

// verify copies a file to out, and fails unless it has the listed checksum.
func (f *Folder) verify(name string, out io.Writer) error {
	want, ok := f.checksums[name]
	if !ok {
		return fmt.Errorf("%s does not list %s", ChecksumsFile, name)
	}
	file, err := os.OpenInRoot(f.dir, name)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(hash, out), file); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != want {
		return fmt.Errorf("%s does not have the checksum in %s", name, ChecksumsFile)
	}
	return nil
}

// readChecksums reads the format of sha256sum.
func readChecksums(file string) (map[string]string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	checksums := map[string]string{}
	lines := bufio.NewScanner(bytes.NewReader(data))
	for number := 1; lines.Scan(); number++ {
		sum, name, ok := strings.Cut(lines.Text(), "  ")
		if !ok {
			return nil, fmt.Errorf("line %d of %s is not a checksum and a path", number, ChecksumsFile)
		}
		checksums[name] = sum
	}
	return checksums, lines.Err()
}
