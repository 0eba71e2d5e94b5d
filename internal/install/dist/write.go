package dist

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// WriteImage writes the OCI layout of one of helmrun's images into the folder at dir, from a build for each platform.
// It returns the digest of their index.
func WriteImage(dir, image, version string, builds ...v1.Image) (v1.Hash, error) {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, build := range builds {
		config, err := build.ConfigFile()
		if err != nil {
			return v1.Hash{}, err
		}
		index = mutate.AppendManifests(
			index,
			mutate.IndexAddendum{Add: build, Descriptor: v1.Descriptor{Platform: config.Platform()}},
		)
	}
	path, err := layout.Write(filepath.Join(dir, ImagesDir, image), empty.Index)
	if err == nil {
		err = path.AppendIndex(index, layout.WithAnnotations(map[string]string{TagAnnotation: version}))
	}
	if err != nil {
		return v1.Hash{}, err
	}
	return index.Digest()
}

// WriteChecksums lists every file of the folder at dir, in the format of sha256sum. It is the last thing to write.
func WriteChecksums(dir string) error {
	var list []byte
	folder := os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == ChecksumsFile {
			return err
		}
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		list = fmt.Appendf(list, "%x  %s\n", hash.Sum(nil), name)
		return err
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ChecksumsFile), list, 0o644)
}

// Stranger returns the path of a file in the folder at dir that is no part of the release there, or "".
func Stranger(dir string) (stranger string, err error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	// Other projects have files of this name too. If it is not a release's, it vouches for nothing.
	listed, _ := readChecksums(filepath.Join(dir, ChecksumsFile))
	if listed[path.Join(ImagesDir, ControllerName, "index.json")] == "" {
		listed = nil
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == ".DS_Store" || listed[name] != "" ||
			listed != nil && name == ChecksumsFile {
			return err
		}
		stranger = name
		return fs.SkipAll
	})
	return stranger, err
}
