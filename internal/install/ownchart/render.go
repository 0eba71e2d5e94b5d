package ownchart

import (
	"context"

	"github.com/helmrun/helmrun/internal/helm/charts"
	"github.com/helmrun/helmrun/internal/helm/render"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// Render returns the objects of the release helmrun, in Helm's order of install. It asks no cluster.
func Render(ctx context.Context, c *charts.Chart, values map[string]any) ([]byte, error) {
	capabilities, err := render.HelmDefaults(render.DefaultKubeVersion, nil)
	if err != nil {
		return nil, err
	}
	output, err := render.Render(ctx, render.Input{
		Chart: c, Values: values, Name: c.Name(), Namespace: names.Namespace, Capabilities: capabilities,
	})
	if err != nil {
		return nil, err
	}
	return []byte(output.Manifest), nil
}
