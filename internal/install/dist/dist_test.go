package dist_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestImagesOfTwoArchitectures(t *testing.T) {
	dir, arches := t.TempDir(), []string{"amd64", "arm64"}
	for _, image := range []string{dist.ControllerName, dist.StepsName} {
		var builds []v1.Image
		for _, arch := range arches {
			spec := images.Spec{Layers: [][]images.File{{images.Data("/"+image, []byte(arch))}}}
			builds = append(builds, must(images.Builder{Cache: t.TempDir(), Arch: arch}.Build(spec)))
		}
		must(dist.WriteImage(dir, image, "1.2.3", builds...))
	}
	must(0, dist.WriteChecksums(dir))
	folder := must(dist.Open(dir))
	if got := fmt.Sprint(folder.Version, folder.Platforms); got != "1.2.3[linux/amd64 linux/arm64]" {
		t.Errorf("got %s", got)
	}

	registry := testserver.NewRegistry(t, testserver.Options{}).Address
	if _, err := dist.Resolve(t.Context(), registry, "1.2.3"); !errors.Is(err, dist.ErrNotPublished) {
		t.Errorf("before the push: %v", err)
	}
	pushed := must(folder.PushImages(t.Context(), registry))
	if found := must(dist.Resolve(t.Context(), registry, "1.2.3")); found != pushed {
		t.Errorf("pushed %v, and found %v", pushed, found)
	}
	for _, arch := range arches {
		image := must(
			remote.Image(
				must(name.ParseReference(pushed.Steps)),
				remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}),
			),
		)
		if got := must(image.ConfigFile()).Architecture; got != arch {
			t.Errorf("a node of %s gets the image for %s", arch, got)
		}
	}

	t.Setenv("DOCKER_CONFIG", t.TempDir())
	locked := testserver.NewRegistry(t, testserver.Options{Username: "ci", Password: "secret"}).Address
	_, err := folder.PushImages(t.Context(), locked)
	if err == nil || !strings.Contains(err.Error(), "docker login "+locked) {
		t.Errorf("with no login: %v", err)
	}

	blob := must(filepath.Glob(filepath.Join(dir, dist.ImagesDir, dist.StepsName, "blobs", "sha256", "*")))[0]
	must(0, os.WriteFile(blob, []byte("cut short"), 0o600))
	_, err = dist.Open(dir)
	if err == nil || !strings.Contains(err.Error(), filepath.Base(blob)+" does not have the checksum") {
		t.Errorf("with a damaged blob: %v", err)
	}
}
