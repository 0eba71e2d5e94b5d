// Package images builds OCI images reproducibly, with no Docker daemon, and says what goes into helmrun's own.
package images

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sync/errgroup"

	"github.com/helmrun/helmrun/internal/platform/version"
)

// NonRoot is the user and group of every image. It is a number, so that the kubelet can verify runAsNonRoot.
const NonRoot = 65532

// Spec describes a Linux image with no base.
type Spec struct {
	// Layers lists the files of each layer. Files that change at different times belong in different layers.
	Layers     [][]File
	Entrypoint []string
	Cmd        []string
	Env        []string
	Labels     map[string]string
}

// Builder makes images. The zero value builds for the host's architecture, with the user's cache folder.
type Builder struct {
	// Cache is the folder that keeps compressed layers and linked binaries between builds.
	Cache string
	// Arch is a GOARCH.
	Arch string
	// Version goes into helmrun's binaries and labels. Empty means the checkout's.
	Version string
	// Documents are a further layer of helmrun's own images.
	Documents []File
}

// Build returns the image that spec describes. Its digest depends on spec and the files' contents alone.
func (b Builder) Build(spec Spec) (v1.Image, error) {
	cache, err := b.cacheDir("layers")
	if err != nil {
		return nil, err
	}
	layers := make([]v1.Layer, len(spec.Layers))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, files := range spec.Layers {
		group.Go(func() (err error) {
			layers[i], err = cachedLayer(cache, files)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: b.arch(),
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       fmt.Sprintf("%d:%d", NonRoot, NonRoot),
			Entrypoint: spec.Entrypoint,
			Cmd:        spec.Cmd,
			Env:        spec.Env,
			Labels:     spec.Labels,
		},
	})
	if err != nil {
		return nil, err
	}
	base = mutate.ConfigMediaType(mutate.MediaType(base, types.OCIManifestSchema1), types.OCIConfigJSON)
	return mutate.AppendLayers(base, layers...)
}

func (b Builder) arch() string { return cmp.Or(b.Arch, runtime.GOARCH) }

func (b Builder) version() string { return cmp.Or(b.Version, version.Default) }

// cacheDir creates a folder in the cache and returns its absolute path.
func (b Builder) cacheDir(elem ...string) (string, error) {
	root := b.Cache
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("finding a folder for the image cache: %w", err)
		}
		root = filepath.Join(user, "helmrun", "images")
	}
	dir, err := filepath.Abs(filepath.Join(root, filepath.Join(elem...)))
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o750)
}

// Push uploads what the registry lacks of image, tags it, and returns "REPOSITORY:TAG@DIGEST".
// The tag must name its registry. Credentials come from Docker's configuration file, and loopback and private
// addresses may speak plain HTTP.
func Push(ctx context.Context, image v1.Image, tag string) (string, error) {
	ref, err := name.NewTag(tag, name.WithDefaultRegistry(""))
	if err != nil {
		return "", fmt.Errorf("pushing %s: %w", tag, err)
	}
	if ref.RegistryStr() == "" {
		return "", fmt.Errorf("pushing %s: it names no registry: write it as HOST[:PORT]/REPOSITORY:TAG", tag)
	}
	digest, err := image.Digest()
	if err != nil {
		return "", fmt.Errorf("pushing %s: %w", tag, err)
	}
	err = remote.Write(ref, image, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return "", fmt.Errorf("pushing %s: %w", tag, err)
	}
	return ref.Name() + "@" + digest.String(), nil
}
