package generator

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tektoncd/pipeline/pkg/apis/config"
	tekton "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"github.com/tektoncd/pipeline/pkg/apis/pipeline/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/images"
	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/flagtest"
)

// generated matches pipeline/, stepaction/ and task/.
const generated = catalog.Dir + "/[pst]*/*/*.yaml"

type object interface {
	metav1.Object
	SetDefaults(context.Context)
	Validate(context.Context) *apis.FieldError
}

func decode(t *testing.T, data []byte) object {
	t.Helper()
	var meta metav1.TypeMeta
	if err := yaml.Unmarshal(data, &meta); err != nil {
		t.Fatal(err)
	}
	decoded := map[metav1.TypeMeta]object{
		{APIVersion: "tekton.dev/v1beta1", Kind: "StepAction"}: &v1beta1.StepAction{},
		{APIVersion: "tekton.dev/v1", Kind: "Task"}:            &tekton.Task{},
		{APIVersion: "tekton.dev/v1", Kind: "Pipeline"}:        &tekton.Pipeline{},
	}[meta]
	if decoded == nil {
		t.Fatalf("unexpected %v", meta)
	}
	if err := yaml.UnmarshalStrict(data, decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func forEach(t *testing.T, pattern string, check func(*testing.T, object)) {
	t.Helper()
	paths := must(fs.Glob(checkout, pattern))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) { check(t, decode(t, must(fs.ReadFile(checkout, path)))) })
	}
}

func stepsOf(t *testing.T, o object) (steps []tekton.Step) {
	t.Helper()
	switch o := o.(type) {
	case *v1beta1.StepAction:
		steps = append(steps, *o.Spec.ToStep())
	case *tekton.Task:
		steps = o.Spec.Steps
	case *tekton.Pipeline:
		for _, task := range slices.Concat(o.Spec.Tasks, o.Spec.Finally) {
			steps = append(steps, task.TaskSpec.Steps...)
		}
	}
	if len(steps) == 0 {
		t.Fatalf("%s has no steps", o.GetName())
	}
	return steps
}

func TestTektonAcceptsEverything(t *testing.T) {
	defaults := config.FromContextOrDefaults(t.Context())
	defaults.FeatureFlags.EnableAPIFields = config.StableAPIFields
	ctx := apis.WithinCreate(config.ToContext(t.Context(), defaults))
	for _, pattern := range []string{generated, "steps/*/*.yaml", "tasks/*.yaml", "pipelines/*.yaml"} {
		forEach(t, pattern, func(t *testing.T, o object) {
			o.SetDefaults(ctx)
			if err := o.Validate(ctx); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestBinariesHaveTheFlags(t *testing.T) {
	flags := map[string]flagtest.Flags{}
	forEach(t, generated, func(t *testing.T, o object) {
		for _, step := range stepsOf(t, o) {
			name := path.Base(step.Command[0])
			if flags[name] == nil {
				flags[name] = flagtest.Of(t, "./steps/"+name)
			}
			if unknown := flags[name].Unknown(step.Args); len(unknown) > 0 {
				t.Errorf("%s does not take %q", name, unknown)
			}
		}
	})
}

func TestStepsAreRestrictedAndHaveNoShell(t *testing.T) {
	// No runAsUser: the image has one, and OpenShift assigns its own.
	restricted := &corev1.SecurityContext{
		RunAsNonRoot:             new(true),
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	forEach(t, generated, func(t *testing.T, o object) {
		for _, step := range stepsOf(t, o) {
			if len(step.Command) != 1 || path.Dir(step.Command[0]) != images.BinDir || step.Script != "" ||
				step.WorkingDir != "" {
				t.Errorf("step %s must run one binary, with no script and no workingDir", step.Name)
			}
			if diff := cmp.Diff(restricted, step.SecurityContext); diff != "" {
				t.Errorf("step %s (-want +got):\n%s", step.Name, diff)
			}
		}
	})
}

func TestEntriesAreDescribed(t *testing.T) {
	for _, entry := range must(must(readSources(checkout)).entries()) {
		if entry.Description == "" || entry.object.GetAnnotations()["tekton.dev/displayName"] == "" ||
			slices.ContainsFunc(entry.Params, func(p tekton.ParamSpec) bool { return p.Description == "" }) ||
			slices.ContainsFunc(entry.Workspaces, func(w workspace) bool { return w.Description == "" }) ||
			slices.ContainsFunc(entry.Results, func(r result) bool { return r.Description == "" }) {
			t.Errorf(
				"%s lacks a display name, or a description of itself, a parameter, a workspace or a result",
				entry.Source,
			)
		}
	}
}

func TestPipelinesKeepTheirPromises(t *testing.T) {
	for name, order := range map[string]string{
		names.ReleasePipeline:   "fetch render install health rollback status",
		names.UninstallPipeline: "uninstall status",
	} {
		forEach(t, path.Join(catalog.Dir, "pipeline", name, "*.yaml"), func(t *testing.T, o object) {
			spec := o.(*tekton.Pipeline).Spec
			if len(spec.Tasks) != 1 || len(spec.Finally)+len(spec.Workspaces) > 0 {
				t.Fatal("want one Task, no finally and no workspace")
			}
			for _, param := range spec.Params {
				if (param.Default == nil) != (param.Name == names.HelmReleaseParam) {
					t.Errorf("parameter %s: only %s is required", param.Name, names.HelmReleaseParam)
				}
			}
			task := spec.Tasks[0].TaskSpec
			var got []string
			for _, step := range must(tekton.MergeStepsWithStepTemplate(task.StepTemplate, task.Steps)) {
				got = append(got, step.Name)
				if slices.Contains(step.Args, "--defer-failure=true") == (step.Name == "status") {
					t.Errorf("step %s: all steps but status defer their failure", step.Name)
				}
				if !worksInMemory(step, task.Volumes) {
					t.Errorf("step %s: the work folder is not a memory-backed volume", step.Name)
				}
			}
			if strings.Join(got, " ") != order {
				t.Errorf("steps %v, want %s", got, order)
			}
		})
	}
}

func worksInMemory(step tekton.Step, volumes []corev1.Volume) bool {
	for _, mount := range step.VolumeMounts {
		if slices.Contains(step.Args, "--work-dir="+mount.MountPath) {
			return slices.ContainsFunc(volumes, func(v corev1.Volume) bool {
				return v.Name == mount.Name && v.EmptyDir != nil && v.EmptyDir.Medium == corev1.StorageMediumMemory
			})
		}
	}
	return false
}
