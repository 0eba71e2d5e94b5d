package install

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun"
	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/kube/ownership"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Catalog returns the engine's part of the embedded catalog.
func (e Engine) Catalog() ([]*unstructured.Unstructured, error) {
	return e.objects(helmrun.Files, catalog.PlaceholderImage)
}

// getsCatalog says whether an engine's part of the catalog is installed. Tekton's Tasks serve teams' own pipelines too.
func (j *job) getsCatalog(name string) bool {
	engine := j.Engine(name)
	wanted, _ := j.values.get("catalog", "install")
	return wanted != false && engine.Present && !engine.outdated &&
		(name == names.TektonEngine || slices.Contains(j.engines, name))
}

// trimCatalog drops the parts that are not installed. The chart alone can't tell that Tekton is too old for its part.
func (j *job) trimCatalog(c *charts.Chart) {
	charts.DeleteFiles(c, func(name string) bool {
		rest, inCatalog := strings.CutPrefix(name, catalog.Dir+"/")
		if strings.HasPrefix(rest, names.ArgoEngine+"/") {
			return inCatalog && !j.getsCatalog(names.ArgoEngine)
		}
		return inCatalog && !j.getsCatalog(names.TektonEngine)
	})
}

// InstalledCatalog returns what helmrun's namespace has of the catalog for an engine, however it was applied.
// A team's copy under another name has the same labels, and is left out.
func (s *ClusterState) InstalledCatalog(ctx context.Context, engine Engine) ([]unstructured.Unstructured, error) {
	shipped, err := engine.Catalog()
	if err != nil {
		return nil, err
	}
	var installed []unstructured.Unstructured
	for _, kind := range engine.catalogKinds {
		objects, err := s.List(ctx, kind, client.InNamespace(s.Namespace), client.MatchingLabels{partOfLabel: product})
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			applied := slices.ContainsFunc(object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
				return e.Manager == names.InstallFieldManager
			})
			known := slices.ContainsFunc(shipped, func(o *unstructured.Unstructured) bool {
				return o.GetKind() == kind.Kind && o.GetName() == object.GetName()
			})
			if (applied || known) && !ownership.Foreign(&object, s.releaseKey()) {
				installed = append(installed, object)
			}
		}
	}
	return installed, nil
}
