package packaging

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/install/dist"
	"github.com/helmrun/helmrun/internal/install/ownchart"
	"github.com/helmrun/helmrun/internal/platform/names"
)

// manifestHead takes the version, the engines and the namespace, which Helm leaves to whoever installs a chart.
const manifestHead = `# helmrun %s with the engines %v, for kubectl apply --server-side.
# It replaces Flux's CRDs and serves every HelmRelease, so beside Flux use helmrun install or the chart.
apiVersion: v1
kind: Namespace
metadata:
  name: %s
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
`

// writeChart writes the packaged chart, and the manifests that it renders.
func (r *Release) writeChart(ctx context.Context, dir string, refs map[string]string) error {
	chart, err := ownchart.Load(
		os.DirFS(filepath.Join(r.Root, "deploy", "helmrun")),
		os.DirFS(filepath.Join(r.Root, catalog.Dir)),
		ownchart.Release{
			Version:         r.Version,
			Registry:        r.Registry,
			ControllerImage: refs[dist.ControllerName],
			StepsImage:      refs[dist.StepsName],
		},
	)
	if err != nil {
		return err
	}
	// Helm's own packaging writes the present time into the archive.
	var files []images.File
	for _, file := range chart.Raw {
		files = append(files, images.Data(path.Join("/", chart.Name(), file.Name), file.Data))
	}
	if err := writeArchive(filepath.Join(dir, dist.ChartFile(r.Version)), files); err != nil {
		return err
	}
	for name, engines := range map[string][]any{
		dist.ManifestFile:      {names.TektonEngine, names.LocalEngine},
		dist.LocalManifestFile: {names.LocalEngine},
	} {
		objects, err := ownchart.Render(
			ctx,
			chart,
			map[string]any{"engines": engines, "registry": cmp.Or(r.Registry, placeholderRegistry)},
		)
		if err != nil {
			return fmt.Errorf("rendering %s: %w", name, err)
		}
		head := fmt.Appendf(nil, manifestHead, r.Version, engines, names.Namespace)
		if err := os.WriteFile(filepath.Join(dir, name), append(head, objects...), 0o644); err != nil {
			return err
		}
	}
	return nil
}
