package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func shaped(shape string) string { return "annotations: {helmrun.dev/run-shape: " + shape + "}" }

// pod returns the run's one pod.
func (p pipelineRun) pod() corev1.Pod {
	p.T.Helper()
	var pods corev1.PodList
	p.Must(p.Client.List(p.T.Context(), &pods,
		client.InNamespace(p.Namespace), client.MatchingLabels{"tekton.dev/pipelineRun": p.name}))
	if len(pods.Items) != 1 {
		p.T.Fatalf("%s has %d pods", p.name, len(pods.Items))
	}
	return pods.Items[0]
}

func (p pipelineRun) isCompact() bool {
	p.T.Helper()
	containers := p.pod().Spec.Containers
	return len(containers) == 1 && containers[0].Name == "step-"+names.CompactStep
}

func TestACompactRunHasOneContainerResultsAndALog(t *testing.T) {
	onTekton(t, func(r *rig) {
		r.CreateWith("web", shaped(names.CompactShape), object("secret",
			"{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: canary}}"))
		run := lastRun(r, r.AwaitRevision("web", 1))
		results := run.expect(true, "[fetch] chart     app@1.0.0", "[health] ready ", "Ready=True")
		r.Equal("results",
			[]any{results["action"], results["changed"], results["revision"], results["chart-version"]},
			"[install true 1 1.0.0]")
		r.Equal("compact", run.isCompact(), true)
		r.Equal("its Pipeline's label", run.pod().Labels["tekton.dev/pipeline"], names.ReleasePipeline)
		r.Equal("a Secret in the log", strings.Contains(run.log(), "canary"), false)
	})
}

// Each release is installed, upgraded to a revision that fails and is remediated, rolled back, and uninstalled.
func TestBothShapesTellTheSameStory(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		// Names, digests and times differ, and so does how far a rollout has come when it times out.
		varying := regexp.MustCompile(
			`[0-9a-f]{8,}|[0-9.]+m?s\b|timed out: .*|(?m:^ +(Events of|Normal|Warning) .*\n)`)
		stories := map[string]string{}
		for _, shape := range []string{names.SeparateShape, names.CompactShape} {
			var story strings.Builder
			tell := func(count int, phase v1alpha1.RunPhase) {
				record := r.AwaitReleaseRun("web", count, phase)
				run := pipelineRun{r.In(names.Namespace), record.Name}
				succeeded, results := run.end()
				r.Equal("compact", run.isCompact(), shape == names.CompactShape)
				fmt.Fprintln(&story, succeeded, results, record.Spec.Pipeline, record.Status.Results)
				for _, step := range record.Status.Steps {
					fmt.Fprintln(&story, step.Name)
				}
				for line := range strings.Lines(helmrun(r, "logs", "web", "--run", run.name).text) {
					if !strings.Contains(line, "waiting") && !strings.Contains(line, " failed: task ") {
						story.WriteString(line)
					}
				}
			}
			r.CreateWith("web", shaped(shape), "upgrade: {remediation: {remediateLastFailure: true}}")
			tell(1, v1alpha1.RunSucceeded)
			r.Edit("web", "{timeout: 5s, values: {workload: unready}}")
			tell(2, v1alpha1.RunFailed)
			r.Edit("web", "{timeout: 5m, values: {workload: '', message: second}}")
			tell(3, v1alpha1.RunSucceeded)
			r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: '1'}}")
			tell(4, v1alpha1.RunSucceeded)
			r.Equal("message", r.Message("web"), "hello")
			r.Delete("web")
			r.Equal("records", r.Records("web"), "")
			stories[shape] = varying.ReplaceAllString(story.String(), "")
		}
		if diff := cmp.Diff(stories[names.SeparateShape], stories[names.CompactShape]); diff != "" {
			r.T.Errorf("(-separate +compact):\n%s", diff)
		}
		r.Must(lacking(r, stories[names.CompactShape], "fetch chart app@1.0.0", "error Helm upgrade failed"))
	})
}

func TestACompactRunIsCancelledAndOvertaken(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		r.CreateWith("web", shaped(names.CompactShape), "{timeout: 10m, values: {workload: unready}}")
		r.AwaitRecords("web", "1:pending-install")
		first := lastRun(r, r.Get("web"))
		r.Must(r.Client.Patch(r.T.Context(), first.Object(first.ref()),
			client.RawPatch(types.MergePatchType, []byte(`{"spec": {"status": "Cancelled"}}`))))
		r.AwaitRecords("web", "1:failed 2:pending-install")
		second := lastRun(r, r.Get("web"))
		r.Equal("compact", second.isCompact(), true)

		r.Edit("web", "values: {workload: ''}")
		hr := r.Await("web", "Ready=True")
		r.Equal("failures", hr.Status.InstallFailures, 0)
	})
}

func TestATeamsPipelineKeepsItsSteps(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		home := r.In(names.Namespace)
		copied := home.Object("tekton.dev/v1/Pipeline/" + names.ReleasePipeline)
		copied.SetName(r.Namespace)
		copied.SetResourceVersion("")
		r.Must(r.Client.Create(r.T.Context(), copied))
		defer home.Remove("tekton.dev/v1/Pipeline/" + r.Namespace)
		r.CreateWith("web", "annotations: {helmrun.dev/run-shape: compact, helmrun.dev/pipeline: $NS}")
		r.Equal("compact", lastRun(r, r.AwaitRevision("web", 1)).isCompact(), false)
	})
}

func TestARunKeepsItsStepsWhereItMustReferToAPipeline(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		home := r.In(names.Namespace)
		home.Apply(strings.ReplaceAll(onlyReferences, "HERE", r.Namespace))
		defer home.Remove("admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy/" + r.Namespace)
		defer home.Remove("admissionregistration.k8s.io/v1/ValidatingAdmissionPolicyBinding/" + r.Namespace)
		probe := &unstructured.Unstructured{}
		r.Must(yaml.Unmarshal([]byte(strings.ReplaceAll(inlineRun, "HERE", r.Namespace)), probe))
		testenv.Eventually(r.T, releasetest.Patience, func() error {
			if err := r.Client.Create(r.T.Context(), probe.DeepCopy(), client.DryRunAll); !apierrors.IsInvalid(err) {
				return errors.Join(errors.New("the policy is not in force"), err)
			}
			return nil
		})
		r.CreateWith("web", shaped(names.CompactShape))
		r.Equal("compact", lastRun(r, r.AwaitRevision("web", 1)).isCompact(), false)
		r.Equal("runs", r.Runs("web"), 1)
	})
}

const onlyReferences = `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: HERE}, spec: {
  validations: [{expression: has(object.spec.pipelineRef)}],
  matchConstraints: {objectSelector: {matchLabels: {helmrun.dev/namespace: HERE}}, resourceRules: [
    {apiGroups: [tekton.dev], apiVersions: [v1], operations: [CREATE], resources: [pipelineruns]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: HERE},
  spec: {policyName: HERE, validationActions: [Deny]}}`

const inlineRun = `{apiVersion: tekton.dev/v1, kind: PipelineRun,
  metadata: {name: HERE, namespace: helmrun-system, labels: {helmrun.dev/namespace: HERE}},
  spec: {pipelineSpec: {tasks: [{name: any, taskRef: {name: any}}]}}}`

func TestABurstGetsCompactRuns(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		// They stay live, however slowly they are created.
		releases := []string{"a", "b", "c", "d", "e"}
		for _, name := range releases {
			r.CreateWith(name, shaped(names.AutoShape), "{timeout: 10m, values: {workload: unready}}")
		}
		compact := 0
		for _, name := range releases {
			r.AwaitRecords(name, "1:pending-install")
			if lastRun(r, r.Get(name)).isCompact() {
				compact++
			}
		}
		r.Equal("whether any run is compact", compact > 0, true)
	})
}

func TestReleasesThatWaitForEachOtherGetCompactRuns(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		r.CreateWith("web", shaped(names.AutoShape), "dependsOn: [{name: base}]")
		r.Await("web", "Ready=False", "base")
		r.CreateWith("base", shaped(names.AutoShape))
		for _, name := range []string{"base", "web"} {
			r.Equal("whether the run of "+name+" is compact", lastRun(r, r.AwaitRevision(name, 1)).isCompact(), true)
		}
	})
}

func TestAnUnknownShapeStallsARelease(t *testing.T) {
	locally(t, func(r *rig) {
		r.CreateWith("web", shaped("tiny"))
		r.Await("web", "Stalled=True/Unsupported", `helmrun.dev/run-shape is "tiny"`, "auto, compact, separate")
	})
}
