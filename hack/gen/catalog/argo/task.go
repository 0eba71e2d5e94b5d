package argo

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
)

const (
	// mainContainer is the only one that Argo takes outputs from.
	mainContainer = "main"
	resultsDir    = "/argo/results"

	// hardened lets Argo's own containers pass the restricted Pod Security level, whatever Argo's settings are.
	hardened = "{allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }"
	// linuxNode is a patch, since a template's own nodeSelector would replace the Workflow's and not add to it.
	// The chart removes this line for runner.allowAnyOS.
	linuxNode = "nodeSelector: {kubernetes.io/os: linux}"
)

// pod is the template of one Task, in the making.
type pod struct {
	argoTemplate
	scope scope
	// mounts holds each workspace's, by its name.
	mounts map[string]corev1.VolumeMount
	// patchedVolumes and patchedContainers are YAML for what only a patch can make depend on a parameter.
	patchedVolumes, patchedContainers []string
}

// task returns a template that runs the steps one after another, in one pod.
func (c converter) task(name, task string, spec *tekton.TaskSpec) (argoTemplate, error) {
	if reflect.DeepEqual(spec, c.approval) {
		return suspension(name, spec)
	}
	if err := only(
		spec,
		"displayName",
		"description",
		"params",
		"results",
		"steps",
		"stepTemplate",
		"volumes",
		"workspaces",
	); err != nil {
		return argoTemplate{}, err
	}
	if len(spec.Steps) == 0 {
		return argoTemplate{}, errors.New("it has no steps")
	}
	spec = spec.DeepCopy()
	p := &pod{
		argoTemplate: argoTemplate{Name: name, ContainerSet: &containerSet{}},
		scope:        newScope(),
		mounts:       map[string]corev1.VolumeMount{},
	}
	var defaults engine.Placement
	p.Metadata = metadata{Labels: defaults.PodLabels(), Annotations: defaults.PodAnnotations()}
	p.scope["context.task.name"] = term{constant: task}
	// Argo gives a service account's credentials to nobody.
	p.scope["credentials.path"] = term{}
	var err error
	if p.Inputs.Parameters, err = p.scope.declare(spec.Params); err != nil {
		return argoTemplate{}, err
	}
	for _, add := range []func(*tekton.TaskSpec) error{p.addVolumes, p.addWorkspaces, p.addResults, p.addSteps} {
		if err := add(spec); err != nil {
			return argoTemplate{}, err
		}
	}
	p.PodSpecPatch = p.patch()
	return p.argoTemplate, p.Inputs.distinct()
}

// suspension has no duration, since Argo takes the end of one for an approval. Its inputs are there to be read.
func suspension(name string, spec *tekton.TaskSpec) (argoTemplate, error) {
	if len(spec.Results)+len(spec.Workspaces) > 0 {
		return argoTemplate{}, errors.New("a suspension has no results and no workspaces")
	}
	params, err := newScope().declare(spec.Params)
	return argoTemplate{Name: name, Inputs: ports{Parameters: params}, Suspend: &struct{}{}}, err
}

func (p *pod) addVolumes(spec *tekton.TaskSpec) error {
	for _, volume := range spec.Volumes {
		if reference.MatchString(volume.String()) {
			return fmt.Errorf("volume %s has a variable in it", volume.Name)
		}
	}
	p.Volumes = spec.Volumes
	return nil
}

// share mounts a volume in every step. Argo leaves a volume out of the pod unless the whole set mounts it.
func (p *pod) share(mount corev1.VolumeMount) error {
	set := p.ContainerSet
	switch i := slices.IndexFunc(set.VolumeMounts, func(m corev1.VolumeMount) bool {
		return m.MountPath == mount.MountPath
	}); {
	case i < 0:
		set.VolumeMounts = append(set.VolumeMounts, mount)
	case !reflect.DeepEqual(set.VolumeMounts[i], mount):
		return fmt.Errorf("the steps differ in what they mount at %s", mount.MountPath)
	}
	return nil
}

// scratch shares an empty folder.
func (p *pod) scratch(name, dir string) error {
	if !slices.ContainsFunc(p.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
		p.Volumes = append(
			p.Volumes,
			corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		)
	}
	return p.share(corev1.VolumeMount{Name: name, MountPath: dir})
}

func stepResultPath(step, result string) string { return path.Join(resultsDir, step+"."+result) }

func (p *pod) addResults(spec *tekton.TaskSpec) error {
	files := scope{}
	for _, step := range spec.Steps {
		for _, result := range step.Results {
			files["steps."+step.Name+".results."+result.Name] = term{constant: stepResultPath(step.Name, result.Name)}
		}
	}
	for _, result := range spec.Results {
		file := path.Join(resultsDir, result.Name)
		if result.Value == nil {
			p.scope["results."+result.Name+".path"] = term{constant: file}
		} else if from, err := files.translate(result.Value.StringVal); err != nil || len(from) != 1 ||
			!reference.MatchString(result.Value.StringVal) {
			return fmt.Errorf("the value of result %s is not one whole result of a step", result.Name)
		} else {
			file = from.String()
		}
		p.Outputs.Parameters = append(p.Outputs.Parameters, parameter{
			Name:        result.Name,
			Description: describe(result.Description, result.Type),
			ValueFrom:   &valueFrom{Path: file},
		})
	}
	if len(files)+len(spec.Results) == 0 {
		return nil
	}
	return p.scratch("argo-results", resultsDir)
}

func describe(result string, kind tekton.ResultsType) string {
	if kind == tekton.ResultsTypeObject || kind == tekton.ResultsTypeArray {
		return result + " It is JSON text."
	}
	return result
}

func (p *pod) addSteps(spec *tekton.TaskSpec) error {
	steps, err := tekton.MergeStepsWithStepTemplate(spec.StepTemplate, slices.Clone(spec.Steps))
	if err != nil {
		return err
	}
	var after []string
	for i, step := range steps {
		name := step.Name
		if i == len(steps)-1 {
			name, p.Metadata.Annotations[names.MainStepAnnotation] = mainContainer, step.Name
		} else if slices.Contains([]string{mainContainer, "init", "wait"}, name) {
			return fmt.Errorf("step %s has a name that Argo keeps for itself", name)
		}
		next, err := p.container(name, step)
		if err != nil {
			return fmt.Errorf("step %s: %w", step.Name, err)
		}
		if slices.Contains(spec.Params.GetNames(), names.HelmReleaseParam) {
			next.Env = append(
				next.Env,
				fromLabel("HELMRUN_RUN", "workflows.argoproj.io/workflow"),
				fromLabel("HELMRUN_SHARD", names.ShardLabel),
			)
		}
		next.VolumeMounts = p.workspacesOf(spec.Steps[i], spec)
		p.ContainerSet.Containers = append(p.ContainerSet.Containers, container{next, after})
		after = []string{name}
	}
	return nil
}

// fromLabel is how a step learns of its run, since a Workflow can't set variables in its templates' containers.
func fromLabel(name, label string) corev1.EnvVar {
	return corev1.EnvVar{
		Name: name,
		ValueFrom: &corev1.EnvVarSource{
			FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + label + "']"},
		},
	}
}

func (p *pod) container(name string, step tekton.Step) (corev1.Container, error) {
	err := only(step, "name", "displayName", "image", "imagePullPolicy", "command", "args", "env", "envFrom",
		"computeResources", "volumeMounts", "securityContext", "results", "workspaces")
	if err != nil {
		return corev1.Container{}, err
	}
	if slices.ContainsFunc(step.Workspaces, func(use tekton.WorkspaceUsage) bool { return use.MountPath != "" }) {
		return corev1.Container{}, errors.New("it mounts a workspace at a path of its own")
	}
	s := maps.Clone(p.scope)
	for _, result := range step.Results {
		s["step.results."+result.Name+".path"] = term{constant: stepResultPath(step.Name, result.Name)}
	}
	var errs []error
	translate := func(field string) text {
		translated, err := s.translate(field)
		errs = append(errs, err)
		return translated
	}

	c := corev1.Container{
		Name: name, Image: translate(step.Image).String(), ImagePullPolicy: step.ImagePullPolicy,
		EnvFrom: step.EnvFrom, Resources: step.ComputeResources, SecurityContext: step.SecurityContext,
	}
	for _, word := range step.Command {
		c.Command = append(c.Command, translate(word).escaped().String())
	}
	for _, env := range step.Env {
		env.Value = translate(env.Value).escaped().String()
		c.Env = append(c.Env, env)
	}
	for _, mount := range step.VolumeMounts {
		mount.Name = translate(mount.Name).String()
		mount.MountPath = translate(mount.MountPath).String()
		mount.SubPath = translate(mount.SubPath).String()
		errs = append(errs, p.share(mount))
	}
	var args []text
	for _, arg := range step.Args {
		args = append(args, translate(arg).escaped())
	}
	if slices.ContainsFunc(args, text.isArray) {
		p.patchedContainers = append(p.patchedContainers, fmt.Sprintf("- name: %s\n  args: %s", name, argList(args)))
	} else {
		for _, arg := range args {
			c.Args = append(c.Args, arg.String())
		}
	}
	if left := reference.FindString(c.String()); left != "" {
		errs = append(errs, fmt.Errorf("the variable %s is in a field where it can't be converted", left))
	}
	return c, errors.Join(errs...)
}

// argList gives as JSON a list whose length depends on the parameters.
func argList(args []text) term {
	items := make([]string, len(args))
	for i, arg := range args {
		if items[i] = arg.code(); arg.isArray() {
			items[i] = fmt.Sprintf(`filter(split(%s, '\n'), # != '')`, items[i])
		}
	}
	return computed("toJson(flatten([\n    %s\n  ]))", strings.Join(items, ",\n    "))
}

func (p *pod) patch() string {
	const executor = "- name: %s\n  securityContext: " + hardened
	lines := slices.Concat(
		[]string{"initContainers:", fmt.Sprintf(executor, "init"), "containers:", fmt.Sprintf(executor, "wait")},
		p.patchedContainers,
	)
	if len(p.patchedVolumes) > 0 {
		lines = slices.Concat(lines, []string{"volumes:"}, p.patchedVolumes)
	}
	return linuxNode + "\n" + strings.Join(lines, "\n") + "\n"
}

// distinct refuses a parameter that has the name of one that stands for a workspace.
func (p ports) distinct() error {
	seen := map[string]bool{}
	for _, param := range p.Parameters {
		if seen[param.Name] {
			return fmt.Errorf("two parameters would be named %s", param.Name)
		}
		seen[param.Name] = true
	}
	return nil
}
