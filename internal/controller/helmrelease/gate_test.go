package helmrelease_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/fetch"
)

const ungate = "metadata: {annotations: {helmrun.dev/pipeline: null, helmrun.dev/engine: local}}"

func requirePipeline(r *rig, namespace, pipeline string) {
	r.T.Helper()
	setPolicy(r, "namespaces: [{match: '*'}, {match: "+namespace+", requiredPipeline: "+pipeline+"}]")
}

// boundRun is a run in helmrun's namespace, which obeys the policy.
func boundRun(r *rig, name string) *gatedRun {
	g := newGatedRun(r, name)
	g.subject.PolicyNamespace = r.Namespace
	return g
}

// release runs the Task helm-release, and returns its problem.
func (g *gatedRun) release() string {
	return g.do(run.Release(fetch.Options{ReleaseRef: g.subject}, deploy.Render{})...)
}

func ungatingAWaitingPlanWarns(r *rig, first *gatedRun) {
	// An edit in the same write would withdraw the plan too, and must not hide the warning.
	r.Patch("web", "{"+ungate+", spec: {interval: 11m}}")
	r.AwaitEvent("web", "Warning GateRemoved Plan "+first.results["plan"]+" was awaiting approval")
	r.AwaitGone(runRef(first))
	r.AwaitRevision("web", 1)
}

func ungatingARejectedPlanWarns(r *rig, first *gatedRun) {
	decideOnPlan(r, v1alpha1.PlanRejected)
	says(r, first.finish(), "rejected")
	r.Await("web", "Stalled=True/PlanRejected")
	r.Patch("web", ungate)
	r.AwaitRevision("web", 1)
	says(r, r.Events("web"), "Warning GateRemoved Plan "+first.results["plan"]+" was rejected by tester: for a test")
	r.Equal("warnings", strings.Count(r.Events("web"), status.GateRemovedReason), 1)
}

func changingThePipelineWarns(r *rig, _ *gatedRun) {
	r.Patch("web", "metadata: {annotations: {helmrun.dev/pipeline: mine}}")
	r.AwaitEvent("web", "Pipeline mine now deploys the HelmRelease without that approval")
}

func policyOutlastsTheAnnotation(r *rig, _ *gatedRun) {
	prod := r.NewNamespace()
	requirePipeline(r, prod.Namespace, approval.Pipeline)
	r.Edit("web", "targetNamespace: "+prod.Namespace)
	second := nextRun(r, 2).awaited()
	decideOnPlan(r, v1alpha1.PlanRejected)
	says(r, second.finish(), "rejected")
	r.Await("web", "Stalled=True/PlanRejected")

	r.Patch("web", "metadata: {annotations: {helmrun.dev/pipeline: helm-release}}")
	r.Await("web", "Stalled=True/AccessDenied", "requires Pipeline helm-release-gated in namespace "+prod.Namespace)
	r.Patch("web", "metadata: {annotations: {helmrun.dev/pipeline: null}}")
	r.Await("web", "Stalled=True/PlanRejected")
	r.Equal("runs", r.Runs("web"), 2)

	decideOnPlan(r, v1alpha1.PlanApproved)
	third := nextRun(r, 3)
	third.subject.PolicyNamespace = r.Namespace
	r.Equal("problem", third.finish(), "")
	r.AwaitRevision("web", 1)
	r.Equal("a warning", strings.Contains(r.Events("web"), status.GateRemovedReason), false)
}

func TestTheGateRefusesARunThatHasNoApproval(t *testing.T) {
	r := newRig(t)
	requirePipeline(r, r.Namespace, approval.Pipeline)
	r.Create("web")
	says(r, boundRun(r, "plain").release(), "where the policy requires Pipeline helm-release-gated")

	unasked := boundRun(r, "unasked")
	r.Equal("the problem of planning", unasked.plan(false), "")
	says(r, unasked.apply(), "where the policy requires Pipeline helm-release-gated")
	r.Equal("records", r.Records("web"), "")

	asked := boundRun(r, "asked")
	r.Equal("the problem of planning", asked.plan(true), "")
	decideOnPlan(r, v1alpha1.PlanApproved)
	r.Equal("the problem of an approved run", asked.apply(), "")
	r.Equal("the problem of a run that makes no revision", boundRun(r, "idle").release(), "")
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestTheGateKnowsATeamsPipelineOnlyFromTheController(t *testing.T) {
	r := newRig(t)
	requirePipeline(r, r.Namespace, "audited")
	r.Create("web")
	says(r, boundRun(r, "by-hand").release(), "helmrun reconcile web")

	startedAs := func(phase v1alpha1.RunPhase) *gatedRun {
		hr := r.Get("web")
		hr.Status.LastAttemptedGeneration = hr.Generation
		name := engine.RunName(hr, 1)
		status.SetLastRun(hr, status.Run{Attempt: 1, Name: name, Engine: "tekton", Phase: phase})
		r.Must(r.Client.Status().Update(t.Context(), hr))
		return boundRun(r, name)
	}
	says(r, startedAs(v1alpha1.RunRunning).release(), "requires Pipeline audited")
	r.Equal("problem", startedAs(v1alpha1.RunRunningPipeline).release(), "")
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestTheGateCoversObjectsThatAChartPutsInItsNamespace(t *testing.T) {
	r := newRig(t)
	prod := r.NewNamespace()
	requirePipeline(r, prod.Namespace, approval.Pipeline)
	withObject := func(metadata string) string {
		return `values: {objects: {a: '{apiVersion: v1, kind: ConfigMap, metadata: {name: placed, ` + metadata + `}}'}}`
	}
	inProd := "namespace: " + prod.Namespace
	refusal := "would change namespace " + prod.Namespace

	r.Create("web")
	for _, metadata := range []string{
		inProd,
		inProd + ", annotations: {helm.sh/hook: pre-install}",
		inProd + ", annotations: {helm.sh/hook: test}",
		// The lock exists only when Helm renders the chart, and not in the render step.
		`{{ if lookup "coordination.k8s.io/v1" "Lease" "$NS" "helmrun.web" }}` + inProd + "{{ end }}",
	} {
		r.Edit("web", withObject(metadata))
		says(r, boundRun(r, "plain").release(), refusal)
		r.Equal("what "+metadata+" has made", []any{r.Records("web"), prod.Object("v1/ConfigMap/placed") != nil},
			[]any{"", false})
	}

	r.Edit("web", withObject(inProd))
	asked := boundRun(r, "asked")
	r.Equal("the problem of planning", asked.plan(true), "")
	decideOnPlan(r, v1alpha1.PlanApproved)
	r.Equal("the problem of an approved run", asked.apply(), "")

	r.Edit("web", "values: null")
	says(r, boundRun(r, "removing").release(), refusal)
	r.Equal("the object is there", prod.Object("v1/ConfigMap/placed") != nil, true)
}

func TestEarlierDecisionsCannotBeErased(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	planned(r, "first")
	patch := func(status string) error {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(approval.Kind)
		object.SetNamespace(r.Namespace)
		object.SetName("web")
		merge := client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))
		return r.Client.Status().Patch(t.Context(), object, merge)
	}
	refused := func(status, want string) {
		t.Helper()
		if err := patch(status); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("writing %s: got %v, want %q", status, err, want)
		}
	}
	refused(`{"decision": "Approved", "history": [{"decision": "Approved", "by": "boss"}]}`, "has had none")
	// As kubectl may write it: our own types keep neither the fraction nor the empty reason.
	r.Must(patch(`{"decision": "Rejected", "by": "alice", "reason": "", "time": "2026-01-02T03:04:05.678+01:00"}`))
	refused(`{"decision": "Approved"}`, "earlier decisions are kept")

	decideOnPlan(r, v1alpha1.PlanApproved)
	decideOnPlan(r, v1alpha1.PlanRejected)
	const last = `{"decision": "Rejected", "by": "tester", "reason": "for a test"}`
	refused(`null`, "can't be erased")
	refused(`{"decision": null}`, "earlier decisions are kept")
	refused(`{"history": null}`, "earlier decisions are kept")
	refused(`{"decision": "Approved", "history": [`+last+`]}`, "earlier decisions are kept")
	refused(`{"decision": "Approved", "history": [`+last+`, `+last+`, `+last+`]}`, "earlier decisions are kept")
	r.Equal("history", planOf(r).Status.History, "[rejected by alice approved by tester: for a test]")
}
