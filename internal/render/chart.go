package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/manifest"
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// CRDs returns the CustomResourceDefinitions in the crds/ folders of a chart and of the subcharts that values enable.
// Other objects there are dropped. The chart is not changed.
func CRDs(ch *chart.Chart, values map[string]any) ([]*unstructured.Unstructured, error) {
	ch, err := enabled(ch, values)
	if err != nil {
		return nil, err
	}
	return crdsOf(ch)
}

func crdsOf(ch *chart.Chart) ([]*unstructured.Unstructured, error) {
	var crds []*unstructured.Unstructured
	for _, file := range ch.CRDObjects() {
		objects, err := manifest.Objects(string(file.File.Data))
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", file.Filename, err)
		}
		for _, object := range objects {
			if object.GroupVersionKind().GroupKind() == crdKind {
				crds = append(crds, object)
			}
		}
	}
	return crds, nil
}

// enabled checks that a chart can be installed, and returns a copy with its aliases, conditions and imports resolved.
func enabled(ch *chart.Chart, values map[string]any) (*chart.Chart, error) {
	if ch == nil || ch.Metadata == nil {
		return nil, errors.New("the chart has no Chart.yaml")
	}
	if kind := ch.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("chart %s is a %s chart, which can't be installed: use a chart that depends on it", ch.Name(), kind)
	}
	var missing []string
	for _, wanted := range ch.Metadata.Dependencies {
		if wanted != nil && !slices.ContainsFunc(ch.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			missing = append(missing, wanted.Name)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("chart %s depends on %s, missing from its charts/ folder: run helm dependency build before packaging it",
			ch.Name(), strings.Join(missing, ", "))
	}
	ch = clone(ch)
	if err := chartutil.ProcessDependenciesWithMerge(ch, values); err != nil {
		return nil, fmt.Errorf("resolving the dependencies of chart %s: %w", ch.Name(), err)
	}
	return ch, nil
}

// clone copies the parts of a chart that resolving its dependencies writes to.
func clone(original *chart.Chart) *chart.Chart {
	ch, metadata := *original, *original.Metadata
	ch.Metadata = &metadata
	metadata.Dependencies = slices.Clone(metadata.Dependencies)
	for i, dependency := range metadata.Dependencies {
		if dependency != nil {
			metadata.Dependencies[i] = new(*dependency)
		}
	}
	var subcharts []*chart.Chart
	for _, sub := range original.Dependencies() {
		subcharts = append(subcharts, clone(sub))
	}
	ch.SetDependencies(subcharts...)
	return &ch
}
