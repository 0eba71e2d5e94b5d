package install

import (
	"errors"
	"io/fs"
	"path"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun"
	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/install/ownchart"
	"github.com/helmrun/helmrun/internal/platform/version"
)

const chartDir = "deploy/helmrun"

// CRDKind is the kind of a CRD.
var CRDKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// loadChart returns a fresh copy of the embedded chart and catalog, with this program's version.
func loadChart(release ownchart.Release) (*charts.Chart, error) {
	source, sourceErr := fs.Sub(helmrun.Files, chartDir)
	manifests, manifestsErr := fs.Sub(helmrun.Files, catalog.Dir)
	if err := errors.Join(sourceErr, manifestsErr); err != nil {
		return nil, err
	}
	release.Version = version.Version
	return ownchart.Load(source, manifests, release)
}

// isOurChart says whether a chart has the templates of the embedded one, and so passes its controller the same flags.
func isOurChart(other *charts.Chart) (bool, error) {
	ours, err := loadChart(ownchart.Release{})
	if err != nil {
		return false, err
	}
	return charts.SameTemplates(ours, other), nil
}

// CRDs returns those that the chart installs: Flux's, and helmrun's own.
func CRDs() ([]apiextensionsv1.CustomResourceDefinition, error) {
	files, err := fs.Glob(helmrun.Files, path.Join(chartDir, "*-crds", "*.yaml"))
	if err != nil {
		return nil, err
	}
	crds := make([]apiextensionsv1.CustomResourceDefinition, len(files))
	for i, file := range files {
		data, err := helmrun.Files.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(data, &crds[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return crds, nil
}

// KubeVersion returns the range of Kubernetes' versions that the chart asks for.
func KubeVersion() (string, error) {
	loaded, err := loadChart(ownchart.Release{})
	if err != nil {
		return "", err
	}
	return loaded.Metadata.KubeVersion, nil
}
