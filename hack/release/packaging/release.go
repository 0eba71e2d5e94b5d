// Package packaging builds a release of helmrun reproducibly, and publishes it. Package dist reads what it writes.
package packaging

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/platform/version"
)

// placeholderRegistry stands in a manifest for a registry that was not given. Its domain can never resolve.
const placeholderRegistry = "registry.invalid"

var allPlatforms = []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64"}

// Release says what to build.
type Release struct {
	// Root is the checkout, and Dir the folder to write.
	Root, Dir string
	// Version is by default the checkout's.
	Version string
	// Platforms lists GOOS/GOARCH, parted by commas or spaces, or is empty for all. Images are for each GOARCH in it.
	Platforms string
	// Registry, if set, is the default of the command and the chart, and is in the manifests. No image depends on it.
	Registry string
	// Cache is that of images.Builder.
	Cache string
	Log   io.Writer

	// systems lists the GOOS for each GOARCH.
	systems map[string][]string
}

// Build writes the release. If it fails, an earlier one in the folder stays as it was.
func (r *Release) Build(ctx context.Context) error {
	if err := r.normalize(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(r.Dir), 0o755); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(r.Dir), "."+filepath.Base(r.Dir)+"-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if err := r.write(ctx, temp); err != nil {
		return err
	}
	if err := replace(r.Dir, temp); err != nil {
		return err
	}
	r.say("helmrun %s is in %s", r.Version, r.Dir)
	return nil
}

func (r *Release) write(ctx context.Context, dir string) error {
	programs, err := r.writePrograms(ctx, dir)
	if err != nil {
		return err
	}
	if err := r.writeChart(ctx, dir, programs.images); err != nil {
		return err
	}
	if err := writeSBOM(filepath.Join(dir, dist.SBOMFile), r.Version, programs.binaries); err != nil {
		return fmt.Errorf("writing the SBOM: %w", err)
	}
	return dist.WriteChecksums(dir)
}

// normalize fills in the defaults, and refuses bad input before the minutes that a build takes.
func (r *Release) normalize() error {
	r.Version = strings.TrimPrefix(cmp.Or(r.Version, version.Default), "v")
	// It is also a label's value and an image's tag.
	if _, err := semver.StrictNewVersion(r.Version); err != nil || len(validation.IsValidLabelValue(r.Version)) > 0 {
		return fmt.Errorf(
			"VERSION is %q, but must be like 1.2.3 or 1.2.3-rc.1, with no +, no - at its end, "+
				"and at most 63 characters",
			r.Version,
		)
	}
	platforms := strings.Fields(strings.ReplaceAll(r.Platforms, ",", " "))
	if len(platforms) == 0 {
		platforms = allPlatforms
	}
	r.systems = map[string][]string{}
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(platforms))) {
		if !slices.Contains(allPlatforms, platform) {
			return fmt.Errorf("PLATFORMS has %q: choose from %s", platform, strings.Join(allPlatforms, ", "))
		}
		goos, arch, _ := strings.Cut(platform, "/")
		r.systems[arch] = append(r.systems[arch], goos)
	}
	if r.Registry = strings.TrimSuffix(r.Registry, "/"); r.Registry != "" {
		if _, err := dist.Repository(r.Registry, dist.ControllerName); err != nil {
			return err
		}
	}
	r.Dir = filepath.Clean(r.Dir)
	// Replacing a link would leave the earlier release where it leads.
	if target, err := filepath.EvalSymlinks(r.Dir); err == nil {
		r.Dir = target
	}
	return checkReplaceable(r.Dir)
}

func (r *Release) say(format string, args ...any) { _, _ = fmt.Fprintf(r.Log, format+"\n", args...) }
