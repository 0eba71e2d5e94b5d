package packaging

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/install/catalog"
)

// PushBundles pushes a bundle for each resource in the catalog of a checkout: Tekton takes 20 at most in one.
func PushBundles(
	ctx context.Context,
	checkout fs.FS,
	registry, version, stepsImage string,
	out io.Writer,
) ([]string, error) {
	objects, err := catalog.Objects(checkout, stepsImage)
	if err != nil {
		return nil, err
	}
	var refs []string
	for _, object := range objects {
		labels := object.GetLabels()
		labels["app.kubernetes.io/version"] = version
		object.SetLabels(labels)
		manifest, err := yaml.Marshal(object.Object)
		if err != nil {
			return nil, err
		}
		bundle, err := images.Bundle(object.GetAPIVersion(), object.GetKind(), object.GetName(), manifest)
		if err != nil {
			return nil, fmt.Errorf("bundling %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		ref, err := images.Push(
			ctx,
			bundle,
			fmt.Sprintf("%s/%s/%s:%s", registry, strings.ToLower(object.GetKind()), object.GetName(), version),
		)
		if err != nil {
			return nil, err
		}
		refs = append(refs, ref)
		_, _ = fmt.Fprintln(out, ref)
	}
	return refs, nil
}
