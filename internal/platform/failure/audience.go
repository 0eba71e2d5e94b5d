package failure

import (
	"cmp"
	"errors"
)

// Audience is whoever reads a message. Each knows the settings by other names.
type Audience int

// The audiences. An error's own text is for the first.
const (
	// HelmReleaseUser writes a HelmRelease and its source.
	HelmReleaseUser Audience = iota
	// TaskUser gives a Task parameters and workspaces, and has never seen those objects.
	TaskUser
)

// Field is the path of a field in a HelmRelease or its source.
type Field string

// The fields of a HelmRelease that a Task has something in place of.
const (
	KubeConfig      Field = "spec.kubeConfig"
	CreateNamespace Field = "spec.install.createNamespace"
	ReleaseName     Field = "spec.releaseName"
)

// The same for a source.
const (
	SourceURL           Field = "spec.url"
	SourceRef           Field = "spec.ref"
	SourceSemVer        Field = "spec.ref.semver"
	SourceTimeout       Field = "spec.timeout"
	SourceInsecure      Field = "spec.insecure"
	SourceSecretRef     Field = "spec.secretRef"
	SourceCertSecretRef Field = "spec.certSecretRef"
)

// fieldNames has what messages call each field. A HelmRelease's user is told its path, unless there is more to say.
var fieldNames = map[Field]struct{ helmRelease, task string }{
	KubeConfig:      {task: "the workspace kubeconfig"},
	CreateNamespace: {task: "the parameter create-namespace"},
	ReleaseName:     {task: "the parameter release"},

	SourceURL:           {task: "the parameter repo"},
	SourceRef:           {task: "the parameter version"},
	SourceSemVer:        {task: "the parameter version"},
	SourceTimeout:       {task: "the parameter timeout"},
	SourceInsecure:      {task: "the parameter plain-http"},
	SourceSecretRef:     {helmRelease: "the Secret of spec.secretRef", task: "the workspace credentials"},
	SourceCertSecretRef: {helmRelease: "the Secret that certSecretRef names", task: "the workspace ca"},
}

// Name returns what the audience calls a field.
func (a Audience) Name(field Field) string {
	if a == TaskUser {
		return cmp.Or(fieldNames[field].task, string(field))
	}
	return cmp.Or(fieldNames[field].helmRelease, string(field))
}

// Advise returns a hint in the audience's words.
func (a Audience) Advise(hint Hint) string {
	if a == TaskUser {
		return hint.TaskText
	}
	return hint.Text
}

// Word returns err's whole message in the audience's words. Call it where the error leaves for a log or a status.
func (a Audience) Word(err error) string {
	switch err := err.(type) { //nolint:errorlint // A wrapper of another type has words of its own.
	case *message:
		return err.word(a)
	case *Error:
		if a != HelmReleaseUser && err.cause != nil {
			return a.Word(err.cause)
		}
	}
	return err.Error()
}

// Describe is Of, with the message in the audience's words.
func (a Audience) Describe(err error, fallback Reason) *Error {
	described := Of(err, fallback)
	described.Message = a.Word(err)
	return described
}

// argument words one argument of Errorf.
func (a Audience) argument(arg any) any {
	switch arg := arg.(type) {
	case Field:
		return a.Name(arg)
	case Hint:
		return a.Advise(arg)
	case error:
		return errors.New(a.Word(arg))
	}
	return arg
}
