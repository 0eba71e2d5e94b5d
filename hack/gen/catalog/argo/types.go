package argo

import corev1 "k8s.io/api/core/v1"

// The part of Argo's API that the templates use. Argo's own module is too heavy to import for it.

// Argo's UI shows these.
const (
	titleAnnotation       = "workflows.argoproj.io/title"
	descriptionAnnotation = "workflows.argoproj.io/description"
)

type workflowTemplate struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       struct {
		Entrypoint      string                     `json:"entrypoint"`
		SecurityContext *corev1.PodSecurityContext `json:"securityContext"`
		Templates       []argoTemplate             `json:"templates"`
	} `json:"spec"`
}

type metadata struct {
	Name        string            `json:"name,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type argoTemplate struct {
	Name         string          `json:"name"`
	Metadata     metadata        `json:"metadata,omitzero"`
	Inputs       ports           `json:"inputs,omitzero"`
	Outputs      ports           `json:"outputs,omitzero"`
	DAG          *dag            `json:"dag,omitempty"`
	Suspend      *struct{}       `json:"suspend,omitempty"`
	Volumes      []corev1.Volume `json:"volumes,omitempty"`
	ContainerSet *containerSet   `json:"containerSet,omitempty"`
	PodSpecPatch string          `json:"podSpecPatch,omitempty"`
}

// ports are a template's inputs or outputs, or a task's arguments.
type ports struct {
	Parameters []parameter `json:"parameters,omitempty"`
	Artifacts  []artifact  `json:"artifacts,omitempty"`
}

type parameter struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	Default     *string    `json:"default,omitempty"`
	Value       *string    `json:"value,omitempty"`
	ValueFrom   *valueFrom `json:"valueFrom,omitempty"`
}

// DefaultText is for the README.
func (p parameter) DefaultText() string { return *p.Default }

// valueFrom always has a default, so that a step that failed early, or a task that was skipped, adds no second error.
type valueFrom struct {
	Path      string `json:"path,omitempty"`
	Parameter string `json:"parameter,omitempty"`
	Default   string `json:"default"`
}

type artifact struct {
	Name        string `json:"name"`
	Description string `json:"-"`
	Path        string `json:"path,omitempty"`
	From        string `json:"from,omitempty"`
	Optional    bool   `json:"optional"`
}

type containerSet struct {
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
	Containers   []container          `json:"containers"`
}

type container struct {
	corev1.Container
	Dependencies []string `json:"dependencies,omitempty"`
}

type dag struct {
	Tasks []dagTask `json:"tasks"`
}

type dagTask struct {
	Name      string `json:"name"`
	Template  string `json:"template"`
	Depends   string `json:"depends,omitempty"`
	When      string `json:"when,omitempty"`
	Arguments ports  `json:"arguments,omitzero"`
}
