package action

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// chartFromRecord puts a revision's chart together again, for one that has no copy. A record holds no subcharts,
// so those are in's. If the rest is the same too, it returns in's archive.
func (r Release) chartFromRecord(
	ctx context.Context, revision decide.Revision, in Input,
) (archive []byte, hasSubcharts bool, err error) {
	record, err := r.record(ctx, revision.Number)
	if err != nil {
		return nil, false, err
	}
	fetched, err := in.load()
	if err != nil {
		return nil, false, err
	}
	// A record has the dependencies that its values turned on, with their defaults merged into its own.
	processed, err := in.load()
	if err == nil {
		err = chartutil.ProcessDependenciesWithMerge(processed, copyValues(record.Config))
	}
	if err != nil {
		return nil, false, err
	}
	released := record.Chart
	if !slices.EqualFunc(released.Metadata.Dependencies, processed.Metadata.Dependencies, sameDependency) {
		return nil, false, failure.New(failure.ArtifactFailed,
			"the dependencies of chart %s have changed at %s while its version stayed, and those of revision %d "+
				"were not kept. Raise the version in Chart.yaml", in.Want.Chart, in.Want.Chart.URL, revision.Number)
	}
	released.Metadata.Version, released.Metadata.Dependencies = fetched.Metadata.Version, fetched.Metadata.Dependencies
	maps.DeleteFunc(released.Metadata.Annotations, func(key, _ string) bool {
		return key == adoptedAnnotation || key == lookupsAnnotation
	})
	// Flux's record doesn't say which values files it had, and preserveValues mixes old values into the defaults.
	doubtful := !revision.Labelled() && in.Want.Chart.Variant != "" || r.Object.GetUpgrade().PreserveValues
	if doubtful || values.Digest(released.Values) == values.Digest(processed.Values) {
		released.Values = fetched.Values
	}

	releasedFiles, err := filesOf(released)
	if err != nil {
		return nil, false, err
	}
	if fetchedFiles, err := filesOf(fetched); err != nil || reflect.DeepEqual(releasedFiles, fetchedFiles) {
		return in.Archive, false, err
	}
	for _, file := range fetched.Raw {
		if strings.HasPrefix(file.Name, chartutil.ChartsDir+"/") {
			releasedFiles[file.Name] = string(file.Data)
		}
	}
	archive, err = packChart(releasedFiles)
	return archive, len(fetched.Dependencies()) > 0, err
}

func sameDependency(a, b *chart.Dependency) bool {
	return a != nil && b != nil && a.Name == b.Name && a.Version == b.Version && a.Repository == b.Repository
}

// filesOf returns the files that Helm would load a chart from, less its subcharts.
func filesOf(c *chart.Chart) (map[string]string, error) {
	metadata, metadataErr := yaml.Marshal(c.Metadata)
	defaults, defaultsErr := yaml.Marshal(copyValues(c.Values))
	files := map[string]string{chartutil.ChartfileName: string(metadata), chartutil.ValuesfileName: string(defaults)}
	if len(c.Schema) > 0 {
		files[chartutil.SchemafileName] = string(c.Schema)
	}
	for _, file := range slices.Concat(c.Templates, c.Files) {
		files[file.Name] = string(file.Data)
	}
	return files, cmp.Or(metadataErr, defaultsErr)
}

// packChart gives the same bytes for the same files, as a plan needs. Helm's own packer writes the time.
func packChart(files map[string]string) ([]byte, error) {
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	packer := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		err := packer.WriteHeader(&tar.Header{Name: "chart/" + name, Mode: 0o644, Size: int64(len(files[name]))})
		if err == nil {
			_, err = packer.Write([]byte(files[name]))
		}
		if err != nil {
			return nil, err
		}
	}
	err := errors.Join(packer.Close(), zipper.Close())
	return archive.Bytes(), err
}
