package releaserun

import (
	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// CauseOf says why the action that was decided on calls for a run.
func CauseOf(in decide.Input, next decide.Action) v1alpha1.Cause {
	hr, last := in.Release, in.History.Last()
	cause := v1alpha1.Cause{Message: next.Why, Changed: decide.ChangedInputs(hr, in.Want, last)}
	// New inputs zero the count. So does a request to reset, after which the revision tells.
	revisionFailed := last.BelongsTo(hr) && last.State == decide.Failed && len(cause.Changed) == 0
	failedBefore := hr.Status.Failures > 0 || revisionFailed && next.Type != decide.Uninstall
	switch {
	case in.Forced():
		cause.Reason = v1alpha1.CauseForced
		cause.By = forceRequester(hr)
	case failedBefore:
		cause.Reason = v1alpha1.CauseRetry
	case next.Type == decide.Install:
		cause.Reason = v1alpha1.CauseNotInstalled
	case len(cause.Changed) > 0, next.Type == decide.Uninstall && !last.State.Unfinished():
		cause.Reason = v1alpha1.CauseChanged
	default:
		cause.Reason = v1alpha1.CauseReleaseState
	}
	return cause
}
