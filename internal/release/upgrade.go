package release

import (
	"context"

	"helm.sh/helm/v3/pkg/action"

	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/status"
)

// Upgrade upgrades the release. The values must have passed Preview, which checks them against the chart's schema.
func (r Release) Upgrade(ctx context.Context, in Input, history plan.History) status.Deed {
	spec := r.Object.GetUpgrade()
	stamp := r.stamp(in, plan.Upgrade)
	stamp.ServerSide = serverSide(spec.ServerSideApply, history.Last())
	stamp.SecretValues = stamp.SecretValues || spec.PreserveValues && history.Last().Stamp.SecretValues
	how := settings{stamp: stamp, waits: !spec.DisableWait, unvalidated: spec.DisableOpenAPIValidation, after: history}
	return r.act(ctx, how, func(s *session, deed *status.Deed) error {
		empty, manifest, err := s.prepare(ctx, in, history, spec.CRDs, deed)
		if err != nil {
			return err
		}
		upgrade := action.NewUpgrade(s.config)
		upgrade.Namespace = r.Target.Namespace
		upgrade.Timeout = spec.GetTimeout(r.Object.GetTimeout()).Duration
		upgrade.Wait, upgrade.WaitForJobs = !spec.DisableWait, !spec.DisableWaitForJobs
		upgrade.DisableHooks = spec.DisableHooks
		upgrade.TakeOwnership = !spec.DisableTakeOwnership
		upgrade.Force, upgrade.CleanupOnFail = spec.Force, spec.CleanupOnFail
		upgrade.ResetValues, upgrade.ReuseValues = !spec.PreserveValues, spec.PreserveValues
		upgrade.MaxHistory = r.Object.GetMaxHistory()
		upgrade.PostRenderer = manifest
		upgrade.SkipCRDs, upgrade.SkipSchemaValidation = true, true
		_, err = upgrade.Run(r.Target.Name, empty, copyValues(in.Values.Values))
		return err
	})
}
