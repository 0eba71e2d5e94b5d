package chartref

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/run/workspace"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/semver"
	"github.com/helmrun/helmrun/internal/source/verify"
)

const maxProvenance = 1 << 20

func (f *fetcher) fromWorkspace(ctx context.Context, got *Fetched) error {
	if !f.Source.Bound() {
		return fmt.Errorf(
			"nothing says where the chart %q is: give the parameter repo, or bind the workspace source",
			f.Chart.Chart,
		)
	}
	if err := f.keys.onlyPGP("a chart in a workspace"); err != nil {
		return err
	}
	name, err := f.build(ctx, f.Source, "", got)
	if err != nil {
		return err
	}
	got.URL = "file://" + filepath.Join(f.Source.Path, name)
	if f.Version != "" {
		if within, err := semver.ParseRange(f.Version); err != nil || !within.Allows(got.Version) {
			return fmt.Errorf(
				"the parameter version is %q, and %s holds %s: correct it, or leave it empty",
				f.Version, f.Source, got.Chart,
			)
		}
	}
	if !f.keys.any() {
		return nil
	}
	provenance, err := f.Source.Read(name+".prov", maxProvenance)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf(
			"the chart %s is not signed: %s has no %s.prov. Give the archive that helm package --sign makes",
			got.Chart, f.Source, name,
		)
	} else if err != nil {
		return err
	}
	got.Verified, err = verify.Provenance(
		f.keys.secret(f.keys.pgp),
		got.Name,
		got.Version,
		got.Archive,
		provenance,
	)
	return err
}

// build packs the chart from dir, and returns its path there.
func (f *fetcher) build(ctx context.Context, dir workspace.Dir, verified string, got *Fetched) (string, error) {
	name, err := dir.Local(f.Chart.Chart)
	if err != nil {
		return "", fmt.Errorf("the parameter chart: %w", err)
	}
	root, err := dir.Open()
	if err != nil {
		return "", err
	}
	defer root.Close()
	folder := source.Folder{
		Root:       root,
		Verified:   verified,
		Repository: f.repository,
		Timeout:    f.Timeout,
	}
	if got.Chart, got.Archive, err = source.FetchFolder(ctx, folder, name, f.opts); err != nil {
		return "", failure.Errorf("chart %q in %s: %w", f.Chart.Chart, dir, err)
	}
	got.FromFiles = true
	return name, nil
}
