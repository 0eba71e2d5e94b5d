package deploy

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// correctDrift restores the objects of a release that is up to date, if its spec asks for that.
// It reports whether there was anything to do.
func (w *work) correctDrift(ctx context.Context, history decide.History) (status.ActionResult, bool) {
	if w.Release.GetDriftDetection().GetMode() != helmv2.DriftDetectionEnabled {
		return status.ActionResult{}, false
	}
	result := status.ActionResult{
		Type:     decide.Correct,
		Release:  w.helm.Target.String(),
		Revision: history.Last().Number,
	}
	corrected, err := w.helm.CorrectDrift(ctx, history)
	if corrected.Correctable() {
		result.Detail = w.Mask.String(corrected.Summary())
	}
	if err != nil {
		result.Error, result.Interrupted = err.Error(), ctx.Err() != nil
	}
	if result.Detail == "" && err == nil {
		w.Log.Infof("drift", "there is none to correct")
		return result, false
	}
	return result, true
}
