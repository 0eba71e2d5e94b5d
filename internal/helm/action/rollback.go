package action

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Rollback makes a new revision out of the one numbered to, whose content must be in history.
func (r Release) Rollback(ctx context.Context, history decide.History, to int, hold decide.Hold) status.ActionResult {
	spec := r.Object.GetRollback()
	target := history.Content(to)
	r.Target.Namespace = history.Last().NamespaceOr(r.Target.Namespace)
	labels := decide.OwnerLabels(r.Object)
	if target.Labelled() {
		labels.ChartName = target.Labels.ChartName
		labels.ChartLocation, labels.ChartCopy = target.Labels.ChartLocation, target.Labels.ChartCopy
		labels.Chart = target.Labels.Chart
		labels.Values = target.Labels.Values
		labels.PostRender = target.Labels.PostRender
		labels.Sources, labels.Lookups = target.Labels.Sources, target.Labels.Lookups
	}
	labels.Action, labels.Namespace = decide.Rollback, r.Target.Namespace
	labels.SecretValues = target.HasSecretValues(r.Object) || history.Last().Labels.SecretValues
	labels.RollbackTo = to
	if hold.Key != "" {
		labels.Hold, labels.HeldOff, labels.Force = hold.Key, hold.HeldOff, decide.ForceDigest(r.Object)
		if by := names.LabelValue(hold.By); len(validation.IsValidLabelValue(by)) == 0 {
			labels.HeldBy = by
		}
	}

	method, unread := r.methodAfter(ctx, target, spec.ServerSideApply, spec.Force)
	how := settings{
		labels: labels, method: method, after: history,
		waits: !spec.DisableWait, timeout: spec.GetTimeout(r.Object.GetTimeout()).Duration,
	}
	return r.act(ctx, how, func(s *session, result *status.ActionResult) error {
		if unread != nil {
			return unread
		}
		if spec.Recreate { //nolint:staticcheck // Deprecated, but users' YAML still has it.
			r.Log.Warnf("spec.rollback.recreate has no effect, as in Flux")
		}
		result.Detail = fmt.Sprintf("back to revision %d", to)
		s.store.prepare = func(record *helmrelease.Release) error { return s.admit(ctx, record, storedCRDs(record)) }
		rollback := action.NewRollback(s.config)
		rollback.Version = target.Number
		rollback.Timeout = how.timeout
		rollback.Wait, rollback.WaitForJobs = !spec.DisableWait, !spec.DisableWaitForJobs
		rollback.DisableHooks = spec.DisableHooks
		rollback.CleanupOnFail = spec.CleanupOnFail
		rollback.MaxHistory = r.Object.GetMaxHistory()
		err := rollback.Run(r.Target.Name)
		// When a hook fails, Helm leaves the record pending.
		if record := s.store.created; err != nil && record != nil && record.Info.Status.IsPending() {
			record.SetStatus(helmrelease.StatusFailed, "Rollback failed: "+err.Error())
			err = errors.Join(err, s.config.Releases.Update(record))
		}
		return err
	})
}
