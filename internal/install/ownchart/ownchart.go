// Package ownchart makes the chart that installs helmrun: deploy/helmrun, with the catalog and a release's version.
package ownchart

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"

	"github.com/helmrun/helmrun/internal/helm/charts"
)

// Release is what a release writes into the chart.
// All but the version may be empty, and then values must name the images.
type Release struct {
	Version string
	// Registry is the default of the value registry.
	Registry string
	// ControllerImage and StepsImage are NAME:TAG@DIGEST, under the registry.
	ControllerImage, StepsImage string
}

// Load returns the chart in the folder source, with the manifests of the folder catalog. Its field Raw has every file.
func Load(source, catalog fs.FS, release Release) (*charts.Chart, error) {
	var files []charts.File
	add := func(from fs.FS, name, folder string) error {
		data, err := fs.ReadFile(from, name)
		if err == nil && name == charts.MetadataFile {
			data, err = release.annotate(data)
		}
		files = append(files, charts.File{Name: path.Join(folder, name), Data: data})
		return err
	}
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		// A hidden file is an editor's or the system's, and would change the digest.
		if err != nil || entry.IsDir() || entry.Name()[0] == '.' {
			return err
		}
		return add(source, name, "")
	})
	if err != nil {
		return nil, fmt.Errorf("reading helmrun's chart: %w", err)
	}
	manifests, _ := fs.Glob(catalog, "*/*/*.yaml") // It fails only for a bad pattern.
	if len(manifests) == 0 {
		return nil, errors.New("catalog/ is empty: run `make generate`")
	}
	for _, name := range manifests {
		if err := add(catalog, name, "catalog"); err != nil {
			return nil, fmt.Errorf("reading the catalog: %w", err)
		}
	}
	return charts.FromFiles(files)
}

// annotate puts the images in annotations and not in values, which `helm upgrade --reuse-values` would carry over.
func (r Release) annotate(chartfile []byte) ([]byte, error) {
	annotations := map[string]string{
		"helmrun.dev/registry":         r.Registry,
		"helmrun.dev/controller-image": r.ControllerImage,
		"helmrun.dev/runner-image":     r.StepsImage,
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return charts.WithVersion(chartfile, r.Version, annotations)
}
