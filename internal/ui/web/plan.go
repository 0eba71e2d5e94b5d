package web

import (
	"errors"
	"io"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/ui/approve"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

// planPage is about the one plan whose ID is in the URL, so a refresh never puts another above the same buttons.
type planPage struct {
	Namespace, Name, ID string
	// Plan is nil if it is gone, or if the visitor may not read it, which Hidden says.
	Plan   *v1alpha1.ReleasePlan
	Hidden bool
	// Run is the ReleaseRun that made or applied the plan, if that is kept.
	Run *runView
	// Successor is the URL of the plan that has taken this one's place.
	Successor string
	// Closed says why a decision would have no effect.
	Closed string
	// Workflows were started by hand, so no controller passes a decision on to them.
	Workflows []v1alpha1.PlanRun
	Decision  decisionForm
}

// decisionForm is that of a plan, a wave or a removal.
type decisionForm struct {
	controls
	URL string
	// Subject is the ID of what is on the screen.
	Subject               string
	CanApprove, CanReject bool
}

func showPlan(v *visit) (view, error) {
	hr, err := v.release()
	if err != nil {
		return view{}, err
	}
	page := &planPage{Namespace: hr.Namespace, Name: hr.Name, ID: v.query("plan")}
	plan, err := approval.Store{Client: v.client(), Release: hr}.Get(v.ctx)
	if page.Hidden = apierrors.IsForbidden(err); err != nil && !page.Hidden {
		return view{}, err
	}
	switch {
	case plan != nil && page.ID == "":
		return view{}, redirect(planURL(hr.Namespace, hr.Name, plan.ID()))
	case plan != nil && plan.ID() != page.ID:
		page.Successor = planURL(hr.Namespace, hr.Name, plan.ID())
	case plan != nil:
		page.addPlan(hr, plan)
	}
	// The page does without the runs, as someone may be allowed to approve and not to list them.
	runs, _ := releaserun.List(v.ctx, v.client(), hr)
	page.addRun(runs)

	page.Decision.URL, page.Decision.Subject = planURL(hr.Namespace, hr.Name, ""), page.ID
	page.Decision.controls, err = v.controls(v.permission("update", watches.Plans, "status"))
	if page.Hidden && page.Run != nil && page.Run.PlanURL != "" {
		page.Decision.CanApprove, page.Decision.CanReject = true, true
		if page.Decision.Blocked == "" {
			page.Decision.controls, err = v.controls(v.permission("get", watches.Plans, ""))
		}
	}
	return view{Template: "plan", Title: "Plan of " + v.key().String(), Body: page}, err
}

func (p *planPage) addPlan(hr *helmv2.HelmRelease, plan *v1alpha1.ReleasePlan) {
	p.Plan = plan
	if err := approve.Check(hr, plan); err != nil {
		p.Closed = capitalize(err.Error()) + "."
		return
	}
	p.Decision.CanApprove = plan.Status.Decision != v1alpha1.PlanApproved
	p.Decision.CanReject = plan.Status.Decision != v1alpha1.PlanRejected
	for _, run := range plan.Spec.Runs {
		if plan.Status.Decision != "" && run.Engine == names.ArgoEngine && engine.Attempt(hr, run.Name) == 0 {
			p.Workflows = append(p.Workflows, run)
		}
	}
}

func (p *planPage) addRun(runs []v1alpha1.ReleaseRun) {
	for i, run := range slices.Backward(runs) {
		if recorded := run.Status.Approval; recorded != nil && (recorded.Plan == p.ID || p.ID == "" && p.Hidden) {
			p.ID, p.Run = recorded.Plan, new(viewOfRun(&runs[i]))
			p.Run.Open = true
			return
		}
	}
}

// decision reads a decisionForm.
func (v *visit) decision() (decision v1alpha1.PlanDecision, subject string, err error) {
	decision = v1alpha1.PlanDecision{Decision: v1alpha1.Decision(v.field("decision")), Reason: v.field("reason")}
	subject = v.field("subject")
	switch {
	case subject == "" || decision.Decision != v1alpha1.PlanApproved && decision.Decision != v1alpha1.PlanRejected:
		err = badRequest("The form does not say what was decided, or on what. Load the page again.")
	case decision.Decision == v1alpha1.PlanRejected && decision.Reason == "":
		err = badRequest("A rejection needs a reason, so that the change can be put right. Go back, and give one.")
	case len(decision.Reason) > approve.MaxReason:
		err = badRequest("The reason has %d bytes, but may have %d. Go back, and shorten it.",
			len(decision.Reason), approve.MaxReason)
	}
	return decision, subject, err
}

func decidePlan(v *visit) (string, error) {
	decision, id, err := v.decision()
	if err != nil {
		return "", err
	}
	hr, err := v.release()
	if err != nil {
		return "", err
	}
	plans, current := approval.Store{Client: v.client(), Release: hr}, planURL(hr.Namespace, hr.Name, "")
	plan, err := plans.Find(v.ctx, id)
	if err == nil {
		if err := approve.Check(hr, plan); err != nil {
			return "", outdated(capitalize(err.Error())+".", backTo(hr))
		}
		// What it prints is on the page that follows.
		_, err = approve.Decide(v.ctx, plans, id, decision, console.New(io.Discard))
	}
	if errors.Is(err, approval.ErrGone) {
		return "", outdated("The plan that you read has been replaced or withdrawn, so your decision was not recorded.",
			link{"See the release's current plan", current})
	}
	return planURL(hr.Namespace, hr.Name, id), err
}
