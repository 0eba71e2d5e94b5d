package action

import (
	"context"
	"fmt"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Adopt labels the newest revision as ours. Only the record's labels change.
func (r Release) Adopt(ctx context.Context, in Input, history decide.History) status.ActionResult {
	labels := r.labelsFor(in, decide.Adopt)
	labels.Revision = history.Last().Number
	// The record's own apply_method stays as it is.
	labels.ServerSide = history.Last().Labelled() && history.Last().Labels.ServerSide
	labels.Origin = r.Origin
	if last := history.Last(); last.BelongsTo(r.Object) && last.Labels.Hold == "" {
		labels.Tests = last.Labels.Tests
	}
	if last := history.Last(); last.Labelled() {
		// A new owner does not make a revision good that has not passed its checks.
		labels.Lookups, labels.Checks = last.Labels.Lookups, last.Labels.Checks
	}
	if tested := history.FluxSnapshot(r.Object); tested.HasBeenTested() {
		labels.Tests = decide.TestsPassed
		if tested.HasTestInPhase(helmrelease.HookPhaseFailed.String()) {
			labels.Tests = decide.TestsFailed
		}
	}
	result := status.ActionResult{
		Type:     decide.Adopt,
		Release:  r.Target.String(),
		Revision: labels.Revision,
		Chart:    in.Want.Chart.String(),
	}
	if err := r.relabel(ctx, labels); err != nil {
		result.Error = err.Error()
		return result
	}
	result.Stored, result.Detail = true, "it already had this chart and these values"
	return result
}

// relabel replaces helmrun's labels on the record of revision labels.Revision.
func (r Release) relabel(ctx context.Context, labels decide.ReleaseLabels) error {
	key := client.ObjectKey{Namespace: r.Target.StorageNamespace, Name: r.recordName(labels.Revision)}
	// An update, since Helm needs no permission to patch its records.
	record := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	err := r.Cluster.Client.Get(ctx, key, record)
	if err == nil {
		record.Labels = labels.Onto(record.Labels)
		err = r.Cluster.Client.Update(ctx, record)
	}
	if err != nil {
		return fmt.Errorf("labelling Secret %s: %w", key, err)
	}
	return nil
}

// Repair marks the newest revision, which is pending and which nobody is working on, as failed.
func (r Release) Repair(ctx context.Context, last decide.Revision) status.ActionResult {
	how := settings{labels: decide.ReleaseLabels{Action: decide.Repair}}
	return r.act(ctx, how, func(s *session, result *status.ActionResult) error {
		record, err := r.record(ctx, last.Number)
		if err != nil {
			return err
		}
		result.Revision, result.Chart = record.Version, chartName(record)
		result.Detail = fmt.Sprintf("it was left %s, and is now marked as failed", last.State)
		record.SetStatus(helmrelease.StatusFailed, fmt.Sprintf("Interrupted while %s", last.State))
		if last.Labelled() {
			last.Labels.FailureReason = decide.ReasonInterrupted
			record.Labels = last.Labels.Onto(record.Labels)
		}
		return s.config.Releases.Update(record)
	})
}
