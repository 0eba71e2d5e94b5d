package approval

import (
	"fmt"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// Input is what the controller knows of a release and its plan.
type Input struct {
	// Plan is nil if the release has none.
	Plan *v1alpha1.ReleasePlan
	// ByHand says that only runs which were started by hand have made the plan. The controller never withdraws those.
	ByHand bool
	// Seen says that the plan, with its present decision, has been compared with the desired state before.
	Seen bool

	// Generation, Deleted and RollbackRequested are of the HelmRelease.
	Generation                 int64
	Deleted, RollbackRequested bool
	// Pipeline is the one that the HelmRelease uses now, or "" if that is not known.
	Pipeline string
	// Desired is nil if the desired state is not known. An outage is no reason to make anyone read a plan again.
	Desired *Desired

	// RunIsLive says that the controller's last run is one of the plan's, and has not ended.
	RunIsLive bool
	// WaitUntil is when that run stops waiting for a decision.
	WaitUntil, Now time.Time
}

// Desired is what a run would plan now.
type Desired struct {
	Inputs v1alpha1.PlanInputs
	Action decide.ActionType
}

// ActionType is what the controller does about a plan.
type ActionType string

// The actions.
const (
	// Ignore leaves the plan, which holds nothing back.
	Ignore ActionType = "ignore"
	// Await says in the status that a decision is needed, and starts no run.
	Await ActionType = "await"
	// EndRun is Await without the run, which has waited long enough. The plan outlasts it.
	EndRun ActionType = "end-run"
	// Proceed lets the live run through, or a new one start.
	Proceed ActionType = "proceed"
	// FailRun passes a rejection on to the live run.
	FailRun ActionType = "fail-run"
	// Stall reports a rejection, and starts no run.
	Stall ActionType = "stall"
	// Withdraw deletes a plan that is out of date, and ends the live run.
	Withdraw ActionType = "withdraw"
	// RemoveGate is Withdraw with a warning: the change is about to go ahead without its approval.
	RemoveGate ActionType = "remove-gate"
	// Poll looks at the source again. A run that was started by hand may have found a newer chart than the poller has.
	Poll ActionType = "poll"
)

// Action is the answer of Next.
type Action struct {
	Type ActionType
	// Message is for the status and the event.
	Message string
	// SkipBackoff says that the next run does not wait for the back-off, since it is no repeat of the last.
	SkipBackoff bool
}

// Next returns what must happen about a release's plan.
func Next(in Input) Action {
	plan := in.Plan
	switch {
	case in.leavesGate():
		return Action{Type: RemoveGate, Message: in.gateRemovedMessage(), SkipBackoff: true}
	case !in.RunIsLive && (!plan.Open() || in.Desired == nil || in.Pipeline == names.ReleasePipeline):
		return Action{Type: Ignore}
	}

	switch why := in.outdated(); {
	case why == "":
	case !in.ByHand:
		message := fmt.Sprintf("Plan %s was withdrawn, as %s", plan.ID(), why)
		return Action{Type: Withdraw, Message: message, SkipBackoff: true}
	case !in.Seen:
		return Action{Type: Poll}
	default:
		return Action{Type: Ignore}
	}

	decision := plan.Status.PlanDecision
	switch {
	case decision.Decision == v1alpha1.PlanRejected && in.RunIsLive:
		return Action{Type: FailRun}
	case decision.Decision == v1alpha1.PlanRejected:
		return Action{Type: Stall, Message: fmt.Sprintf(
			"Plan %s was %s. Change the chart, the values or the spec, or have it approved after all: %s",
			plan.ID(), decision, Command(plan),
		)}
	case decision.Decision == v1alpha1.PlanApproved || !plan.Open():
		// A plan that was used without a decision was approved by argo resume.
		decision.Decision = v1alpha1.PlanApproved
		message := fmt.Sprintf("Plan %s was %s", plan.ID(), decision)
		return Action{Type: Proceed, Message: message, SkipBackoff: !in.RunIsLive && !in.Seen}
	case in.RunIsLive && !in.Now.Before(in.WaitUntil):
		return Action{Type: EndRun, Message: Request(plan)}
	}
	return Action{Type: Await, Message: Request(plan)}
}

// leavesGate says whether the HelmRelease has left the Pipeline that made a plan which waits or is rejected.
func (in Input) leavesGate() bool {
	unapproved := in.Plan.Open() && in.Plan.Status.Decision != v1alpha1.PlanApproved
	if !unapproved || in.ByHand || in.Deleted || in.Pipeline == "" {
		return false
	}
	planned := in.Plan.Spec.Change.Pipeline
	return in.Pipeline == names.ReleasePipeline || planned != "" && planned != in.Pipeline
}

func (in Input) gateRemovedMessage() string {
	state := "awaiting approval"
	if in.Plan.Status.Decision == v1alpha1.PlanRejected {
		state = in.Plan.Status.String()
	}
	return fmt.Sprintf("Plan %s was %s. It was withdrawn, as the annotation %s or the policy has changed: "+
		"Pipeline %s now deploys the HelmRelease without that approval",
		in.Plan.ID(), state, names.PipelineAnnotation, in.Pipeline)
}

// outdated says in a phrase why an open plan is no longer wanted, or returns "".
func (in Input) outdated() string {
	planned := in.Plan.Spec.Change.PlanInputs
	switch {
	case !in.Plan.Open():
		return ""
	case in.Deleted:
		return "the HelmRelease is being deleted"
	case in.RollbackRequested:
		return "a rollback was asked for"
	case in.Desired == nil && in.Generation > planned.Generation:
		return "the HelmRelease's spec has changed"
	case in.Desired == nil:
		return ""
	case in.RunIsLive && in.Generation < planned.Generation:
		// The controller's cache lags behind the run.
		return ""
	case in.Pipeline == names.ReleasePipeline:
		return "the HelmRelease no longer uses a gated Pipeline"
	}
	difference := InputDifference(planned, in.Desired.Inputs)
	if difference == "" && !NeedsPlan(in.Desired.Action) {
		return "no new revision is due any more"
	}
	return difference
}
