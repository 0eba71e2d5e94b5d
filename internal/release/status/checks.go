package status

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientretry "k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// MetricCheckCondition tells of the MetricChecks of the last install or upgrade. It is absent where there were none.
const MetricCheckCondition = "MetricCheckSuccess"

// Reasons of that condition, and of events.
const (
	// AwaitingMetricsReason is also Ready's, for as long as a run only takes readings.
	AwaitingMetricsReason      = "AwaitingMetrics"
	MetricCheckSucceededReason = "MetricCheckSucceeded"
	// MetricCheckFailedReason is also Ready's, before and after a remediation.
	MetricCheckFailedReason = "MetricCheckFailed"
	// MetricCheckInterruptedReason means that the readings ended with no verdict.
	MetricCheckInterruptedReason = "MetricCheckInterrupted"
	// MetricCheckSkippedReason is only that of an event.
	MetricCheckSkippedReason = "MetricCheckSkipped"
)

// AwaitsMetrics says whether hr's run does nothing but take readings.
func AwaitsMetrics(hr *helmv2.HelmRelease) bool { return Ready(hr).Reason == AwaitingMetricsReason }

// MarkAwaitingMetrics says that a run has begun to take readings. That takes long, so it also tells what the run has
// done so far. All of that has succeeded, so nothing is counted twice when the run concludes.
func MarkAwaitingMetrics(hr *helmv2.HelmRelease, r Report, message string) {
	fold(hr, r)
	MarkReconciling(hr, message)
	set(hr, MetricCheckCondition, metav1.ConditionUnknown, AwaitingMetricsReason, message)
	set(hr, fluxmeta.ReadyCondition, metav1.ConditionUnknown, AwaitingMetricsReason, message)
}

// MarkChecked says that the readings are over, and that the run goes on with what follows from them.
func MarkChecked(hr *helmv2.HelmRelease, result ActionResult) {
	setCheckCondition(hr, result)
	MarkProgressing(hr, result.Message())
}

func setCheckCondition(hr *helmv2.HelmRelease, result ActionResult) {
	if result.Skipped {
		remove(hr, MetricCheckCondition)
		return
	}
	if result.Interrupted {
		set(hr, MetricCheckCondition, metav1.ConditionUnknown, MetricCheckInterruptedReason, result.Message())
		return
	}
	set(hr, MetricCheckCondition, truth(result.Error == ""), result.Reason(), result.Message())
}

// foldChecks also tells of the action that made the revision, whose run may have died before it could.
func foldChecks(hr *helmv2.HelmRelease, result ActionResult) {
	setCheckCondition(hr, result)
	if result.Follows == "" {
		return
	}
	made := ActionResult{Type: result.Follows, Release: result.Release, Revision: result.Revision, Chart: result.Chart}
	remove(hr, helmv2.RemediatedCondition)
	set(hr, helmv2.ReleasedCondition, metav1.ConditionTrue, made.Reason(), made.Message())
	hr.Status.LastAttemptedReleaseAction = helmv2.ReleaseAction(result.Follows)
}

// interruptChecks is for a run that has died while it took readings.
func interruptChecks(hr *helmv2.HelmRelease) {
	if checks := get(hr, MetricCheckCondition); checks != nil && checks.Reason == AwaitingMetricsReason {
		const message = "The run ended with no verdict, so the readings start again"
		set(hr, MetricCheckCondition, metav1.ConditionUnknown, MetricCheckInterruptedReason, message)
	}
}

func checksInSync(hr *helmv2.HelmRelease, done ActionResult, result decide.CheckResult) {
	if result != decide.ChecksPassed {
		remove(hr, MetricCheckCondition)
		return
	}
	done.Type = decide.CheckMetrics
	message := done.Message()
	if known := get(hr, MetricCheckCondition); known != nil && known.Status == metav1.ConditionTrue {
		message = known.Message
	}
	set(hr, MetricCheckCondition, metav1.ConditionTrue, done.Reason(), message)
}

// PublishWait notes the details of a run's wait on the live HelmRelease. Call it before the status tells of the wait.
func PublishWait(ctx context.Context, c client.Client, seen *helmv2.HelmRelease, wait Wait) error {
	noted := seen.DeepCopy()
	delete(noted.Annotations, names.WaitingAnnotation)
	before := noted.DeepCopy()
	NoteWait(noted, wait)
	if err := c.Patch(ctx, noted, client.MergeFrom(before), client.FieldOwner(names.FieldManager)); err != nil {
		return fmt.Errorf("annotating HelmRelease %s: %w", client.ObjectKeyFromObject(seen), err)
	}
	return nil
}

// PublishProgress changes the status of the live HelmRelease in the middle of a run, which has read it as seen.
// It leaves the status of a later spec alone.
func PublishProgress(
	ctx context.Context, c client.Client, seen *helmv2.HelmRelease, mark func(*helmv2.HelmRelease),
) error {
	key := client.ObjectKeyFromObject(seen)
	err := clientretry.RetryOnConflict(clientretry.DefaultBackoff, func() error {
		live := &helmv2.HelmRelease{}
		if err := c.Get(ctx, key, live); err != nil {
			return client.IgnoreNotFound(err)
		}
		if live.UID != seen.UID || live.Status.LastAttemptedGeneration > seen.Generation {
			return nil
		}
		marked, written := seen.DeepCopy(), live.DeepCopy()
		marked.Status = *live.Status.DeepCopy()
		mark(marked)
		written.Status = marked.Status
		_, err := Patch(ctx, c, live, written)
		return err
	})
	if err != nil {
		return fmt.Errorf("writing the status of HelmRelease %s: %w", key, err)
	}
	return nil
}
