package action

import (
	"context"

	"helm.sh/helm/v3/pkg/action"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Upgrade upgrades the release. The values must have passed Preview, which checks them against the chart's schema.
func (r Release) Upgrade(ctx context.Context, in Input, history decide.History) status.ActionResult {
	spec := r.Object.GetUpgrade()
	labels := r.labelsFor(in, decide.Upgrade)
	labels.SecretValues = labels.SecretValues || spec.PreserveValues && history.Last().Labels.SecretValues
	method, unread := r.upgradeMethod(ctx, history)
	how := settings{
		labels: labels, method: method, after: history,
		waits: !spec.DisableWait, timeout: spec.GetTimeout(r.Object.GetTimeout()).Duration,
	}
	return r.act(ctx, how, func(s *session, result *status.ActionResult) error {
		if unread != nil {
			return unread
		}
		empty, manifest, err := s.prepare(ctx, in, history, spec.CRDs, result)
		if err != nil {
			return err
		}
		upgrade := action.NewUpgrade(s.config)
		upgrade.Namespace = r.Target.Namespace
		upgrade.Timeout = how.timeout
		upgrade.Wait, upgrade.WaitForJobs = !spec.DisableWait, !spec.DisableWaitForJobs
		upgrade.DisableHooks = spec.DisableHooks
		upgrade.CleanupOnFail = spec.CleanupOnFail
		upgrade.ResetValues, upgrade.ReuseValues = !spec.PreserveValues, spec.PreserveValues
		// To prune, Helm downloads every record again, even if there are too few for any to go.
		if limit := r.Object.GetMaxHistory(); len(history) >= limit {
			upgrade.MaxHistory = limit
		}
		upgrade.PostRenderer = manifest
		upgrade.SkipCRDs, upgrade.SkipSchemaValidation = true, true
		_, err = upgrade.Run(r.Target.Name, empty, copyValues(in.Values.Values))
		return err
	})
}
