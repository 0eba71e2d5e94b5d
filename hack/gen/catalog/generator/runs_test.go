package generator

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/install/catalog"
)

func TestNoPipelineLeavesHelmToTektonsDefaultTimeout(t *testing.T) {
	forEach(t, catalog.Dir+"/pipeline/*/*.yaml", func(t *testing.T, o object) {
		if o.GetName() == "helm-preview" {
			// It takes no Helm action, and renders what a stranger wrote.
			return
		}
		spec := o.(*tekton.Pipeline).Spec
		for _, task := range slices.Concat(spec.Tasks, spec.Finally) {
			if task.Timeout == nil || task.Timeout.Duration != 0 {
				t.Errorf("task %s has the timeout %v, want 0s", task.Name, task.Timeout)
			}
		}
	})
}

type examplePod struct{ NodeSelector map[string]string }

// exampleRun is a TaskRun, a PipelineRun, or a TriggerTemplate that makes them.
type exampleRun struct {
	Kind string
	Spec struct {
		Timeout           *metav1.Duration
		Timeouts          struct{ Pipeline *metav1.Duration }
		PodTemplate       examplePod
		TaskRunTemplate   struct{ PodTemplate examplePod }
		ResourceTemplates []exampleRun
	}
}

// A Task or Pipeline can set neither its run's timeout nor its node, so each run that people copy has to.
func TestExampleRunsSetTheirTimeoutAndNode(t *testing.T) {
	var files []string
	for _, pattern := range []string{
		"tasks/samples/*/*.yaml", "pipelines/samples/*/*.yaml",
		"pipelines/triggers/template.yaml", "pipelines/triggers/*/template.yaml",
		"docs/guides/tasks.md", "docs/guides/rollback.md",
	} {
		files = append(files, must(fs.Glob(checkout, pattern))...)
	}
	documentBreak := regexp.MustCompile("(?m)^(---|```.*|.*EOF'?)$")
	for _, file := range files {
		var runs []exampleRun
		for _, document := range documentBreak.Split(string(must(fs.ReadFile(checkout, file))), -1) {
			if !strings.Contains(document, "apiVersion: tekton.dev/v1\n") {
				continue
			}
			var run exampleRun
			if err := yaml.Unmarshal([]byte(document), &run); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			runs = append(append(runs, run), run.Spec.ResourceTemplates...)
		}
		runs = slices.DeleteFunc(runs, func(run exampleRun) bool { return !strings.HasSuffix(run.Kind, "Run") })
		if len(runs) == 0 {
			t.Errorf("%s has no run", file)
		}
		for _, run := range runs {
			checkExampleRun(t, file, run)
		}
	}
}

func checkExampleRun(t *testing.T, file string, run exampleRun) {
	t.Helper()
	timeout, pod := run.Spec.Timeout, run.Spec.PodTemplate
	if run.Kind == "PipelineRun" {
		timeout, pod = run.Spec.Timeouts.Pipeline, run.Spec.TaskRunTemplate.PodTemplate
	}
	// These take no Helm action, and outsiders start them.
	limited := strings.Contains(file, "preview") || strings.Contains(file, "helm-request") ||
		file == "pipelines/triggers/template.yaml"
	if timeout == nil || (timeout.Duration > 0) != limited {
		t.Errorf("%s: the %s has the timeout %v", file, run.Kind, timeout)
	}
	if pod.NodeSelector["kubernetes.io/os"] != "linux" {
		t.Errorf("%s: the %s does not ask for a Linux node", file, run.Kind)
	}
}
