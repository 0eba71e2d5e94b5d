// Package generator generates the folder catalog/ from the StepActions, Tasks and Pipelines that are written by hand.
package generator

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/hack/gen/catalog/argo"
	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
	tektonengine "github.com/helmrun/helmrun/internal/run/engine/tekton"
)

// Generate returns the catalog's files, by their path in Dir, for the checkout in root.
func Generate(root fs.FS) (map[string][]byte, error) {
	src, err := readSources(root)
	if err != nil {
		return nil, err
	}
	entries, err := src.entries()
	if err != nil {
		return nil, err
	}
	files, objects := map[string][]byte{}, map[string]metav1.Object{}
	for _, entry := range entries {
		addMetadata(entry.object, src.version)
		objects[entry.Source] = entry.object
		if err := addEntry(files, root, entry); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Source, err)
		}
	}
	if err := checkCompanions(root, entries); err != nil {
		return nil, err
	}
	templates, err := argo.Generate(objects)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, templates)
	return files, addHubFiles(files, root)
}

// addEntry adds the entry's folder: its manifest, README and samples.
func addEntry(files map[string][]byte, root fs.FS, e entry) error {
	extra, err := readCompanions(root, e)
	if err != nil {
		return err
	}
	dir := path.Join(strings.ToLower(e.Kind), e.Name)
	for _, sample := range extra.Samples {
		files[path.Join(dir, "samples", sample.Name)] = append(header(sample.source), sample.data...)
	}
	shipped := e
	switch object := e.object.(type) {
	case *tekton.Pipeline:
		shipped.object = withPodMetadata(withStepsDigest(lean(object)))
	case *tekton.Task:
		shipped.object = withPodMetadata(object.DeepCopy())
	}
	if files[path.Join(dir, e.Name+".yaml")], err = encode(shipped); err != nil {
		return err
	}
	files[path.Join(dir, "README.md")], err = readme(e, extra)
	return err
}

// withStepsDigest lets the controller tell that a built-in Pipeline is as it was shipped, and so may be run compactly.
func withStepsDigest(pipeline *tekton.Pipeline) *tekton.Pipeline {
	if names.IsBuiltInPipeline(pipeline.Name) {
		pipeline.Annotations[names.StepsDigestAnnotation] = tektonengine.StepsDigest(&pipeline.Spec)
	}
	return pipeline
}

// withPodMetadata adds the default labels and annotations of a run's pods to a Task or Pipeline.
// Tekton copies them to the pods, so they hold for runs that the controller did not start.
func withPodMetadata(object metav1.Object) metav1.Object {
	var defaults engine.Placement
	maps.Copy(object.GetLabels(), defaults.PodLabels())
	maps.Copy(object.GetAnnotations(), defaults.PodAnnotations())
	return object
}

// Write replaces the catalog of the checkout at root by a fresh one.
func Write(root string) error {
	files, err := Generate(os.DirFS(root))
	if err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(root, catalog.Dir)); err != nil {
		return err
	}
	for name, data := range files {
		file := filepath.Join(root, catalog.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, data, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// addMetadata adds what Artifact Hub and catlin, the catalog linter, ask of every entry.
// An entry's own annotations win.
func addMetadata(object metav1.Object, version string) {
	labels := map[string]string{"app.kubernetes.io/version": version, "app.kubernetes.io/part-of": "helmrun"}
	annotations := map[string]string{
		"tekton.dev/pipelines.minVersion": catalog.MinTekton,
		"tekton.dev/categories":           "Deployment",
		"tekton.dev/tags":                 "helm,deploy,gitops",
		"tekton.dev/platforms":            "linux/amd64,linux/arm64",
		"artifacthub.io/category":         "integration-delivery",
		"artifacthub.io/license":          "Apache-2.0",
	}
	maps.Copy(labels, object.GetLabels())
	maps.Copy(annotations, object.GetAnnotations())
	object.SetLabels(labels)
	object.SetAnnotations(annotations)
}
