package helmrelease_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Here PipelineRuns are only stored, and the test runs their Tasks, so that it can stop between any two.
// test/e2e has the main path on real Tekton.
const storedPipelineRuns = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pipelineruns.tekton.dev}
spec:
  group: tekton.dev
  names: {kind: PipelineRun, plural: pipelineruns}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

func runRef(g *gatedRun) string { return "tekton.dev/v1/PipelineRun/" + g.subject.Run }

// nextRun waits for the controller's run of that attempt, and runs its first Task.
func nextRun(r *rig, attempt int) *gatedRun {
	r.T.Helper()
	hr := r.Until(
		"web",
		fmt.Sprint("attempt ", attempt),
		func(hr *helmv2.HelmRelease) bool { return releasetest.LastRun(hr).Attempt >= attempt },
	)
	r.Equal("attempt", releasetest.LastRun(hr).Attempt, attempt)
	r.AwaitObject("tekton.dev/v1/PipelineRun/" + releasetest.LastRun(hr).Name)
	return planned(r, releasetest.LastRun(hr).Name)
}

// finish runs the other two Tasks, and ends the run.
func (g *gatedRun) finish() string {
	g.r.T.Helper()
	problem, outcome := g.approval(releasetest.Patience), "False"
	if problem == "" {
		problem = g.apply()
	}
	if problem == "" {
		outcome = "True"
	}
	patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Succeeded", "status": %q, "message": %q}]}}`,
		outcome, problem)
	g.r.Must(g.r.Client.Patch(g.ctx, g.r.Object(runRef(g)), client.RawPatch(types.MergePatchType, patch)))
	return problem
}

func (g *gatedRun) awaited() *gatedRun {
	g.r.T.Helper()
	g.r.Await("web", "Ready=Unknown/AwaitingApproval", "helmrun approve web -n $NS --plan "+g.results["plan"])
	return g
}

func TestTheControllerAndAGatedPipeline(t *testing.T) {
	t.Parallel()
	testenv.Shared(t)
	server, err := testenv.Start(context.Background(), testenv.Options{CRDs: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	cluster := releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}
	admin, crd := releasetest.Connect(t, cluster), &unstructured.Unstructured{}
	admin.Must(yaml.Unmarshal([]byte(storedPipelineRuns), crd))
	admin.Must(admin.Client.Create(t.Context(), crd))
	testenv.Eventually(t, releasetest.Patience, func() error {
		return admin.Client.List(
			t.Context(),
			&unstructured.UnstructuredList{
				Object: map[string]any{"apiVersion": "tekton.dev/v1", "kind": "PipelineRunList"},
			},
		)
	})

	for name, scenario := range map[string]func(*rig, *gatedRun){
		"a waiting run holds no slot":           waitingHoldsNoSlot,
		"a plan outlasts its run":               planOutlastsItsRun,
		"an approval outlasts a window":         approvalOutlastsAWindow,
		"an interruption waits for a window":    interruptionWaitsForAWindow,
		"a change withdraws the plan":           changeWithdrawsThePlan,
		"values files are pinned":               valuesFilesArePinned,
		"a rejection stalls":                    rejectionStalls,
		"a retry takes another approval":        retryTakesAnotherApproval,
		"a rollback does not wait for approval": rollbackDoesNotWait,
		"ungating a waiting plan warns":         ungatingAWaitingPlanWarns,
		"ungating a rejected plan warns":        ungatingARejectedPlanWarns,
		"changing the Pipeline warns":           changingThePipelineWarns,
		"the policy outlasts the annotation":    policyOutlastsTheAnnotation,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := releasetest.New(t, cluster)
			setPolicy(r, "{}")
			setMessage(r, "first")
			start(r, "--engines=tekton,local", "--max-runs=1", "--min-retry-delay=100ms")
			r.CreateWith("web", "annotations: {helmrun.dev/pipeline: helm-release-gated}", fromSettings)
			scenario(r, nextRun(r, 1).awaited())
		})
	}
}

func waitingHoldsNoSlot(r *rig, first *gatedRun) {
	r.CreateWith("other", "annotations: {helmrun.dev/engine: local}")
	r.AwaitRevision("other", 1)
	r.Request("web")
	decideOnPlan(r, v1alpha1.PlanApproved)
	r.AwaitEvent("web", "PlanApproved Plan "+first.results["plan"]+" was approved by tester")
	r.Equal("its record", r.ReleaseRuns("web")[0].Status.Phase, v1alpha1.RunPlanned)
	r.Equal("problem", first.finish(), "")
	r.Expect(r.AwaitRevision("web", 1), "LastRun=True/Succeeded")
	record := r.AwaitReleaseRun("web", 1, v1alpha1.RunSucceeded)
	r.Equal("the steps of its three Tasks", stepsOf(record),
		"[fetch render plan approval fetch render install health rollback status]")
	approval := record.Status.Approval
	r.Equal("its approval", []any{approval.Plan, approval.Decision, approval.By},
		[]any{first.results["plan"], "Approved", "tester"})
}

func planOutlastsItsRun(r *rig, first *gatedRun) {
	r.Must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		hr := r.Get("web")
		meta.FindStatusCondition(hr.Status.Conditions, status.LastRunCondition).LastTransitionTime.Time = time.Now().
			Add(-time.Hour)
		return r.Client.Status().Update(r.T.Context(), hr)
	}))
	r.AwaitGone(runRef(first))
	r.Await("web", "LastRun=False")
	r.Equal("runs while nobody decides", r.Runs("web"), 1)
	first.awaited()

	decideOnPlan(r, v1alpha1.PlanApproved)
	second := nextRun(r, 2)
	r.Equal("plan and problem", second.results["plan"]+second.finish(), first.results["plan"])
	r.AwaitRevision("web", 1)
}

func changeWithdrawsThePlan(r *rig, first *gatedRun) {
	setMessage(r, "second")
	r.AwaitEvent("web", "PlanWithdrawn Plan "+first.results["plan"]+" was withdrawn, as the values have changed")
	r.AwaitGone(runRef(first))
	second := nextRun(r, 2).awaited()

	decideOnPlan(r, v1alpha1.PlanApproved)
	r.Edit("web", "suspend: true")
	r.AwaitGone(runRef(second))
	r.Equal("plan", planOf(r) == nil, true)
	r.Edit("web", "suspend: false")
	third := nextRun(r, 3).awaited()
	r.Equal("records", r.Records("web"), "")

	r.Delete("web")
	r.AwaitGone(runRef(third))
}

func rejectionStalls(r *rig, first *gatedRun) {
	decideOnPlan(r, v1alpha1.PlanRejected)
	says(r, first.finish(), "rejected")
	r.Await("web", "Stalled=True/PlanRejected", "rejected by tester: for a test")
	r.Equal("runs after a rejection", r.Runs("web"), 1)

	decideOnPlan(r, v1alpha1.PlanApproved)
	r.Equal("problem", nextRun(r, 2).finish(), "")
	r.AwaitRevision("web", 1)
}

func retryTakesAnotherApproval(r *rig, first *gatedRun) {
	decideOnPlan(r, v1alpha1.PlanApproved)
	r.Equal("problem", first.finish(), "")
	r.AwaitRevision("web", 1)
	annotate(r, "preflight", "warn")
	r.Edit(
		"web",
		"upgrade: {remediation: {retries: 1}}",
		`values: {objects: {bad: "{apiVersion: v1, kind: ConfigMap, metadata: {name: not_a_name}}"}}`,
	)
	second := nextRun(r, 2).awaited()
	decideOnPlan(r, v1alpha1.PlanApproved)
	says(r, second.finish(), "not_a_name")
	r.Equal(
		"the retry has the failed attempt's plan",
		nextRun(r, 3).awaited().results["plan"] == second.results["plan"],
		false,
	)
}

func rollbackDoesNotWait(r *rig, first *gatedRun) {
	decideOnPlan(r, v1alpha1.PlanApproved)
	r.Equal("problem", first.finish(), "")
	r.AwaitRevision("web", 1)
	setMessage(r, "second")
	second := nextRun(r, 2).awaited()
	r.Patch("web", `metadata: {annotations: {helmrun.dev/rollback: "1", helmrun.dev/engine: local}}`)
	r.AwaitGone(runRef(second))
	r.AwaitRecords("web", "1:superseded 2:deployed")
	r.Equal("message", r.Message("web"), "first")
}
