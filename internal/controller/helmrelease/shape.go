package helmrelease

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
)

// crowd is how many live runs count as a queue. Their pods wait for each other in Tekton and the kubelet long before
// --max-busy-runs is reached, and the first runs of a burst start before there is anyone to wait behind them.
const crowd = 5

// wantsCompact says whether the run that has just been admitted should have all its steps in one container.
// Call it before the status tells of that run.
func (r *reconcileRequest) wantsCompact(ctx context.Context) bool {
	queueing := isCrowd(r.scheduler.Count()) || r.queuesByDependsOn(ctx)
	return isCompact(r.hr.Annotations[names.ShapeAnnotation], r.RunShape, queueing)
}

func isCrowd(live, queued int) bool { return queued > 0 || live >= crowd }

// queuesByDependsOn says whether the release has waited for a dependency, or one of its dependents waits.
func (r *reconcileRequest) queuesByDependsOn(ctx context.Context) bool {
	dependents := r.list(ctx, client.MatchingFields{usesIndex: use(helmv2.HelmReleaseKind, keyOf(r.hr))})
	return waitsForDependency(r.stored) || slices.ContainsFunc(dependents, func(hr helmv2.HelmRelease) bool {
		// A change that the controller has yet to look at will wait in its turn.
		unseen := !hr.Spec.Suspend && status.Ready(&hr).ObservedGeneration != hr.Generation
		return unseen || waitsForDependency(&hr)
	})
}

func waitsForDependency(hr *helmv2.HelmRelease) bool {
	wait := status.Waiting(hr)
	return len(hr.Spec.DependsOn) > 0 && wait != nil && wait.For == status.ForDependency
}

// isCompact passes over an annotation that names no shape. That stalls a release, but never its rollback or deletion.
func isCompact(annotation, flag string, queueing bool) bool {
	for _, shape := range []string{annotation, flag} {
		if shape == names.CompactShape || shape == names.SeparateShape {
			return shape == names.CompactShape
		} else if shape == names.AutoShape {
			break
		}
	}
	return queueing
}
