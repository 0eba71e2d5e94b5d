package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/kube/manifest"
)

var crdKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// CRDs returns the objects in the crds/ folders of a chart and of the subcharts that values enable, of whatever kind.
// The chart is not changed. It runs no template, but has the limits of Render.
func CRDs(ctx context.Context, ch *chart.Chart, values map[string]any) ([]*unstructured.Unstructured, error) {
	if err := checkInstallable(ch); err != nil || len(ch.CRDObjects()) == 0 {
		return nil, err
	}
	out, err := inWorker(ctx, Input{Chart: ch}, request{Chart: treeOf(ch), Values: values, OnlyCRDs: true})
	if err != nil {
		return nil, err
	}
	return out.CRDs, nil
}

func crdsOf(ch *chart.Chart) ([]*unstructured.Unstructured, error) {
	var crds []*unstructured.Unstructured
	for _, file := range ch.CRDObjects() {
		objects, err := manifest.Objects(string(file.File.Data))
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", file.Filename, err)
		}
		crds = append(crds, objects...)
	}
	return crds, nil
}

func checkInstallable(ch *chart.Chart) error {
	if ch == nil || ch.Metadata == nil {
		return errors.New("the chart has no Chart.yaml")
	}
	if kind := ch.Metadata.Type; kind != "" && kind != "application" {
		return fmt.Errorf("chart %s is a %s chart, which can't be installed: use a chart that depends on it",
			ch.Name(), kind)
	}
	var missing []string
	for _, wanted := range ch.Metadata.Dependencies {
		if wanted != nil &&
			!slices.ContainsFunc(ch.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			missing = append(missing, wanted.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf(
			"chart %s depends on %s, missing from its charts/ folder: run helm dependency build before packaging it",
			ch.Name(), strings.Join(missing, ", "))
	}
	return nil
}
