package generator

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
	from := spec.ToStep()
	bound, err := bind(spec.Params, step.Params, from)
	if err != nil {
		return fmt.Errorf("StepAction %s: %w", step.Ref.Name, err)
	}
	container.ApplyStepReplacements(from, bound.texts, bound.lists)

	step.Ref, step.Params = nil, nil
	step.Image, step.Command, step.Args, step.Env = from.Image, from.Command, from.Args, from.Env
	step.Script, step.WorkingDir, step.VolumeMounts = from.Script, from.WorkingDir, from.VolumeMounts
	step.SecurityContext, step.Results = from.SecurityContext, from.Results
	return nil
}

// inlinePipeline returns the Pipeline with its Tasks embedded, so that it works alone and through any resolver.
func (s sources) inlinePipeline(pipeline *tekton.Pipeline) (*tekton.Pipeline, error) {
	pipeline = pipeline.DeepCopy()
	for _, tasks := range [][]tekton.PipelineTask{pipeline.Spec.Tasks, pipeline.Spec.Finally} {
		for i := range tasks {
			if task := &tasks[i]; task.TaskRef != nil {
				if err := s.embedTask(task, pipeline.Spec.Params); err != nil {
					return nil, fmt.Errorf("task %s: %w", task.Name, err)
				}
			}
		}
	}
	return pipeline, nil
}

func (s sources) embedTask(use *tekton.PipelineTask, outer tekton.ParamSpecs) error {
	found, ok := s.tasks[use.TaskRef.Name]
	if !ok {
		return fmt.Errorf("no Task under tasks/ is named %q", use.TaskRef.Name)
	}
	task, err := s.inlineTask(found.object)
	if err != nil {
		return err
	}
	// An embedded Task, unlike one that is referred to, would inherit the Pipeline's parameter of the same name.
	given := use.Params.ExtractNames()
	for _, param := range task.Spec.Params {
		if param.Default != nil && !given.Has(param.Name) && slices.Contains(outer.GetNames(), param.Name) {
			use.Params = append(use.Params, tekton.Param{Name: param.Name, Value: *param.Default})
		}
	}
	use.TaskRef, use.TaskSpec = nil, &tekton.EmbeddedTask{TaskSpec: task.Spec}
	return nil
}

// lean returns a Pipeline without the descriptions in its embedded Tasks. A run stores such a Task three times,
// and each of its updates has Tekton and the API server decode and check them.
func lean(pipeline *tekton.Pipeline) *tekton.Pipeline {
	pipeline = pipeline.DeepCopy()
	for _, use := range slices.Concat(pipeline.Spec.Tasks, pipeline.Spec.Finally) {
		if use.TaskSpec != nil {
			undescribe(&use.TaskSpec.TaskSpec)
		}
	}
	return pipeline
}

func undescribe(task *tekton.TaskSpec) {
	task.Description = ""
	for i := range task.Params {
		task.Params[i].Description = ""
	}
	for i := range task.Results {
		task.Results[i].Description = ""
	}
	for _, step := range task.Steps {
		for i := range step.Results {
			step.Results[i].Description = ""
		}
	}
}
