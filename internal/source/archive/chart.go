package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/source/limit"
)

const (
	chartFile  = "Chart.yaml"
	valuesFile = "values.yaml"
)

// Load loads an archive as every later step will, once it is known to be within most.
func Load(archive []byte, most limit.Limit) (*chart.Chart, error) {
	if err := Measure(archive, most); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil && exceedsHelmsLimit(err) {
		return nil, fmt.Errorf("%w: that limit is Helm's own, which no flag raises. Leave files out with .helmignore",
			err)
	} else if err != nil {
		return nil, fmt.Errorf("it is not a chart that Helm can load: %w", err)
	}
	return loaded, nil
}

// exceedsHelmsLimit reads the text of Helm's loader, as it has no type for this error.
func exceedsHelmsLimit(err error) bool {
	return strings.Contains(err.Error(), "larger than the maximum")
}

// Load loads the files as a chart.
func (f Files) Load(most limit.Limit) (*chart.Chart, error) {
	archive, err := f.Archive()
	if err != nil {
		return nil, err
	}
	return Load(archive, most)
}

// AddSubchart puts a packaged chart, which must have the given name, in the folder charts.
func (f Files) AddSubchart(archive []byte, name string, most limit.Limit) error {
	sub, err := Load(archive, most)
	if err != nil {
		return err
	}
	if sub.Name() != name {
		return fmt.Errorf("the chart there is named %s", sub.Name())
	}
	f["charts/"+name+"-"+sub.Metadata.Version+".tgz"] = archive
	var total int64
	for _, data := range f {
		total += int64(len(data))
	}
	return most.Check("the chart with its dependencies", total)
}

// Metadata reads Chart.yaml.
func (f Files) Metadata() (*chart.Metadata, error) {
	var metadata chart.Metadata
	if err := yaml.Unmarshal(f[chartFile], &metadata); err != nil {
		return nil, fmt.Errorf("%s: %w", chartFile, err)
	}
	if metadata.APIVersion == "" {
		metadata.APIVersion = chart.APIVersionV1
	}
	if err := metadata.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", chartFile, err)
	}
	return &metadata, nil
}

// SetMetadata writes Chart.yaml.
func (f Files) SetMetadata(metadata *chart.Metadata) (err error) {
	f[chartFile], err = yaml.Marshal(metadata)
	return err
}

// ReplaceValues merges the named files, left to right, into the chart's only default values.
// If none of them exists and that is allowed, the chart keeps its own.
func (f Files) ReplaceValues(names []string, ignoreMissing bool, read func(name string) ([]byte, error)) error {
	var merged map[string]any
	for _, name := range names {
		var values map[string]any
		clean, err := Inside(".", name)
		if err != nil {
			return fmt.Errorf("valuesFiles: %w", err)
		}
		data, err := read(clean)
		switch {
		case errors.Is(err, fs.ErrNotExist) && ignoreMissing:
			continue
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("valuesFiles: there is no file %s: correct the path, or set ignoreMissingValuesFiles",
				name)
		case err != nil:
			return fmt.Errorf("valuesFiles: %w", err)
		}
		if err := yaml.Unmarshal(data, &values); err != nil {
			return fmt.Errorf("valuesFiles: %s is not a YAML map: %w", name, err)
		}
		merged = merge(merged, values)
	}
	if merged == nil {
		return nil
	}
	var err error
	f[valuesFile], err = yaml.Marshal(merged)
	return err
}

// Read returns one file, or fs.ErrNotExist.
func (f Files) Read(name string) ([]byte, error) {
	data, ok := f[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return data, nil
}

// merge keeps nulls, which remove a subchart's defaults when Helm coalesces values.
func merge(base, over map[string]any) map[string]any {
	if base == nil {
		base = map[string]any{}
	}
	for key, value := range over {
		inner, isMap := value.(map[string]any)
		if under, overMap := base[key].(map[string]any); isMap && overMap {
			value = merge(under, inner)
		}
		base[key] = value
	}
	return base
}
