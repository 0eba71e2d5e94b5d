package deploy

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/kube"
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
	var only map[kube.ID]bool
	if refs := w.driftedObjects(ctx, result.Revision); refs != nil {
		only = map[kube.ID]bool{}
		for _, ref := range refs {
			only[ref.ID()] = true
		}
	}
	corrected, err := w.helm.CorrectDriftOf(ctx, history, only)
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

// driftedPositions says where in a revision's manifest the objects are that the controller has started the run for.
// It returns nil for any other run or revision.
func (w *work) driftedPositions(revision int) []int {
	record := w.Recorder.Progress().Stored
	if record == nil || !w.StartedByController() {
		return nil
	}
	if drifted := record.Spec.Cause.Drifted; drifted != nil && drifted.Revision == revision {
		return drifted.Positions
	}
	return nil
}

// driftedObjects returns those objects. If they are not known, it returns nil, and the run looks at every object.
func (w *work) driftedObjects(ctx context.Context, revision int) []kube.Ref {
	positions := w.driftedPositions(revision)
	if len(positions) == 0 {
		return nil
	}
	all, err := w.helm.Objects(ctx, revision)
	if err != nil {
		// The look at every object reads the record too, and reports this.
		return nil
	}
	var refs []kube.Ref
	for _, position := range positions {
		if position < 0 || position >= len(all) {
			return nil
		}
		refs = append(refs, all[position])
	}
	return refs
}
