package generator

import (
	"fmt"
	"io/fs"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"github.com/tektoncd/pipeline/pkg/apis/pipeline/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// chartFile holds the one version that the chart and the catalog share.
const chartFile = "deploy/helmrun/Chart.yaml"

// sources are the files that are written by hand. Each map is keyed by the object's name.
type sources struct {
	version   string
	actions   map[string]source[*v1beta1.StepAction]
	tasks     map[string]source[*tekton.Task]
	pipelines map[string]source[*tekton.Pipeline]
}

type source[T metav1.Object] struct {
	path   string
	object T
}

func readSources(root fs.FS) (src sources, err error) {
	if src.version, err = readVersion(root); err != nil {
		return src, err
	}
	if src.actions, err = readAll[v1beta1.StepAction](root, "steps/*/*.yaml"); err != nil {
		return src, err
	}
	if src.tasks, err = readAll[tekton.Task](root, "tasks/*.yaml"); err != nil {
		return src, err
	}
	src.pipelines, err = readAll[tekton.Pipeline](root, "pipelines/*.yaml")
	return src, err
}

// pointerTo is the pointer type of a Kubernetes object.
type pointerTo[S any] interface {
	*S
	metav1.Object
}

func readAll[S any, T pointerTo[S]](root fs.FS, pattern string) (map[string]source[T], error) {
	paths, err := fs.Glob(root, pattern)
	if err != nil {
		return nil, err
	}
	byName := map[string]source[T]{}
	for _, path := range paths {
		data, err := fs.ReadFile(root, path)
		if err != nil {
			return nil, err
		}
		object := T(new(S))
		// Strict, or a misspelt field would vanish from the catalog.
		if err := yaml.UnmarshalStrict(data, object); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if other, ok := byName[object.GetName()]; ok {
			return nil, fmt.Errorf("%s and %s are both named %s", other.path, path, object.GetName())
		}
		byName[object.GetName()] = source[T]{path, object}
	}
	return byName, nil
}

func readVersion(root fs.FS) (string, error) {
	data, err := fs.ReadFile(root, chartFile)
	if err != nil {
		return "", err
	}
	var chart struct {
		AppVersion string `json:"appVersion"`
	}
	if err := yaml.Unmarshal(data, &chart); err != nil {
		return "", fmt.Errorf("%s: %w", chartFile, err)
	}
	return chart.AppVersion, nil
}
