package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/status"
)

// Rollback makes a new revision out of the one numbered to, which must be in history.
func (r Release) Rollback(ctx context.Context, history plan.History, to int) status.Deed {
	spec := r.Object.GetRollback()
	target := history[slices.IndexFunc(history, func(r plan.Revision) bool { return r.Number == to })]
	stamp := plan.OwnerStamp(r.Object)
	if target.Stamped() {
		stamp.Chart, stamp.Values, stamp.PostRender = target.Stamp.Chart, target.Stamp.Values, target.Stamp.PostRender
	}
	stamp.Action, stamp.Namespace, stamp.ServerSide = plan.Rollback, r.Target.Namespace, serverSide(spec.ServerSideApply, target)
	stamp.SecretValues = target.Stamp.SecretValues || history.Last().Stamp.SecretValues

	return r.act(ctx, settings{stamp: stamp, waits: !spec.DisableWait}, func(s *session, deed *status.Deed) error {
		if spec.Recreate {
			r.Log.Warnf("spec.rollback.recreate has no effect, as in Flux")
		}
		s.store.prepare = func(record *helmrelease.Release) error {
			s.store.stamp.ChartName = plan.ShortDigest(record.Chart.Name())
			return nil
		}
		deed.Detail = fmt.Sprintf("back to revision %d", to)
		rollback := action.NewRollback(s.config)
		rollback.Version = to
		rollback.Timeout = spec.GetTimeout(r.Object.GetTimeout()).Duration
		rollback.Wait, rollback.WaitForJobs = !spec.DisableWait, !spec.DisableWaitForJobs
		rollback.DisableHooks = spec.DisableHooks
		rollback.Force, rollback.CleanupOnFail = spec.Force, spec.CleanupOnFail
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
