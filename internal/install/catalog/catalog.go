// Package catalog reads the Tasks, Pipelines and templates of the folder catalog/, for installing.
package catalog

import (
	"bytes"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Dir is the catalog's folder in a checkout.
const Dir = "catalog"

// PlaceholderImage stands for the steps' image, which no public registry hosts. Its domain can never resolve.
const PlaceholderImage = "registry.invalid/helmrun-steps:placeholder"

// MinTekton is the oldest release of Tekton Pipelines that the catalog is written for.
const MinTekton = "1.9.0"

// ArgoDir is the folder of the WorkflowTemplates, within Dir.
const ArgoDir = "argo"

// Manifests lists the catalog's Tekton resources.
func Manifests(root fs.FS) ([]string, error) {
	var all []string
	for _, kind := range []string{"pipeline", "stepaction", "task"} {
		paths, err := fs.Glob(root, Dir+"/"+kind+"/*/*.yaml")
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
	paths, err := Manifests(root)
	if err != nil {
		return nil, err
	}
	return read(root, paths, image)
}

// ArgoObjects is Objects for the WorkflowTemplates.
func ArgoObjects(root fs.FS, image string) ([]*unstructured.Unstructured, error) {
	paths, err := fs.Glob(root, Dir+"/"+ArgoDir+"/*/*.yaml")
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
