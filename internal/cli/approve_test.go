package cli_test

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
)

func TestApprove(t *testing.T) {
	r := fluxRig(t)
	r.create(release("web"))
	r.helmrun("approve", "web").want(1, "has no plan")
	r.helmrun("approve", "web", "--plan=").want(2, "--plan is empty")
	r.helmrun("approve", "web", "--show", "--reject").want(2, "--show decides nothing")
	r.helmrun("approve", "web", "--reason", strings.Repeat("x", 2000)).want(2, "may have 1024")

	plans := approval.Store{Client: r.client, Release: r.web()}
	change := v1alpha1.PlannedChange{
		PlanInputs: v1alpha1.PlanInputs{Generation: 1, Chart: "app@1.1.0", Revision: 3, State: "deployed"},
		Action:     string(decide.Upgrade), Why: "the chart has changed", Diff: "~ ConfigMap shop/web\x1b[2J\n",
	}
	run := v1alpha1.PlanRun{Engine: "tekton", Name: "first"}
	id := must(plans.Offer(r.Context(), change, true, run)).ID()
	wantDecision := func(want v1alpha1.Decision) {
		t.Helper()
		if got := must(plans.Get(r.Context())).Status.Decision; got != want {
			t.Errorf("the decision is %q, want %q", got, want)
		}
	}

	r.helmrun("approve", "web", "--show").
		want(0, "Plan "+id, "revision 3 is deployed", "upgrade, as the chart has changed", "~ ConfigMap shop/web")
	r.helmrun("approve", "web", "--plan=0123456789ab").want(1, "is "+id, "--show")
	// Not even every right on the HelmRelease and on the plan itself will do.
	editor := r.as(
		`[{apiGroups: [helm.toolkit.fluxcd.io], resources: ["*"], verbs: ["*"]}, ` +
			`{apiGroups: [helmrun.dev], resources: [releaseplans], verbs: ["*"]}]`,
	)
	editor.helmrun("approve", "web", "--yes").want(1, "releaseplans/status", "--clusterrole=helmrun-approver")
	r.helmrun("approve", "web").want(2, "no terminal", "--yes")
	r.helmrun("approve", "web", "--reject").want(2, "no terminal", "--yes")
	wantDecision("")

	r.helmrun("approve", "web", "--yes", "--reject", "--reason=not $(today)").want(0, "was rejected by", "not $(today)")
	wantDecision(v1alpha1.PlanRejected)
	r.helmrun("approve", "web", "--yes", "--plan", id).want(0, "~ ConfigMap shop/web", "was approved by")
	wantDecision(v1alpha1.PlanApproved)
	r.helmrun("approve", "web", "--show").want(0, "earlier rejected by", "not $(today) decision approved by")
	r.helmrun("approve", "web", "--show", "-o", "json").wantColumn("history", "decision", "Rejected")
	if shown := r.helmrun("approve", "web", "--show", "-o", "json").
		want(0, `"decision": "Approved"`, `"chart": "app@1.1.0"`).
		json(); shown["id"] != id {
		t.Errorf("the plan's JSON is %v", shown)
	}

	if err := plans.Use(r.Context(), id, "first", func(*v1alpha1.ReleasePlan) error { return nil }); err != nil {
		t.Fatal(err)
	}
	r.helmrun("approve", "web", "--reject").want(1, "used already, by run first")
	must(plans.Offer(r.Context(), change, false, run))
	r.helmrun("approve", "web").want(1, "takes no approval")
	change.Generation = 0
	must(plans.Offer(r.Context(), change, true, run))
	r.helmrun("approve", "web").want(1, "out of date")
	wantDecision("")
}
