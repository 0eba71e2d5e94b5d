// Package charts loads, compares and edits charts in memory. It runs no template.
package charts

import (
	"bytes"
	"maps"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// Chart is a loaded chart with its subcharts.
type Chart = chart.Chart

// MetadataFile is the name of the file that describes a chart.
const MetadataFile = "Chart.yaml"

// FromArchive loads a packaged chart.
func FromArchive(archive []byte) (*Chart, error) { return loader.LoadArchive(bytes.NewReader(archive)) }

// File is one of a chart's files.
type File struct {
	// Name is its path within the chart.
	Name string
	Data []byte
}

// FromFiles loads a chart. Its field Raw has the files, in their order.
func FromFiles(files []File) (*Chart, error) {
	buffered := make([]*loader.BufferedFile, len(files))
	for i, file := range files {
		buffered[i] = &loader.BufferedFile{Name: file.Name, Data: file.Data}
	}
	return loader.LoadFiles(buffered)
}

// WithVersion returns a Chart.yaml with another version and appVersion, and with those annotations that it lacks.
func WithVersion(chartYAML []byte, version string, annotations map[string]string) ([]byte, error) {
	var metadata chart.Metadata
	if err := yaml.UnmarshalStrict(chartYAML, &metadata); err != nil {
		return nil, err
	}
	all := map[string]string{}
	maps.Copy(all, annotations)
	maps.Copy(all, metadata.Annotations)
	metadata.Version, metadata.AppVersion, metadata.Annotations = version, version, all
	return yaml.Marshal(metadata)
}

// DeleteFiles removes, of the files that templates see in .Files, those whose names match.
func DeleteFiles(c *Chart, matches func(name string) bool) {
	c.Files = slices.DeleteFunc(c.Files, func(file *chart.File) bool { return matches(file.Name) })
}

// SameTemplates says whether two charts have the same templates, whatever their subcharts have.
func SameTemplates(a, b *Chart) bool { return sameContent(a.Templates, b.Templates) }

// SameFiles says whether two charts' templates see the same in .Files.
func SameFiles(a, b *Chart) bool { return sameContent(a.Files, b.Files) }

func sameContent(a, b []*chart.File) bool {
	byName := func(files []*chart.File) map[string][]byte {
		contents := map[string][]byte{}
		for _, file := range files {
			contents[file.Name] = file.Data
		}
		return contents
	}
	return maps.EqualFunc(byName(a), byName(b), bytes.Equal)
}

// CoalesceValues returns a copy of top that also has what only base has, as helm upgrade --reuse-values makes it.
// A null in top removes the value of base.
func CoalesceValues(top, base map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, runtime.DeepCopyJSON(top))
	return chartutil.CoalesceTables(all, runtime.DeepCopyJSON(base))
}

// CompleteValues adds a chart's defaults to values, and checks the whole against its schema.
// It is for a trusted chart: unlike a render, it has no limits, and its error may quote a value.
func CompleteValues(c *Chart, values map[string]any) (map[string]any, error) {
	all, err := chartutil.CoalesceValues(c, values)
	if err != nil || c.Schema == nil {
		return all, err
	}
	return all, chartutil.ValidateAgainstSingleSchema(all, c.Schema)
}
