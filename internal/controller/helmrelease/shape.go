package helmrelease

import (
	"github.com/helmrun/helmrun/internal/platform/names"
)

// crowd is how many live runs count as a queue. Their pods wait for each other in Tekton and the kubelet long before
// --max-busy-runs is reached, and the first runs of a burst start before there is anyone to wait behind them.
const crowd = 5

// wantsCompact says whether the run that has just been admitted should have all its steps in one container.
func (r *reconcileRequest) wantsCompact() bool {
	live, queued := r.scheduler.Count()
	return isCompact(r.hr.Annotations[names.ShapeAnnotation], r.RunShape, live, queued)
}

// isCompact passes over an annotation that names no shape. That stalls a release, but never its rollback or deletion.
func isCompact(annotation, flag string, live, queued int) bool {
	for _, shape := range []string{annotation, flag} {
		if shape == names.CompactShape || shape == names.SeparateShape {
			return shape == names.CompactShape
		} else if shape == names.AutoShape {
			break
		}
	}
	return queued > 0 || live >= crowd
}
