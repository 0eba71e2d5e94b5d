package tekton

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run"
)

// shipped returns a Pipeline of the catalog, as Tekton's webhook stores it.
func shipped(t *testing.T, name string) *tektonv1.Pipeline {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../../../catalog/pipeline", name, name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	pipeline := &tektonv1.Pipeline{}
	if err := yaml.UnmarshalStrict(text, pipeline); err != nil {
		t.Fatal(err)
	}
	pipeline.SetDefaults(t.Context())
	return pipeline
}

func taskOf(spec *tektonv1.PipelineSpec) *tektonv1.TaskSpec { return &spec.Tasks[0].TaskSpec.TaskSpec }

func TestACompactRunHasTheStepsAndTheLimitsOfItsPipeline(t *testing.T) {
	for name, requests := range map[string]string{
		names.ReleasePipeline: "30m 96Mi", names.RollbackPipeline: "15m 72Mi", names.UninstallPipeline: "10m 64Mi",
	} {
		t.Run(name, func(t *testing.T) {
			separate := shipped(t, name)
			spec := Compact(separate)
			if spec == nil {
				t.Fatal("it has no compact form")
			}
			if err := spec.Validate(t.Context()); err != nil {
				t.Error(err)
			}
			before, after := taskOf(&separate.Spec), taskOf(spec)
			step := after.Steps[0]
			got := fmt.Sprint(len(after.Steps), step.Command, len(after.Volumes), len(step.VolumeMounts))
			if got != "1 [/usr/local/bin/compact] 1 1" {
				t.Errorf("its steps, command, volumes and mounts are %s", got)
			}
			asked := step.ComputeResources.Requests
			if got := fmt.Sprint(asked.Cpu(), asked.Memory()); got != requests {
				t.Errorf("it requests %s, want %s", got, requests)
			}
			if diff := cmp.Diff(
				[]any{before.Steps[0].Image, before.Steps[0].SecurityContext, before.StepTemplate.EnvFrom},
				[]any{step.Image, step.SecurityContext, step.EnvFrom},
			); diff != "" {
				t.Errorf("(-separate +compact):\n%s", diff)
			}

			for i, arg := range step.Args {
				step.Args[i] = strings.ReplaceAll(arg, "$(params.allow-remote-schemas)", "false")
			}
			var binary run.Compact
			fs := pflag.NewFlagSet("", pflag.ContinueOnError)
			binary.AddFlags(fs)
			if err := fs.Parse(step.Args); err != nil || binary.Fetch.HelmRelease != "$(params.helmrelease)" {
				t.Fatalf("the binary does not take %q: %v", step.Args, err)
			}
			steps, err := binary.Steps()
			if err != nil || len(steps) != len(before.Steps) || len(binary.Report.Results) != len(before.Results) {
				t.Fatalf("the binary has %d steps and the results %q: %v", len(steps), binary.Report.Results, err)
			}
			for i, step := range steps {
				if step.Name != before.Steps[i].Name {
					t.Errorf("the binary runs %s where the Task has %s", step.Name, before.Steps[i].Name)
				}
			}
		})
	}
}

func TestAChangedPipelineIsNeverReplaced(t *testing.T) {
	type pipeline = tektonv1.Pipeline
	step := func(p *pipeline) *tektonv1.Step { return &taskOf(&p.Spec).Steps[1] }
	scan := tektonv1.PipelineTask{Name: "scan", TaskRef: &tektonv1.TaskRef{Name: "scan"}}
	for name, change := range map[string]func(*pipeline){
		"a team's copy":   func(p *pipeline) { p.Name = "audited-release" },
		"an old catalog":  func(p *pipeline) { delete(p.Annotations, names.StepsDigestAnnotation) },
		"absent":          func(p *pipeline) { *p = pipeline{} },
		"another task":    func(p *pipeline) { p.Spec.Tasks = append(p.Spec.Tasks, scan) },
		"a finally task":  func(p *pipeline) { p.Spec.Finally = append(p.Spec.Finally, scan) },
		"another step":    func(p *pipeline) { taskOf(&p.Spec).Steps = append(taskOf(&p.Spec).Steps, *step(p)) },
		"a sidecar":       func(p *pipeline) { taskOf(&p.Spec).Sidecars = []tektonv1.Sidecar{{Name: "proxy"}} },
		"a parameter":     func(p *pipeline) { p.Spec.Tasks[0].Params[1].Value.StringVal = "1.0.0" },
		"a step's flag":   func(p *pipeline) { step(p).Args = append(step(p).Args, "--max-values-size=1KiB") },
		"a step's image":  func(p *pipeline) { step(p).Image = "other" },
		"a step's env":    func(p *pipeline) { step(p).Env = []corev1.EnvVar{{Name: "TOKEN"}} },
		"a step's mounts": func(p *pipeline) { step(p).VolumeMounts = nil },
		"a step's user":   func(p *pipeline) { step(p).SecurityContext.RunAsUser = new(int64(7)) },
		"a step's onError": func(p *pipeline) {
			step(p).OnError = tektonv1.Continue
		},
	} {
		changed := shipped(t, names.ReleasePipeline)
		if change(changed); Compact(changed) != nil {
			t.Errorf("%s: the Pipeline is replaced", name)
		}
	}
}

func TestACompactStepRequestsNoMoreThanItsLimit(t *testing.T) {
	separate := shipped(t, names.ReleasePipeline)
	for i := range taskOf(&separate.Spec).Steps {
		taskOf(&separate.Spec).Steps[i].ComputeResources = corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("100Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("256Mi")},
		}
	}
	got := taskOf(Compact(separate)).Steps[0].ComputeResources
	text := fmt.Sprintln(got.Requests.Cpu(), got.Requests.Memory(), got.Limits.Memory())
	if strings.TrimSpace(text) != "30m 256Mi 256Mi" {
		t.Errorf("got %s", text)
	}
}
