package web_test

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/approve"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// Here the controller's PipelineRuns are only stored, and the test runs their steps.
// test/demo/ui approves a plan on real Tekton.
const gated = "annotations: {helmrun.dev/pipeline: helm-release-gated, helmrun.dev/engine: tekton}"

type gatedRun struct {
	rig
	ref  step.ReleaseRef
	plan *v1alpha1.ReleasePlan
}

// plan waits for the controller's run of an attempt, and runs its first Task.
func (r rig) plan(release string, attempt int) gatedRun {
	r.T.Helper()
	hr := r.Until(release, fmt.Sprint("attempt ", attempt), func(hr *helmv2.HelmRelease) bool {
		return releasetest.LastRun(hr).Attempt == attempt
	})
	g := gatedRun{rig: r}
	g.ref = step.ReleaseRef{HelmRelease: r.Namespace + "/" + release, Run: releasetest.LastRun(hr).Name}
	r.AwaitObject("tekton.dev/v1/PipelineRun/" + g.ref.Run)
	steps := run.Release(fetch.Options{ReleaseRef: g.ref}, deploy.Render{})
	r.Equal("the problem of planning",
		g.do(steps[0], steps[1], run.Step{Name: "plan", Run: (&approve.Plan{NeedsApproval: true}).Run}), "")
	g.plan = r.planOf(release)
	return g
}

func (r rig) planOf(release string) *v1alpha1.ReleasePlan {
	return must(approval.Store{Client: r.Client, Release: r.Get(release)}.Get(r.T.Context()))
}

func (g gatedRun) do(steps ...run.Step) string {
	home := must(kube.New(g.Config))
	env := step.Env{Home: home, Objects: home.Client, Sink: func(step.Entry) {}}
	return must(run.Do(g.T.Context(), env, steps)).Report.Problem()
}

// finish runs the other two Tasks, and ends the PipelineRun.
func (g gatedRun) finish() {
	id := g.plan.ID()
	problem := g.do(run.Step{
		Name: "approval", Run: (&approve.Approval{ReleaseRef: g.ref, Plan: id, Timeout: releasetest.Patience}).Run,
	})
	outcome := "False"
	if problem == "" {
		steps := run.Release(fetch.Options{ReleaseRef: g.ref}, deploy.Render{})
		steps[2].Run = (&deploy.Planned{Plan: &id}).Run
		g.Equal("the problem of applying", g.do(steps...), "")
		outcome = "True"
	}
	patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Succeeded", "status": %q, "message": %q}]}}`,
		outcome, problem)
	g.Must(g.Client.Status().Patch(g.T.Context(), g.Object("tekton.dev/v1/PipelineRun/"+g.ref.Run),
		client.RawPatch(types.MergePatchType, patch)))
}

func TestApprovingAndRejectingAPlan(t *testing.T) {
	r := newRig(t)
	r.upgraded("web", r.withSecret(), "first")
	site := r.serveAs("approver", approverRoles...)
	approver := r.browse(site).press("Approvals").see("Nothing is waiting for approval")
	r.Patch("web", "{metadata: {"+gated+"}, spec: {values: {message: second}}}")
	second := r.plan("web", 2)
	approver.seeIn("#inbox", "$NS/web Plan Upgrade with app@1.0.0", "1 changed").looksRight("approvals").
		press("$NS/web").see("Plan "+second.plan.ID(), "first -> second", "It found no problem").looksRight("plan")

	// Neither viewing nor editing is approving.
	const missing = "You lack the permission to update releaseplans.helmrun.dev/status in namespace $NS."
	for user, roles := range map[string][]string{"viewer": viewerRoles, "editor": editorRoles} {
		r.browse(r.serveAs(user, roles...)).press("Approvals").press("$NS/web").see("first -> second").
			cannot("Approve", missing).cannot("Reject", missing)
	}

	// The decision is for the plan that was on the screen.
	stale := r.browse(site).goTo("/approvals/$NS/web").see("first -> second").stopRefreshing()
	r.Edit("web", "values: {message: third}")
	third := r.plan("web", 3)
	approver.see("This plan has been replaced").lacks(">Approve<", "first -&gt; third")
	stale.press("Approve").see("Nothing was changed", "has been replaced or withdrawn")
	r.Equal("the new plan's decision", r.planOf("web").Status.Decision, "")

	approver.press("Read the new plan").see("first -> third").press("Reject").
		until(`document.activeElement.matches("textarea:invalid")`).
		typeIn("textarea", "not on a Friday").press("Reject").seeIn("#answer", "Rejected by approver: not on a Friday")
	third.finish()
	r.Await("web", "Stalled=True/PlanRejected", "rejected by approver: not on a Friday")
	approver.press("Approvals").see("Nothing is waiting for approval")

	approver.goTo("/releases/$NS/web").seeIn("#answer", "A change was rejected").
		cannot("Roll back", "permission to patch helmreleases").
		press("See the plan").typeIn("textarea", "it is Monday").press("Approve").
		seeIn("#answer", "Approved by approver: it is Monday", "Before that, it was rejected by approver").
		press("Watch the release")
	r.plan("web", 4).finish()
	approver.seeIn("#answer", "Revision 2 is deployed").seeIn("#timeline li", "Approved by approver: it is Monday")
	r.Equal("the message", r.Message("web"), "third")

	// A link to a plan that was applied still says so when there is another.
	applied := r.planOf("web").ID()
	r.Edit("web", "values: {message: fourth}")
	r.plan("web", 5)
	approver.goTo("/approvals/$NS/web?plan="+applied).see("Approved by approver", "another plan").lacks("replaced")
}
