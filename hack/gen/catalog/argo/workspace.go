package argo

import (
	"fmt"
	"path"
	"slices"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	artifactsVolume = "argo-artifacts"
	artifactsDir    = "/argo/artifacts"
	// sourceWorkspace is the name that Tekton's catalog has always given to a checkout.
	sourceWorkspace = "source"
)

// workspace is what stands for one of Tekton's: the name of a Secret, or else a folder, which is an input artifact
// or one of the Workflow's volumes.
type workspace struct {
	name, description string
	secret            bool
}

func workspaceOf(declared tekton.WorkspaceDeclaration) workspace {
	return workspace{
		declared.Name,
		declared.Description,
		declared.Optional && declared.ReadOnly && declared.Name != sourceWorkspace,
	}
}

func (w workspace) parameter() parameter {
	if w.secret {
		return parameter{
			Name:    w.name + "-secret",
			Default: new(""),
			Description: "The name of a Secret, whose keys are the files of " +
				"the workspace " + w.name + ". " + w.description,
		}
	}
	return parameter{
		Name:        w.name + "-volume",
		Default:     new(""),
		Description: "The name of one of the Workflow's volumes, to use in place of the artifact " + w.name + ".",
	}
}

// addTo declares the workspace's inputs. An artifact is loaded to the path at, if there is one.
func (w workspace) addTo(inputs *ports, at string) {
	inputs.Parameters = append(inputs.Parameters, w.parameter())
	if !w.secret {
		inputs.Artifacts = append(
			inputs.Artifacts,
			artifact{Name: w.name, Description: w.description, Path: at, Optional: true},
		)
	}
}

func (p *pod) addWorkspaces(spec *tekton.TaskSpec) error {
	for _, declared := range spec.Workspaces {
		w := workspaceOf(declared)
		w.addTo(&p.Inputs, path.Join(artifactsDir, w.name))
		given := input(w.parameter().Name).code()
		mount := corev1.VolumeMount{MountPath: declared.GetMountPath(), ReadOnly: declared.ReadOnly}
		dir, bound := term{constant: mount.MountPath}, term{constant: "true"}
		if w.secret {
			// Not an optional Secret, or a misspelt name would pass for none.
			mount.Name = "workspace-" + w.name
			sources := computed("toJson(%[1]s == '' ? [] : [{secret: {name: %[1]s} }])", given)
			p.patchedVolumes = append(
				p.patchedVolumes,
				fmt.Sprintf("- name: %s\n  projected:\n    sources: %s", mount.Name, sources),
			)
			dir, bound = computed("(%s == '' ? '' : %s)", given, dir.code()), computed("string(%s != '')", given)
		} else {
			// Argo doesn't tell whether an artifact was given. As a subPath, the folder is there either way.
			mount.Name = computed("%[1]s == '' ? '%[2]s' : %[1]s", given, artifactsVolume).String()
			mount.SubPath = computed("%s == '' ? '%s' : ''", given, w.name).String()
			if err := p.scratch(artifactsVolume, artifactsDir); err != nil {
				return err
			}
			if err := p.share(
				corev1.VolumeMount{Name: mount.Name, MountPath: path.Join("/argo/volumes", w.name), ReadOnly: true},
			); err != nil {
				return err
			}
		}
		p.mounts[w.name] = mount
		p.scope["workspaces."+w.name+".path"] = dir
		p.scope["workspaces."+w.name+".bound"] = bound
	}
	return nil
}

// workspacesOf follows Tekton's rule: a workspace that some steps ask for is kept from the others.
func (p *pod) workspacesOf(step tekton.Step, spec *tekton.TaskSpec) []corev1.VolumeMount {
	var mounts []corev1.VolumeMount
	for _, declared := range spec.Workspaces {
		asks := func(s tekton.Step) bool {
			return slices.ContainsFunc(s.Workspaces, func(use tekton.WorkspaceUsage) bool {
				return use.Name == declared.Name
			})
		}
		if asks(step) || !slices.ContainsFunc(spec.Steps, asks) {
			mounts = append(mounts, p.mounts[declared.Name])
		}
	}
	return mounts
}
