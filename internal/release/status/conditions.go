package status

import (
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// Conditions that Flux does not put on a HelmRelease.
const (
	// SourceVerifiedCondition says who signed the chart. It is absent where no signature is checked.
	SourceVerifiedCondition = "SourceVerified"
	// SourceReadyCondition is present, and False, only while polls fail and the last good version is in use.
	SourceReadyCondition = "SourceReady"
)

const (
	// maxMessage keeps a status small, and far below the API's limit.
	maxMessage = 4096
	// maxEvent leaves room for evidence.
	maxEvent = 4 * maxMessage
	// maxProblems is for the list of a pre-flight, and is just below the API's limit.
	maxProblems = 32_000
)

func set(hr *helmv2.HelmRelease, conditionType string, status metav1.ConditionStatus, reason, message string) {
	limit := maxMessage
	if reason == string(failure.PreflightFailed) {
		limit = maxProblems
	}
	meta.SetStatusCondition(&hr.Status.Conditions, metav1.Condition{
		Type:               conditionType,
		Status:             status,
		Reason:             reason,
		Message:            Truncate(message, limit),
		ObservedGeneration: hr.Generation,
	})
}

// Truncate shortens a message that is longer than limit bytes.
func Truncate(message string, limit int) string {
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit], "") + "..."
}

func get(hr *helmv2.HelmRelease, conditionType string) *metav1.Condition {
	return meta.FindStatusCondition(hr.Status.Conditions, conditionType)
}

func remove(hr *helmv2.HelmRelease, conditionTypes ...string) {
	for _, conditionType := range conditionTypes {
		meta.RemoveStatusCondition(&hr.Status.Conditions, conditionType)
	}
}

func truth(ok bool) metav1.ConditionStatus {
	if ok {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

// Ready returns the Ready condition, or an Unknown one if there is none.
func Ready(hr *helmv2.HelmRelease) metav1.Condition {
	if ready := get(hr, fluxmeta.ReadyCondition); ready != nil {
		return *ready
	}
	return metav1.Condition{Type: fluxmeta.ReadyCondition, Status: metav1.ConditionUnknown}
}

// summary is what Ready says of the last rollout, by Flux's order of precedence.
func summary(hr *helmv2.HelmRelease) metav1.Condition {
	var sum metav1.Condition
	released := get(hr, helmv2.ReleasedCondition)
	if released != nil {
		sum = *released
	}
	test := get(hr, helmv2.TestSuccessCondition)
	if test != nil && sum.Status == metav1.ConditionTrue && !ignoresTests(hr) {
		sum = *test
	}
	checks := get(hr, MetricCheckCondition)
	if checks != nil && sum.Status == metav1.ConditionTrue && checks.Status == metav1.ConditionFalse {
		sum = *checks
	}
	if remediated := get(hr, helmv2.RemediatedCondition); remediated != nil {
		// Flux says only that it rolled back. Whoever reads this wants to know why.
		cause := ""
		if sum.Status == metav1.ConditionFalse {
			cause = ". Before that: " + sum.Message
		}
		reason := remediated.Reason
		if sum.Reason == MetricCheckFailedReason && remediated.Status == metav1.ConditionTrue {
			// No program expects Flux's reason here, so Ready can name the cause.
			reason = sum.Reason
		}
		sum = metav1.Condition{Status: metav1.ConditionFalse, Reason: reason, Message: remediated.Message + cause}
	}
	return sum
}

// MarkProgressing says that work is under way or about to be.
func MarkProgressing(hr *helmv2.HelmRelease, message string) {
	MarkReconciling(hr, message)
	set(hr, fluxmeta.ReadyCondition, metav1.ConditionUnknown, fluxmeta.ProgressingReason, message)
}

// MarkReconciling is MarkProgressing for work that leaves the release's revision, and so Ready, as it is.
func MarkReconciling(hr *helmv2.HelmRelease, message string) {
	remove(hr, fluxmeta.StalledCondition)
	set(hr, fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingReason, message)
}

// MarkNotReady says that the release can't go on, and why.
func MarkNotReady(hr *helmv2.HelmRelease, f *failure.Error) {
	if f.Reason == failure.VerificationError {
		MarkRefused(hr, f)
	}
	if f.Field == failure.KubeConfig {
		// The reason AccessDenied alone does not say that the release was never reached. The monitor lifts this.
		MarkUnreachable(hr, f)
	}
	set(hr, fluxmeta.ReadyCondition, metav1.ConditionFalse, string(f.Reason), f.Message)
	if f.Stalled {
		stall(hr, f)
	} else {
		retry(hr, f.Message)
	}
}

func stall(hr *helmv2.HelmRelease, f *failure.Error) {
	remove(hr, fluxmeta.ReconcilingCondition)
	set(hr, fluxmeta.StalledCondition, metav1.ConditionTrue, string(f.Reason), f.Message)
	hr.Status.ObservedGeneration = hr.Generation
}

func retry(hr *helmv2.HelmRelease, message string) {
	remove(hr, fluxmeta.StalledCondition)
	set(hr, fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingWithRetryReason, message)
}

// Source notes who signed the chart, and whether its source still answers. Call it once Ready is set.
func Source(hr *helmv2.HelmRelease, chart artifact.Chart, pollErr error) {
	verified(hr, chart)
	Poll(hr, pollErr)
	if ready := Ready(hr); pollErr != nil && ready.Status == metav1.ConditionTrue {
		message := ready.Message + ". The last poll of its source failed: " + get(hr, SourceReadyCondition).Message
		set(hr, ready.Type, ready.Status, ready.Reason, message)
	}
}

// Poll notes whether the source still answers, and leaves Ready alone.
func Poll(hr *helmv2.HelmRelease, pollErr error) {
	if pollErr == nil {
		remove(hr, SourceReadyCondition)
		return
	}
	f := failure.Of(pollErr, failure.SourceNotReady)
	set(hr, SourceReadyCondition, metav1.ConditionFalse, string(f.Reason), f.Message)
}

func verified(hr *helmv2.HelmRelease, chart artifact.Chart) {
	if chart.Verified == "" {
		remove(hr, SourceVerifiedCondition)
		return
	}
	set(hr, SourceVerifiedCondition, metav1.ConditionTrue, fluxmeta.SucceededReason, chart.Verified)
}

// MarkRefused says that a signature check has failed, and leaves Ready alone.
func MarkRefused(hr *helmv2.HelmRelease, f *failure.Error) {
	set(hr, SourceVerifiedCondition, metav1.ConditionFalse, string(f.Reason), f.Message)
}

// Refused says whether the last signature check of hr's chart or values files has failed.
// What had passed one before may then not stand in for its source.
func Refused(hr *helmv2.HelmRelease) bool {
	return meta.IsStatusConditionFalse(hr.Status.Conditions, SourceVerifiedCondition)
}

// PollFailing says whether hr's status already tells of a failed poll.
func PollFailing(hr *helmv2.HelmRelease) bool { return get(hr, SourceReadyCondition) != nil }

// Suspended says that the spec has been seen, and that nothing is under way.
func Suspended(hr *helmv2.HelmRelease) {
	remove(hr, fluxmeta.ReconcilingCondition)
	hr.Status.ObservedGeneration = hr.Generation
}

// StalledByRun says whether hr is stalled, and its last run has stopped without changing anything.
func StalledByRun(hr *helmv2.HelmRelease) bool {
	stalled := get(hr, fluxmeta.StalledCondition)
	if stalled == nil || LastRun(hr).Phase != v1alpha1.RunBlocked {
		return false
	}
	return stalled.Reason == string(protect.DataAtRisk) || stalled.Reason == string(failure.AccessDenied)
}

// Held says whether hr's status tells of a hold.
func Held(hr *helmv2.HelmRelease) bool {
	stalled := get(hr, fluxmeta.StalledCondition)
	return stalled != nil && stalled.Reason == string(decide.Held)
}

// StillHeld keeps telling of the hold, while err makes it impossible to know whether the desired state has changed.
func StillHeld(hr *helmv2.HelmRelease, err error) {
	hold := &failure.Error{Reason: decide.Held, Message: get(hr, fluxmeta.StalledCondition).Message}
	stall(hr, hold)
	set(
		hr,
		fluxmeta.ReadyCondition,
		metav1.ConditionFalse,
		string(hold.Reason),
		hold.Message+". Meanwhile: "+err.Error(),
	)
}
