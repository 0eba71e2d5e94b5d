package status

import (
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
)

// LastRunCondition tells of the controller's latest run. Its reason is the run's phase, which is thus written in one
// piece with the outcome. Its message is for people: the run's ReleaseRun has the same facts as fields.
const LastRunCondition = "LastRun"

// RunState is what the LastRun condition says. It is zero if the controller has started no run.
type RunState struct {
	Phase v1alpha1.RunPhase
	// Since is when the run began if it is open, and otherwise when it ended.
	Since time.Time
}

// IsLaterThan says whether the condition is known to be about a later run than one that its engine has ended at
// that time. A run writes its outcome before it ends, but the next may begin within the same second.
func (s RunState) IsLaterThan(ended time.Time) bool {
	return !ended.IsZero() && (s.Since.After(ended) || s.Phase.Open() && s.Since.Equal(ended))
}

// Run is a run of a HelmRelease.
type Run struct {
	// Attempt is 0 unless the controller has started the run.
	Attempt int
	Name    string
	Engine  string
	Phase   v1alpha1.RunPhase
	Since   time.Time
}

// LastRun reads the LastRun condition.
func LastRun(hr *helmv2.HelmRelease) RunState {
	condition := get(hr, LastRunCondition)
	if condition == nil {
		return RunState{}
	}
	return RunState{Phase: v1alpha1.RunPhase(condition.Reason), Since: condition.LastTransitionTime.Time}
}

// SetLastRun writes the LastRun condition.
func SetLastRun(hr *helmv2.HelmRelease, run Run) {
	// The steps of an older helmrun, whose run may be in flight during an upgrade, rely on these words.
	setLastRun(hr, run.Phase, fmt.Sprintf("Attempt %d is run %s on engine %s", run.Attempt, run.Name, run.Engine))
}

// SetRunPhase moves the controller's latest run on to another phase.
func SetRunPhase(hr *helmv2.HelmRelease, phase v1alpha1.RunPhase) {
	if condition := get(hr, LastRunCondition); condition != nil {
		setLastRun(hr, phase, condition.Message)
	}
}

func setLastRun(hr *helmv2.HelmRelease, phase v1alpha1.RunPhase, message string) {
	status := truth(phase == v1alpha1.RunSucceeded)
	if phase.Open() {
		status = metav1.ConditionUnknown
	}
	set(hr, LastRunCondition, status, string(phase), message)
}

// Awaited says whether the controller is still waiting for this run. The condition's time tells it from a later one:
// a run can be given up for dead only after its pod has started, which takes longer than that time's precision.
func (run Run) Awaited(hr *helmv2.HelmRelease) bool {
	last := LastRun(hr)
	return run.Attempt > 0 && last.Phase.Open() && last.Since.Unix() == run.Since.Unix()
}

// Abort writes the outcome of the controller's run where that run could not. Its name may be unknown.
func Abort(hr *helmv2.HelmRelease, run, why string) Event {
	SetRunPhase(hr, v1alpha1.RunAborted)
	interruptChecks(hr)
	hr.Status.Failures++
	f := &failure.Error{Reason: RunFailed, Message: fmt.Sprintf("Run %s failed: %s", run, why)}
	if run == "" {
		f.Message = "The last run failed: " + why
	}
	MarkNotReady(hr, f)
	return Event{Warning: true, Reason: string(f.Reason), Message: f.Message}
}

// Outcome returns the phase in which helmrun's steps leave a run that was in the phase before.
func (r Report) Outcome(before v1alpha1.RunPhase) v1alpha1.RunPhase {
	switch {
	case r.Problem() == "" && (before == v1alpha1.RunRunningPipeline || before == v1alpha1.RunReported):
		return v1alpha1.RunReported
	case r.Problem() == "":
		return v1alpha1.RunSucceeded
	case r.Declined:
		return v1alpha1.RunBlocked
	case r.preempted():
		return v1alpha1.RunPreempted
	case r.Interrupted || slices.ContainsFunc(r.Results, func(d ActionResult) bool { return d.Interrupted }):
		return v1alpha1.RunAborted
	case slices.ContainsFunc(r.Results, func(d ActionResult) bool { return d.Failed() && d.Stored }):
		return v1alpha1.RunFailed
	}
	return v1alpha1.RunBlocked
}

// closeRun notes the outcome, if the run is the controller's. failures is how many runs in a row had failed before it.
func closeRun(hr *helmv2.HelmRelease, run Run, r Report, failures int64) {
	if !run.Awaited(hr) {
		return
	}
	phase := r.Outcome(LastRun(hr).Phase)
	switch {
	case phase == v1alpha1.RunReported:
		// The team's Tasks may fail yet, and again.
		hr.Status.Failures = failures
		MarkProgressing(hr, fmt.Sprintf("%s. Waiting for the rest of run %s", Ready(hr).Message, run.Name))
	case phase == v1alpha1.RunBlocked && r.Declined:
		hr.Status.Failures = failures + 1
		MarkProgressing(hr, fmt.Sprintf("Run %s did nothing: %s", run.Name, r.Problem()))
	}
	SetRunPhase(hr, phase)
}
