package preview

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube/manifest"
)

// WriteYAML writes all the objects as one stream.
func WriteYAML(w io.Writer, releases []*Rendered) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for _, release := range releases {
		_, _ = out.Write(release.YAML) // The writer keeps its first error for Flush.
	}
	return out.Flush()
}

// List returns the releases' objects as kubectl does several, in a List.
func List(releases []*Rendered) (map[string]any, error) {
	items := []*unstructured.Unstructured{}
	for _, release := range releases {
		objects, err := manifest.Objects(string(release.YAML))
		if err != nil {
			return nil, err
		}
		items = append(items, objects...)
	}
	return map[string]any{"apiVersion": "v1", "kind": "List", "items": items}, nil
}

// Images lists each image once, in order.
func Images(releases []*Rendered) []string {
	var all []string
	for _, release := range releases {
		all = append(all, release.Images...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// WriteFolder writes NAMESPACE/NAME.yaml for each release, and leaves other files alone.
// With private, only their owner can read them.
func WriteFolder(folder string, releases []*Rendered, private bool) error {
	if err := os.MkdirAll(folder, 0o755); err != nil { //nolint:gosec // Private files have their own mode.
		return err
	}
	// The folder may be in the checkout, where a link could lead anywhere.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	mode := os.FileMode(0o644)
	if private {
		mode = 0o600
	}
	for _, release := range releases {
		name := path.Join(release.Namespace, release.Name+".yaml")
		err := root.MkdirAll(release.Namespace, 0o755)
		if err == nil {
			// A file that is there would keep its mode.
			_ = root.Remove(name)
			err = root.WriteFile(name, release.YAML, mode)
		}
		if err != nil {
			return fmt.Errorf("writing to %s: %w", folder, err)
		}
	}
	return nil
}
