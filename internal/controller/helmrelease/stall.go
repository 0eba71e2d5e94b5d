package helmrelease

import (
	"fmt"
	"maps"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Only a run can find that a change puts data at risk or lacks a permission, since that takes a render. The release
// then stays stalled until something changes that the finding rests on, or a reconcile is asked for. After a restart,
// one more run finds out whether it still holds.

// stallStands says whether another run would only stall as the last one did. wanted is the key of the desired state.
func (r *reconcileRequest) stallStands(rules policy.Policy, wanted string) bool {
	// The note of a wait is removed as the run starts, and no finding rests on it.
	annotations := maps.Clone(r.hr.Annotations)
	delete(annotations, names.WaitingAnnotation)
	r.wantedInputs = decide.ShortDigest(wanted, fmt.Sprint(r.hr.Generation, annotations, rules))
	return status.StalledByRun(r.hr) && r.scheduler.Tried(keyOf(r.hr), r.wantedInputs)
}
