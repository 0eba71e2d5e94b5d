package images

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/klauspost/compress/gzip"
)

// supersededGrace is how long an unused older version of a layer stays, since another build may be pushing it.
const supersededGrace = 15 * time.Minute

// storedLayer is a compressed layer in the cache. Its file is named DIFFID-DIGEST, so that it is never read to
// learn either.
type storedLayer struct {
	path           string
	diffID, digest v1.Hash
}

func (l storedLayer) Digest() (v1.Hash, error)            { return l.digest, nil }
func (l storedLayer) DiffID() (v1.Hash, error)            { return l.diffID, nil }
func (l storedLayer) MediaType() (types.MediaType, error) { return types.OCILayer, nil }
func (l storedLayer) Compressed() (io.ReadCloser, error)  { return os.Open(l.path) }

func (l storedLayer) Size() (int64, error) {
	info, err := os.Stat(l.path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// cachedLayer returns a layer of files, and compresses it only if the cache has none with the same contents.
func cachedLayer(cache string, files []File) (v1.Layer, error) {
	files, err := withParents(files)
	if err != nil {
		return nil, err
	}
	contents := sha256.New()
	if err := writeTar(contents, files); err != nil {
		return nil, err
	}
	dir := filepath.Join(cache, versionsKey(files))
	layer, ok := findLayer(dir, hashOf(contents))
	if !ok {
		if layer, err = storeLayer(dir, files); err != nil {
			return nil, fmt.Errorf("compressing a layer into %s: %w", dir, err)
		}
		pruneSuperseded(dir)
	}
	return partial.CompressedToLayer(layer)
}

// versionsKey names the folder that holds the versions of one layer. The compressor's version is part of it, so that
// a warm cache gives the digest that a cold one would.
func versionsKey(files []File) string {
	var parts []string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "github.com/klauspost/compress" {
				parts = append(parts, module.Version)
			}
		}
	}
	for _, file := range files {
		parts = append(parts, file.path, file.source)
	}
	return shortHash(strings.Join(parts, "\x00"))
}

func findLayer(dir string, diffID v1.Hash) (storedLayer, bool) {
	entries, _ := os.ReadDir(dir) // A folder that can't be read is a miss, and storing reports the cause.
	for _, entry := range entries {
		if digest, ok := strings.CutPrefix(entry.Name(), diffID.Hex+"-"); ok {
			path := filepath.Join(dir, entry.Name())
			layer := storedLayer{path: path, diffID: diffID, digest: v1.Hash{Algorithm: "sha256", Hex: digest}}
			// The time of last use keeps it from being pruned.
			return layer, os.Chtimes(path, time.Time{}, time.Now()) == nil
		}
	}
	return storedLayer{}, false
}

func storeLayer(dir string, files []File) (storedLayer, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return storedLayer{}, err
	}
	temp, err := os.CreateTemp(dir, "partial")
	if err != nil {
		return storedLayer{}, err
	}
	defer os.Remove(temp.Name())

	contents, compressed := sha256.New(), sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(temp, compressed), 1<<20)
	zipper, err := gzip.NewWriterLevel(buffer, gzip.BestSpeed)
	if err == nil {
		err = errors.Join(writeTar(io.MultiWriter(zipper, contents), files), zipper.Close(), buffer.Flush())
	}
	if err := errors.Join(err, temp.Close()); err != nil {
		return storedLayer{}, err
	}
	layer := storedLayer{diffID: hashOf(contents), digest: hashOf(compressed)}
	layer.path = filepath.Join(dir, layer.diffID.Hex+"-"+layer.digest.Hex)
	return layer, os.Rename(temp.Name(), layer.path)
}

// pruneSuperseded bounds the cache. What it fails to remove is tried again with the layer's next version.
func pruneSuperseded(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > supersededGrace {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func hashOf(h hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(h.Sum(nil))}
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
