package catalog

import (
	"fmt"
	"slices"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"github.com/tektoncd/pipeline/pkg/container"
)

// inlineTask returns the Task with its references to StepActions replaced by what they refer to. Tekton resolves
// references anew for each run, and can't verify the signature of what it finds.
func (s sources) inlineTask(task *tekton.Task) (*tekton.Task, error) {
	task = task.DeepCopy()
	for i := range task.Spec.Steps {
		if step := &task.Spec.Steps[i]; step.Ref != nil {
			if err := s.inlineStep(step); err != nil {
				return nil, fmt.Errorf("step %s: %w", step.Name, err)
			}
		}
	}
	return task, nil
}

func (s sources) inlineStep(step *tekton.Step) error {
	action, ok := s.actions[step.Ref.Name]
	if !ok {
		return fmt.Errorf("no StepAction under steps/ is named %q", step.Ref.Name)
	}
	spec := action.object.Spec.DeepCopy()
	replacements, err := bind(spec.Params, step.Params)
	if err != nil {
		return fmt.Errorf("StepAction %s: %w", step.Ref.Name, err)
	}
	from := spec.ToStep()
	container.ApplyStepReplacements(from, replacements, nil)

	step.Ref, step.Params = nil, nil
	step.Image, step.Command, step.Args, step.Env = from.Image, from.Command, from.Args, from.Env
	step.Script, step.WorkingDir, step.VolumeMounts = from.Script, from.WorkingDir, from.VolumeMounts
	step.SecurityContext, step.Results = from.SecurityContext, from.Results
	return nil
}

// bind returns the text that stands for each declared parameter.
func bind(declared tekton.ParamSpecs, given tekton.Params) (map[string]string, error) {
	values := map[string]*tekton.ParamValue{}
	for _, param := range given {
		if !slices.Contains(declared.GetNames(), param.Name) {
			return nil, fmt.Errorf("it has no parameter %s", param.Name)
		}
		values[param.Name] = &param.Value
	}
	replacements := map[string]string{}
	for _, param := range declared {
		value, ok := values[param.Name]
		if !ok {
			value = param.Default
		}
		switch {
		case value == nil:
			return nil, fmt.Errorf("its parameter %s has no default and is not given", param.Name)
		case param.Type != tekton.ParamTypeString || value.Type != tekton.ParamTypeString:
			return nil, fmt.Errorf("its parameter %s must have type string to be inlined", param.Name)
		}
		replacements["params."+param.Name] = value.StringVal
	}
	return replacements, nil
}

// inlinePipeline returns the Pipeline with its Tasks embedded, so that it works alone and through any resolver.
func (s sources) inlinePipeline(pipeline *tekton.Pipeline) (*tekton.Pipeline, error) {
	pipeline = pipeline.DeepCopy()
	for _, tasks := range [][]tekton.PipelineTask{pipeline.Spec.Tasks, pipeline.Spec.Finally} {
		for i := range tasks {
			if task := &tasks[i]; task.TaskRef != nil {
				if err := s.embedTask(task); err != nil {
					return nil, fmt.Errorf("task %s: %w", task.Name, err)
				}
			}
		}
	}
	return pipeline, nil
}

func (s sources) embedTask(use *tekton.PipelineTask) error {
	found, ok := s.tasks[use.TaskRef.Name]
	if !ok {
		return fmt.Errorf("no Task under tasks/ is named %q", use.TaskRef.Name)
	}
	task, err := s.inlineTask(found.object)
	if err != nil {
		return err
	}
	use.TaskRef, use.TaskSpec = nil, &tekton.EmbeddedTask{TaskSpec: task.Spec}
	return nil
}
