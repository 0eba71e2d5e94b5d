package ownchart

import (
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// Render returns the objects of the release helmrun, in Helm's order of install. It asks no cluster.
func Render(c *chart.Chart, values map[string]any) ([]byte, error) {
	release := chartutil.ReleaseOptions{Name: c.Name(), Namespace: names.Namespace, Revision: 1, IsInstall: true}
	top, err := chartutil.ToRenderValues(c, values, release, nil)
	if err != nil {
		return nil, err
	}
	files, err := engine.Render(c, top)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	_, objects, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	var text []byte
	for _, object := range objects {
		text = fmt.Appendf(text, "---\n%s\n", object.Content)
	}
	return text, err
}
