package catalog

import (
	"bytes"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/catalog/argo"
)

// manifests lists the catalog's Tekton resources.
func manifests(root fs.FS) ([]string, error) {
	var all []string
	for _, kind := range kinds {
		paths, err := fs.Glob(root, Dir+"/"+kind.dir+"/*/*.yaml")
		if err != nil {
			return nil, err
		}
		all = append(all, paths...)
	}
	return all, nil
}

// Objects returns the catalog's Tekton resources as they are committed in root, ready to apply,
// with image in place of the placeholder.
func Objects(root fs.FS, image string) ([]*unstructured.Unstructured, error) {
	paths, err := manifests(root)
	if err != nil {
		return nil, err
	}
	return read(root, paths, image)
}

// ArgoObjects is Objects for the WorkflowTemplates.
func ArgoObjects(root fs.FS, image string) ([]*unstructured.Unstructured, error) {
	paths, err := fs.Glob(root, Dir+"/"+argo.Dir+"/*/*.yaml")
	if err != nil {
		return nil, err
	}
	return read(root, paths, image)
}

func read(root fs.FS, paths []string, image string) ([]*unstructured.Unstructured, error) {
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s/ is empty: run `make generate`", Dir)
	}
	var objects []*unstructured.Unstructured
	for _, path := range paths {
		data, err := fs.ReadFile(root, path)
		if err != nil {
			return nil, err
		}
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal(bytes.ReplaceAll(data, []byte(PlaceholderImage), []byte(image)), object); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}
