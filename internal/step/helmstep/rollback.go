package helmstep

import (
	"context"

	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/status"
	"github.com/helmrun/helmrun/internal/step"
)

// Rollback remediates a failed release as its spec says: by rolling it back, or by uninstalling it.
func Rollback(ctx context.Context, s *step.Step) error {
	if (s.Report.Failure != nil || s.Report.Observed == nil) && s.Skips() {
		return nil
	}
	history, err := observed(s)
	if err != nil {
		return err
	}
	next := status.Decide(s.Release, s.Report, history, s.Unlocked)
	if next.Verb != plan.Rollback && next.Verb != plan.Purge || ctx.Err() != nil {
		s.Log.Infof("skipped", "no remediation is due")
		return nil
	}
	w, err := openRendered(ctx, s)
	if err != nil {
		return err
	}
	if ctx, err = s.Hold(ctx); err != nil {
		return err
	}
	s.Log.Infof("plan", "%s, as %s", next.Verb, next.Why)
	if next.Verb == plan.Rollback {
		return w.conclude(ctx, w.helm.Rollback(ctx, history, next.Revision), nil)
	}
	deed, removed := w.helm.Uninstall(ctx, plan.Purge, history)
	return w.conclude(ctx, deed, removed)
}
