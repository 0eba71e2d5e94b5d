package catalog

import (
	"bytes"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Objects returns the catalog that is committed in root, ready to apply, with image in place of the placeholder.
func Objects(root fs.FS, image string) ([]*unstructured.Unstructured, error) {
	paths, err := fs.Glob(root, Dir+"/*/*/*.yaml")
	if err != nil {
		return nil, err
	}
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
