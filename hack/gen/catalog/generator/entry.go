package generator

import (
	"encoding/json"
	"fmt"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"go.yaml.in/yaml/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// entry is one self-contained object of the catalog. Its exported fields are what the README shows.
type entry struct {
	object metav1.Object

	Kind, Name, Source, Description string
	Params                          tekton.ParamSpecs
	Workspaces                      []workspace
	Results                         []result
}

type workspace struct {
	Name, Description string
	Optional          bool
}

type result struct {
	Name, Description string
	Type              tekton.ResultsType
}

func (s sources) entries() ([]entry, error) {
	var entries []entry
	for name, src := range s.actions {
		spec := src.object.Spec
		next := entry{src.object, "StepAction", name, src.path, spec.Description, spec.Params, nil, nil}
		for _, r := range spec.Results {
			next.Results = append(next.Results, result{r.Name, r.Description, r.Type})
		}
		entries = append(entries, next)
	}
	for name, src := range s.tasks {
		task, err := s.inlineTask(src.object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", src.path, err)
		}
		next := entry{task, "Task", name, src.path, task.Spec.Description, task.Spec.Params, nil, nil}
		for _, w := range task.Spec.Workspaces {
			next.Workspaces = append(next.Workspaces, workspace{w.Name, w.Description, w.Optional})
		}
		for _, r := range task.Spec.Results {
			next.Results = append(next.Results, result{r.Name, r.Description, r.Type})
		}
		entries = append(entries, next)
	}
	for name, src := range s.pipelines {
		pipeline, err := s.inlinePipeline(src.object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", src.path, err)
		}
		next := entry{pipeline, "Pipeline", name, src.path, pipeline.Spec.Description, pipeline.Spec.Params, nil, nil}
		for _, w := range pipeline.Spec.Workspaces {
			next.Workspaces = append(next.Workspaces, workspace{w.Name, w.Description, w.Optional})
		}
		for _, r := range pipeline.Spec.Results {
			next.Results = append(next.Results, result{r.Name, r.Description, r.Type})
		}
		entries = append(entries, next)
	}
	return entries, nil
}

func header(source string) []byte {
	return fmt.Appendf(nil, "# Generated from %s by `make generate`. Do not edit.\n", source)
}

// encode writes the object as YAML in the order of its Go fields, which reads better than the alphabet's.
func encode(e entry) ([]byte, error) {
	data, err := json.Marshal(e.object)
	if err != nil {
		return nil, err
	}
	var fields yaml.MapSlice
	if err := yaml.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	if data, err = yaml.Marshal(withoutUnset(fields)); err != nil {
		return nil, err
	}
	return append(header(e.Source), data...), nil
}

// withoutUnset drops what Tekton's types encode although it was never set.
func withoutUnset(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = withoutUnset(value[i])
		}
	case yaml.MapSlice:
		kept := yaml.MapSlice{}
		for _, field := range value {
			inner, isMap := field.Value.(yaml.MapSlice)
			// Other empty objects have a meaning, such as emptyDir.
			unset := isMap && len(inner) == 0 && (field.Key == "computeResources" || field.Key == "metadata")
			if field.Value != nil && !unset {
				kept = append(kept, yaml.MapItem{Key: field.Key, Value: withoutUnset(field.Value)})
			}
		}
		return kept
	}
	return value
}
