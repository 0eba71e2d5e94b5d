package status

import (
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
)

// LastRunCondition names the controller's latest run. It is the controller's memory too: Flux's API has no field
// for the attempt number, and a condition is written in one piece with the outcome.
const LastRunCondition = "LastRun"

// lastRunMessage is a stored format.
const lastRunMessage = "Attempt %d is run %s on engine %s"

// Phase is the reason of the LastRun condition.
type Phase string

// The phases of a run.
const (
	Running Phase = "Running"
	// RunningPipeline and Reported are the phases of a team's own Pipeline, before and after helmrun's steps succeed in
	// it.
	RunningPipeline Phase = "RunningPipeline"
	Reported        Phase = "Reported"

	Succeeded Phase = "Succeeded"
	// Failed means that a Helm action changed the release and failed.
	Failed Phase = "Failed"
	// Blocked means that the run failed and changed nothing.
	Blocked Phase = "Blocked"
	// Preempted means that the run gave way to another.
	Preempted Phase = "Overtaken"
	// Aborted means that the run was interrupted, died, or failed in a team's own Task.
	Aborted Phase = "Aborted"
)

// Open says whether the run's outcome is still to come.
func (p Phase) Open() bool { return p == Running || p == RunningPipeline || p == Reported }

// Run is the controller's latest run for a release. It is zero if there has been none.
type Run struct {
	Attempt int
	Name    string
	Engine  string
	Phase   Phase
	// Since is when it began if it is open, and otherwise when it ended.
	Since time.Time
}

// LastRun reads the LastRun condition.
func LastRun(hr *helmv2.HelmRelease) Run {
	condition := get(hr, LastRunCondition)
	if condition == nil {
		return Run{}
	}
	run := Run{Phase: Phase(condition.Reason), Since: condition.LastTransitionTime.Time}
	if _, err := fmt.Sscanf(condition.Message, lastRunMessage, &run.Attempt, &run.Name, &run.Engine); err != nil {
		return Run{}
	}
	return run
}

// SetLastRun writes the LastRun condition.
func SetLastRun(hr *helmv2.HelmRelease, run Run) {
	status := truth(run.Phase == Succeeded)
	if run.Phase.Open() {
		status = metav1.ConditionUnknown
	}
	set(hr, LastRunCondition, status, string(run.Phase), fmt.Sprintf(lastRunMessage, run.Attempt, run.Name, run.Engine))
}

// Abort writes the outcome of the controller's run where that run could not.
func Abort(hr *helmv2.HelmRelease, why string) Event {
	run := LastRun(hr)
	run.Phase = Aborted
	SetLastRun(hr, run)
	hr.Status.Failures++
	f := &failure.Error{Reason: RunFailed, Message: fmt.Sprintf("Run %s failed: %s", run.Name, why)}
	MarkNotReady(hr, f)
	return Event{Warning: true, Reason: string(f.Reason), Message: f.Message}
}

// closeRun notes the outcome, if the run is the controller's. failures is how many runs in a row had failed before it.
func closeRun(hr *helmv2.HelmRelease, name string, r Report, failures int64) {
	run := LastRun(hr)
	if run.Name != name || !run.Phase.Open() {
		return
	}
	switch {
	case r.Problem() == "" && run.Phase != Running:
		// The team's Tasks may fail yet, and again.
		run.Phase, hr.Status.Failures = Reported, failures
		MarkProgressing(hr, fmt.Sprintf("%s. Waiting for the rest of run %s", Ready(hr).Message, name))
	case r.Problem() == "":
		run.Phase = Succeeded
	case r.Declined:
		run.Phase, hr.Status.Failures = Blocked, failures+1
		MarkProgressing(hr, fmt.Sprintf("Run %s did nothing: %s", name, r.Problem()))
	case r.preempted():
		run.Phase = Preempted
	case r.Interrupted || slices.ContainsFunc(r.Results, func(d ActionResult) bool { return d.Interrupted }):
		run.Phase = Aborted
	case slices.ContainsFunc(r.Results, func(d ActionResult) bool { return d.Failed() && d.Stored }):
		run.Phase = Failed
	default:
		run.Phase = Blocked
	}
	SetLastRun(hr, run)
}
