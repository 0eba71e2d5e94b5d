package tekton

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tektoncd/pipeline/pkg/apis/pipeline"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// workVolume is the folder through which separate steps talk. The compact step keeps that in its own memory.
const workVolume = "work"

// compactFlags are those of the separate steps' arguments that a controller's run sets.
var compactFlags = []string{"--helmrelease", "--source-revision", "--allow-remote-schemas", "--run", "--revision"}

// StepsDigest sums up what a Pipeline's steps are told to do. It leaves out what the chart sets, such as their image.
func StepsDigest(spec *tektonv1.PipelineSpec) string {
	var parts []any
	for _, task := range slices.Concat(spec.Tasks, spec.Finally) {
		parts = append(parts, task.Name, task.Params)
		if task.TaskSpec == nil {
			continue
		}
		parts = append(parts, task.TaskSpec.Params, task.TaskSpec.Results)
		for _, step := range task.TaskSpec.Steps {
			parts = append(parts, step.Name, step.Command, step.Args)
		}
	}
	// These were all decoded from JSON or YAML, so they encode.
	encoded, _ := json.Marshal(parts)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded))
}

// Compact returns a built-in Pipeline's spec with one step that does the work of all. It is made from the Pipeline in
// the cluster, and so has the image, variables, mounts and security context that were given to that one's steps.
//
// It returns nil if anything would be lost: if someone has added or changed a step, or set one apart from the others.
func Compact(separate *tektonv1.Pipeline) *tektonv1.PipelineSpec {
	spec := separate.Spec.DeepCopy()
	asShipped := separate.Annotations[names.StepsDigestAnnotation] == StepsDigest(spec)
	if !names.IsBuiltInPipeline(separate.Name) || !asShipped || len(spec.Tasks) != 1 || spec.Tasks[0].TaskSpec == nil {
		return nil
	}
	task := &spec.Tasks[0].TaskSpec.TaskSpec
	step, alike := commonPart(task.Steps)
	// A sidecar may read the work folder.
	if !alike || len(task.Sidecars) > 0 {
		return nil
	}
	step.Name = names.CompactStep
	step.Command = []string{path.Join(path.Dir(task.Steps[0].Command[0]), names.CompactStep)}
	step.Args = []string{"--pipeline=" + separate.Name}
	for _, arg := range task.Steps[0].Args {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(compactFlags, flag) {
			step.Args = append(step.Args, arg)
		}
	}
	// The step writes the Task's results itself. Results of its own would be stored beside those in every status.
	for i, result := range task.Results {
		step.Args = append(step.Args, fmt.Sprintf("--result=%s=$(results.%[1]s.path)", result.Name))
		task.Results[i].Value = nil
	}
	merged, err := tektonv1.MergeStepsWithStepTemplate(task.StepTemplate, []tektonv1.Step{step})
	if err != nil {
		return nil
	}
	step = merged[0]
	step.ComputeResources.Requests = podRequests(step.ComputeResources, len(task.Steps))
	step.VolumeMounts = slices.DeleteFunc(step.VolumeMounts, func(m corev1.VolumeMount) bool {
		return m.Name == workVolume
	})
	task.Volumes = slices.DeleteFunc(task.Volumes, func(v corev1.Volume) bool { return v.Name == workVolume })
	task.Steps, task.StepTemplate = []tektonv1.Step{step}, nil
	undescribe(spec)
	return spec
}

// commonPart returns the container that the steps run in, and whether that is all that any of them asks for.
func commonPart(steps []tektonv1.Step) (common tektonv1.Step, alike bool) {
	first := steps[0]
	common = tektonv1.Step{
		Image: first.Image, ImagePullPolicy: first.ImagePullPolicy, Env: first.Env, EnvFrom: first.EnvFrom,
		ComputeResources: first.ComputeResources, VolumeMounts: first.VolumeMounts,
		SecurityContext: first.SecurityContext,
	}
	return common, !slices.ContainsFunc(steps, func(step tektonv1.Step) bool {
		step.Name, step.Command, step.Args, step.Results = "", nil, nil, nil
		return !equality.Semantic.DeepEqual(step, common)
	})
}

// podRequests returns what a pod of so many steps requests, as far as one container's limits allow.
// The catalog divides a run's needs among its steps.
func podRequests(each corev1.ResourceRequirements, steps int) corev1.ResourceList {
	sum := each.Requests.DeepCopy()
	for name, request := range sum {
		request.Mul(int64(steps))
		if limit, limited := each.Limits[name]; limited && request.Cmp(limit) > 0 {
			request = limit
		}
		sum[name] = request
	}
	return sum
}

// undescribe drops the prose, which Tekton and the API server would decode at each of a run's updates.
func undescribe(spec *tektonv1.PipelineSpec) {
	spec.Description = ""
	for i := range spec.Params {
		spec.Params[i].Description = ""
	}
	for i := range spec.Results {
		spec.Results[i].Description = ""
	}
}

// embedding returns a copy of run that carries spec, in place of its reference to the Pipeline named.
// It has the labels and annotations that Tekton would have taken from that Pipeline.
func embedding(run *tektonv1.PipelineRun, named *tektonv1.Pipeline, spec *tektonv1.PipelineSpec) *tektonv1.PipelineRun {
	run = run.DeepCopy()
	run.Spec.PipelineRef, run.Spec.PipelineSpec = nil, spec
	run.Labels = labels.Merge(named.Labels, run.Labels)
	run.Annotations = labels.Merge(named.Annotations, run.Annotations)
	delete(run.Annotations, corev1.LastAppliedConfigAnnotation)
	// Tekton replaces this label with the run's name, unless the run has a generateName. The run's name still holds.
	run.Labels[pipeline.PipelineLabelKey], run.GenerateName = named.Name, named.Name
	return run
}
