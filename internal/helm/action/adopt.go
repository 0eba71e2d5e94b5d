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

// Adopt stamps the newest revision as ours. Only the record's labels change.
func (r Release) Adopt(ctx context.Context, in Input, history decide.History) status.ActionResult {
	stamp := r.stamp(in, decide.Adopt)
	// The record's own apply_method stays as it is.
	stamp.Revision, stamp.ServerSide = history.Last().Number, history.Last().Labelled() &&
		history.Last().Labels.ServerSide
	stamp.Origin = r.Origin
	if last := history.Last(); last.BelongsTo(r.Object) && last.Labels.Hold == "" {
		stamp.Tests = last.Labels.Tests
	}
	if last := history.Last(); last.Labelled() {
		stamp.Lookups = last.Labels.Lookups
	}
	if tested := history.FluxSnapshot(r.Object); tested.HasBeenTested() {
		stamp.Tests = decide.TestsPassed
		if tested.HasTestInPhase(helmrelease.HookPhaseFailed.String()) {
			stamp.Tests = decide.TestsFailed
		}
	}
	deed := status.ActionResult{
		Type:     decide.Adopt,
		Release:  r.Target.String(),
		Revision: stamp.Revision,
		Chart:    in.Want.Chart.String(),
	}
	if err := r.relabel(ctx, stamp); err != nil {
		deed.Error = err.Error()
		return deed
	}
	deed.Stored, deed.Detail = true, "it already had this chart and these values"
	return deed
}

// relabel replaces the stamp of the record that stamp names.
func (r Release) relabel(ctx context.Context, stamp decide.ReleaseLabels) error {
	key := client.ObjectKey{Namespace: r.Target.StorageNamespace, Name: r.recordName(stamp.Revision)}
	// An update, since Helm needs no right to patch its records.
	record := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	err := r.Cluster.Client.Get(ctx, key, record)
	if err == nil {
		record.Labels = stamp.Onto(record.Labels)
		err = r.Cluster.Client.Update(ctx, record)
	}
	if err != nil {
		return fmt.Errorf("stamping Secret %s: %w", key, err)
	}
	return nil
}

// Repair marks the newest revision, which is pending and which nobody is working on, as failed.
func (r Release) Repair(ctx context.Context, last decide.Revision) status.ActionResult {
	return r.act(
		ctx,
		settings{stamp: decide.ReleaseLabels{Action: decide.Repair}},
		func(s *session, deed *status.ActionResult) error {
			record, err := r.record(ctx, last.Number)
			if err != nil {
				return err
			}
			deed.Revision, deed.Chart = record.Version, chartName(record)
			deed.Detail = fmt.Sprintf("it was left %s, and is now marked as failed", last.State)
			record.SetStatus(helmrelease.StatusFailed, fmt.Sprintf("Interrupted while %s", last.State))
			if last.Labelled() {
				last.Labels.FailureReason = decide.ReasonInterrupted
				record.Labels = last.Labels.Onto(record.Labels)
			}
			return s.config.Releases.Update(record)
		},
	)
}
