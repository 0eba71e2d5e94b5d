package releasetest

import (
	"fmt"
	"testing"
)

// Runaway is a template that would never finish, or would fill the memory or a message.
type Runaway struct {
	// Name is that of the release in which the template runs.
	Name     string
	Template string
	// Says is in the error.
	Says string
}

// Runaways has one template for each way to run away.
var Runaways = []Runaway{
	{"cycle", `{{ $_ := set .Values "ctx" .Values }}{{ .Values | quote }}`, "of memory"},
	// On a slow machine, this runs out of time before it runs out of memory.
	{"tpl", `{{ $_ := set .Values "v" "{{ tpl .Values.v . }}" }}{{ tpl .Values.v . }}`, "passed the limit of"},
	{"loops", `{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}`, "of CPU time"},
	{"include", `{{ include "again" . }}`, "nested reference name: again"},
	{"output", `{{ range until 20 }}# {{ repeat 1000000 "x" }}{{ end }}`, "16Mi of output"},
}

// RunawayFiles returns a chart's files that run away in each release that is named after one of Runaways.
func RunawayFiles() map[string]string {
	files := map[string]string{"templates/_again.tpl": `{{ define "again" }}{{ include "again" . }}{{ end }}`}
	for _, runaway := range Runaways {
		file := "templates/runaway-" + runaway.Name + ".yaml"
		files[file] = fmt.Sprintf(`{{ if eq .Release.Name %q }}%s{{ end }}`, runaway.Name, runaway.Template)
	}
	return files
}

// LowerRenderLimits makes this process's runaways end sooner. The test can't be parallel.
func LowerRenderLimits(t *testing.T) {
	t.Helper()
	t.Setenv("HELMRUN_MAX_RENDER_TIME", "3s")
	t.Setenv("HELMRUN_MAX_RENDER_MEMORY", "256Mi")
}

// MaxRunawayMessage is the longest that a message about a Runaway may be.
const MaxRunawayMessage = 600

// OutliveRunaways shows that each Runaway fails by name while another release installs, and deploys once it is fixed.
func (r *Rig) OutliveRunaways() {
	r.T.Helper()
	r.Repo.Add(r.App("2.0.0", RunawayFiles()))
	for _, runaway := range Runaways {
		r.Create(runaway.Name)
	}
	r.Create("bystander")
	r.AwaitRevision("bystander", 1)
	for _, runaway := range Runaways {
		hr := r.Await(runaway.Name, "Ready=False/InstallFailed", "$NS/"+runaway.Name, runaway.Says)
		for _, condition := range hr.Status.Conditions {
			if len(condition.Message) > MaxRunawayMessage {
				r.T.Errorf("the condition %s of %s is too long: %s", condition.Type, runaway.Name, condition.Message)
			}
		}
	}
	r.Repo.Add(r.App("2.0.1"))
	for _, runaway := range Runaways {
		r.Edit(runaway.Name, "chart: {spec: {version: 2.0.1}}")
	}
	for _, runaway := range Runaways {
		r.AwaitRevision(runaway.Name, 1)
	}
}
