package status

import (
	"cmp"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/postrenderdigest"
)

// fold writes a report into hr's status: attempts, counters, history, and the conditions of single actions.
func fold(hr *helmv2.HelmRelease, r Report) {
	if want, ok := r.Want(); ok {
		decide.Begin(hr, want)
		verified(hr, want.Chart)
	}
	for _, result := range r.Results {
		foldResult(hr, result)
		if r.Chart != nil && (result.Type == decide.Install || result.Type == decide.Upgrade) && result.Stored {
			hr.Status.LastAttemptedRevision = r.Chart.Version
		}
	}
	if r.Observed != nil {
		Observe(hr, *r.Observed, r.Chart)
	}
}

// WithReport returns a copy of hr whose status has what the report tells.
// Steps decide on that, as the controller will after the run.
func WithReport(hr *helmv2.HelmRelease, r Report) *helmv2.HelmRelease {
	hr = hr.DeepCopy()
	fold(hr, r)
	return hr
}

// Decide returns what a release with this history needs after everything in the report.
func Decide(hr *helmv2.HelmRelease, r Report, history decide.History, unlocked bool) decide.Action {
	want, _ := r.Want()
	return decide.Next(decide.Input{
		Release:  WithReport(hr, r),
		Want:     want,
		History:  history,
		Now:      time.Now(),
		Unlocked: unlocked,
	})
}

func foldResult(hr *helmv2.HelmRelease, d ActionResult) {
	ok, spends := d.Error == "", d.Failed() && d.Stored && !d.Interrupted
	switch d.Type {
	case decide.Install, decide.Upgrade:
		decide.SpendForce(hr)
		remove(hr, helmv2.TestSuccessCondition, MetricCheckCondition, helmv2.RemediatedCondition)
		set(hr, helmv2.ReleasedCondition, truth(ok), d.Reason(), d.Message())
		hr.Status.LastAttemptedReleaseAction = helmv2.ReleaseAction(d.Type)
		hr.Status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: d.Duration}
		if d.Stored {
			hr.Status.ObservedPostRenderersDigest, hr.Status.ObservedCommonMetadataDigest = postrenderdigest.Of(hr)
		}
		if ok && hr.GetTest().Enable {
			set(
				hr,
				helmv2.TestSuccessCondition,
				metav1.ConditionUnknown,
				AwaitingTestsReason,
				"Awaiting the tests of release "+d.Release,
			)
		}
	case decide.Test:
		if !d.Interrupted {
			set(hr, helmv2.TestSuccessCondition, truth(ok), d.Reason(), d.Message())
		}
	case decide.CheckMetrics:
		foldChecks(hr, d)
	case decide.Correct:
		// The Drifted condition is the monitor's.
		return
	case decide.Rollback, decide.Purge:
		set(hr, helmv2.RemediatedCondition, truth(ok), d.Reason(), d.Message())
		return
	case decide.Uninstall:
		remove(hr, helmv2.TestSuccessCondition, MetricCheckCondition, helmv2.RemediatedCondition)
		set(hr, helmv2.ReleasedCondition, metav1.ConditionFalse, d.Reason(), d.Message())
		if ok {
			hr.Status.History, hr.Status.Inventory, hr.Status.StorageNamespace = nil, nil, ""
		}
		return
	default:
		if !ok || d.Type == decide.Repair {
			set(hr, helmv2.ReleasedCondition, metav1.ConditionFalse, d.Reason(), d.Message())
		}
		return
	}
	if !spends {
		return
	}
	// Neither an adopted release, which has no action of its own to blame, nor an upgrade whose run died before it
	// wrote the status, may be uninstalled as a failed install.
	if hr.GetActiveRemediation() == nil || d.Follows == decide.Upgrade {
		hr.Status.LastAttemptedReleaseAction = helmv2.ReleaseActionUpgrade
	}
	hr.GetActiveRemediation().IncrementFailureCount(hr)
}

// Conclude folds a finished run's report into hr's status and sums it up. It returns the events to record.
func Conclude(hr *helmv2.HelmRelease, run Run, r Report) []Event {
	var events []Event
	failures := hr.Status.Failures
	if !r.Declined {
		next := decide.Action{}
		if _, ok := r.Want(); ok && r.Observed != nil {
			next = Decide(hr, r, r.Observed.History, false)
		} else if r.Observed != nil && rolledBack(r.Observed.History.Last()) {
			next = decide.Action{Type: decide.Refuse, Failure: decide.HoldFailure(hr, r.Observed.History.Last())}
		}
		fold(hr, r)
		events = sumUp(hr, r, next)
	} else if r.Failure != nil {
		events = []Event{{Warning: true, Reason: RunDeclinedReason, Message: r.Failure.Message}}
	}
	closeRun(hr, run, r, failures)
	return events
}

// rolledBack says whether a rollback that was asked for has come to an end, good or bad.
func rolledBack(last decide.Revision) bool {
	return last.Held() && !last.State.Unfinished() && last.Labels.FailureReason != decide.ReasonInterrupted
}

func sumUp(hr *helmv2.HelmRelease, r Report, next decide.Action) []Event {
	var events []Event
	for _, result := range r.Results {
		events = append(events, KeptEvents(result.Release, result.Kept)...)
		events = append(events, result.event())
	}
	if r.Problem() == "" || r.preempted() {
		hr.Status.Failures = 0
	} else {
		hr.Status.Failures++
	}
	failedUnstored := slices.ContainsFunc(r.Results, func(d ActionResult) bool {
		return d.Failed() && !d.Stored && d.Type != decide.Correct
	})
	switch {
	case r.preempted():
		MarkProgressing(hr, r.Problem())
	case r.Failure != nil && next.Type != decide.Refuse:
		MarkNotReady(hr, r.Failure)
		events = append(events, Event{Warning: true, Reason: string(r.Failure.Reason), Message: r.Failure.Message})
	case r.OnlyCorrects:
		// Ready goes on telling of the change that waits.
	case next.Type == decide.None && !failedUnstored:
		// A failed correction of drift leaves the release Ready, but the run has failed.
		failures := hr.Status.Failures
		MarkInSync(hr, r.Observed.History.Last())
		if r.Action() == decide.Correct {
			hr.Status.Failures = failures
		}
	case next.Type == decide.Refuse:
		MarkStalled(hr, next.Failure)
		events = append(events, Event{
			Warning: true,
			Reason:  string(next.Failure.Reason),
			Message: next.Failure.Message,
		})
	case r.Problem() == "" && r.Action() == decide.Uninstall:
		sum := summary(hr)
		remove(hr, fluxmeta.ReconcilingCondition, fluxmeta.StalledCondition)
		set(hr, fluxmeta.ReadyCondition, metav1.ConditionFalse, sum.Reason, sum.Message)
	default:
		MarkRetrying(hr, cmp.Or(r.Problem(), "The run ended with work left to do"))
	}
	return events
}

// MarkRetrying says that more is to be done. Ready tells of the last action if that failed, and otherwise has message.
func MarkRetrying(hr *helmv2.HelmRelease, message string) {
	sum := summary(hr)
	if sum.Status != metav1.ConditionFalse {
		sum = metav1.Condition{Status: metav1.ConditionUnknown, Reason: fluxmeta.ProgressingReason, Message: message}
	}
	set(hr, fluxmeta.ReadyCondition, sum.Status, sum.Reason, sum.Message)
	retry(hr, sum.Message)
}
