package rig

import (
	"fmt"
	"os"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/names"
)

const repositoryName = "charts"

// interval is long enough that nothing here happens because time has passed.
var interval = metav1.Duration{Duration: time.Hour}

// Push packs a chart and pushes it, as helm push does, under repository: the HOST:PORT/PATH of a plain-HTTP registry.
func Push(c *chart.Chart, repository string) error {
	dir, err := os.MkdirTemp("", "helmrun-chart-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path, err := chartutil.Save(c, dir)
	if err != nil {
		return fmt.Errorf("packing chart %s: %w", c.Name(), err)
	}
	archive, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	client, err := registry.NewClient(registry.ClientOptPlainHTTP())
	if err != nil {
		return err
	}
	if _, err := client.Push(archive, fmt.Sprintf("%s/%s:%s", repository, c.Name(), c.Metadata.Version)); err != nil {
		return fmt.Errorf("pushing chart %s to %s: %w", c.Name(), repository, err)
	}
	return nil
}

// Repository returns the source of the charts that were pushed under repository.
func (s *Space) Repository(repository string) *sourcev1.HelmRepository {
	return &sourcev1.HelmRepository{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: repositoryName},
		Spec: sourcev1.HelmRepositorySpec{
			Type: sourcev1.HelmRepositoryTypeOCI, URL: "oci://" + repository, Insecure: true, Interval: interval,
		},
	}
}

// Release returns a HelmRelease of one of Repository's charts.
func (s *Space) Release(name string, c *chart.Chart, engine string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   s.Name,
			Name:        name,
			Annotations: map[string]string{names.EngineAnnotation: engine},
		},
		Spec: helmv2.HelmReleaseSpec{
			Interval: interval,
			Chart: &helmv2.HelmChartTemplate{Spec: helmv2.HelmChartTemplateSpec{
				Chart:   c.Name(),
				Version: c.Metadata.Version,
				SourceRef: &helmv2.CrossNamespaceObjectReference{
					Kind: sourcev1.HelmRepositoryKind,
					Name: repositoryName,
				},
			}},
		},
	}
}
