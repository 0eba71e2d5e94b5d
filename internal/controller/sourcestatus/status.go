package sourcestatus

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source"
)

// Flux's reasons for a HelmChart, which its API module doesn't export.
const (
	sourceUnavailableReason      = "SourceUnavailable"
	invalidChartReferenceReason  = "InvalidChartReference"
	chartPullErrorReason         = "ChartPullError"
	chartPackageErrorReason      = "ChartPackageError"
	chartVerificationErrorReason = "ChartVerificationError"
)

const (
	// heldBySourceReason tells helmrun's ArtifactInStorage from source-controller's.
	heldBySourceReason = "HeldBySource"

	maxMessage = 4096
	// noFile ends the path in status.artifact, and noDigest is its digest. The CRDs require both.
	noFile, noDigest = "not-stored", "none:not-stored"
)

// statusBuilder makes the next status of a source.
type statusBuilder struct {
	*sourceObject
	now  metav1.Time
	next sourceStatus
}

// nextStatus returns the status that says what is known. It is equal to the present one if nothing has changed.
func nextStatus(s *sourceObject, health source.Health, now metav1.Time) sourceStatus {
	if health.Pending && s.Status.ObservedGeneration == s.Generation {
		return s.Status
	}
	b := &statusBuilder{sourceObject: s, now: now.Rfc3339Copy()}
	b.next.ObservedGeneration, b.next.LastHandledReconcileAt = s.Generation, s.request()
	switch {
	case health.Pending:
		b.markPending()
	case health.Suspended:
		b.markSuspended()
	case health.Err != nil:
		b.markFailed(health)
	default:
		b.markReady(health)
	}
	return b.next
}

func (b *statusBuilder) markPending() {
	const message = "Waiting for the source to answer"
	b.next.ObservedGeneration = b.Status.ObservedGeneration
	b.next.LastHandledReconcileAt = b.Status.LastHandledReconcileAt
	b.keepRevision()
	b.set(fluxmeta.ReadyCondition, metav1.ConditionUnknown, fluxmeta.ProgressingReason, message)
	b.set(fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingReason, message)
}

// markSuspended keeps the outcome of the last poll. With none there is no Ready, which kstatus takes for Current.
func (b *statusBuilder) markSuspended() {
	b.keepRevision()
	switch last := b.last(fluxmeta.ReadyCondition); last.Status {
	case metav1.ConditionTrue:
		message := "Not polled while suspended. The last poll succeeded"
		if revision := b.Status.revision(); revision != "" {
			message = fmt.Sprintf("Not polled while suspended. The last poll found revision '%s'", revision)
		}
		b.setReady(fluxmeta.SuspendedReason, message)
	case metav1.ConditionFalse:
		b.set(fluxmeta.ReadyCondition, metav1.ConditionFalse, last.Reason, last.Message)
	}
}

func (b *statusBuilder) markReady(health source.Health) {
	found, reason := health.Found, fluxmeta.SucceededReason
	revision, message := found.Revision, fmt.Sprintf("Found revision '%s'", found.Revision)
	switch {
	case b.isChart():
		revision, b.next.ObservedChartName = found.Version, found.Name
		reason = sourcev1.ChartPullSucceededReason
		if b.isPackaged() {
			reason = sourcev1.ChartPackageSucceededReason
		}
		message = fmt.Sprintf("Found chart '%s' with version '%s'", found.Name, found.Version)
	case revision == "":
		message = fmt.Sprintf("The registry %s answers. It has no index, so each release looks for its own chart",
			found.URL)
	}
	b.setRevision(revision)
	b.setReady(reason, message)
	if found.Verified != "" {
		b.set(sourcev1.SourceVerifiedCondition, metav1.ConditionTrue, fluxmeta.SucceededReason, found.Verified)
	}
}

// setReady also sets ArtifactInStorage, without which Argo CD's built-in check shows a Ready source as Degraded.
func (b *statusBuilder) setReady(reason, message string) {
	b.set(fluxmeta.ReadyCondition, metav1.ConditionTrue, reason, message)
	if !b.isStatic() {
		b.set(sourcev1.ArtifactInStorageCondition, metav1.ConditionTrue, heldBySourceReason,
			"The files are at the source, from which each run fetches them. helmrun serves no copy")
	}
}

func (b *statusBuilder) markFailed(health source.Health) {
	failed := failure.Of(health.Err, failure.SourceNotReady)
	conditionType, reason := b.classify(health, failed.Reason)
	b.keepRevision()
	b.set(fluxmeta.ReadyCondition, metav1.ConditionFalse, reason, failed.Message)
	if failed.Stalled {
		b.set(fluxmeta.StalledCondition, metav1.ConditionTrue, reason, failed.Message)
	} else {
		b.set(fluxmeta.ReconcilingCondition, metav1.ConditionTrue, fluxmeta.ProgressingWithRetryReason,
			"The last poll failed, and will be retried")
	}
	if conditionType == sourcev1.SourceVerifiedCondition {
		b.set(conditionType, metav1.ConditionFalse, reason, failed.Message)
		return
	}
	b.set(conditionType, metav1.ConditionTrue, reason, failed.Message)
	// An outage changes nothing about the last revision's signature.
	if last := b.last(sourcev1.SourceVerifiedCondition); last.ObservedGeneration == b.Generation {
		b.set(last.Type, last.Status, last.Reason, last.Message)
	}
}

// classify returns the condition and the reason under which Flux reports a failure.
func (b *statusBuilder) classify(health source.Health, reason failure.Reason) (conditionType, fluxReason string) {
	isGeneral := reason == failure.SourceNotReady || reason == failure.ArtifactFailed
	switch {
	case reason == failure.VerificationError && b.isChart():
		return sourcev1.SourceVerifiedCondition, chartVerificationErrorReason
	case reason == failure.VerificationError:
		return sourcev1.SourceVerifiedCondition, sourcev1.VerificationError
	case !isGeneral:
		return sourcev1.FetchFailedCondition, string(reason)
	case b.isChart() && health.Missing == b.Spec.SourceRef.Kind:
		return sourcev1.FetchFailedCondition, sourceUnavailableReason
	case b.isChart() && health.Lacking:
		return sourcev1.FetchFailedCondition, invalidChartReferenceReason
	case b.isPackaged() && reason == failure.ArtifactFailed:
		return sourcev1.BuildFailedCondition, chartPackageErrorReason
	}
	return sourcev1.FetchFailedCondition, b.kind.fetchFailed
}

// last returns a condition of the present status, or the zero one.
func (b *statusBuilder) last(conditionType string) metav1.Condition {
	return conditionOf(b.Status, conditionType)
}

func conditionOf(s sourceStatus, conditionType string) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(s.Conditions, conditionType), &metav1.Condition{})
}

func (b *statusBuilder) set(conditionType string, truth metav1.ConditionStatus, reason, message string) {
	since := b.now
	if last := b.last(conditionType); last.Status == truth {
		since = last.LastTransitionTime
	}
	b.next.Conditions = append(b.next.Conditions, metav1.Condition{
		Type: conditionType, Status: truth, Reason: reason, Message: status.Truncate(message, maxMessage),
		ObservedGeneration: b.Generation, LastTransitionTime: since,
	})
}

// keepRevision goes on showing the last good revision, as Flux does.
func (b *statusBuilder) keepRevision() {
	if b.Status.Artifact != nil {
		b.setRevision(b.Status.Artifact.Revision)
		b.next.ObservedChartName = b.Status.ObservedChartName
	}
}

// setRevision fills status.artifact, where the flux command looks for the revision. There is no file, so the URL is
// empty and the digest matches nothing: whoever tries to download it fails.
//
// The path must not be empty. A source-controller that takes over deletes old files from the path's folder, which
// would then be its working directory. This folder is the one that it keeps for this source.
func (b *statusBuilder) setRevision(revision string) {
	if b.isStatic() {
		return
	}
	since := b.now
	if last := b.Status.Artifact; last != nil && last.Revision == revision {
		since = last.LastUpdateTime
	}
	b.next.Artifact = &fluxmeta.Artifact{
		Revision:       revision,
		Path:           path.Join(strings.ToLower(b.kind.name), b.Namespace, b.Name, noFile),
		Digest:         noDigest,
		LastUpdateTime: since,
	}
}
