package helmrelease

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/controller/gc"
	"github.com/helmrun/helmrun/internal/controller/metrics"
	"github.com/helmrun/helmrun/internal/run/engine"
)

// pruneRuns removes the finished runs that are not to be kept. A release's runs count together, on whatever engine.
func (r *reconciler) pruneRuns(ctx context.Context) {
	byRelease, engines := map[types.NamespacedName][]engine.Finished{}, map[types.UID]engine.Engine{}
	for _, e := range r.engines {
		for _, run := range e.Finished() {
			if r.objects.watches(run.Release.Namespace) {
				byRelease[run.Release], engines[run.UID] = append(byRelease[run.Release], run), e
			}
		}
	}
	for key, runs := range byRelease {
		surplus, err := r.surplus(ctx, r.cache, key, runs)
		if len(surplus) > 0 {
			// The cache may lack a HelmRelease, or its latest status.
			surplus, err = r.surplus(ctx, r.home.Client, key, runs)
		}
		for i := 0; i < len(surplus) && err == nil; i++ {
			if err = engines[surplus[i].UID].Delete(ctx, surplus[i]); err == nil {
				r.metrics.Removed(metrics.Runs, 1)
				r.log.V(1).Info("pruned a run", "helmrelease", key.String(), "name", surplus[i].Name)
			}
		}
		if err != nil {
			// What fails for one release fails for a thousand.
			r.cleanupFailed(ctx, metrics.Runs, err, "pruning runs", "helmrelease", key.String())
			return
		}
	}
}

func (r *reconciler) surplus(
	ctx context.Context,
	from client.Reader,
	key types.NamespacedName,
	runs []engine.Finished,
) ([]engine.Finished, error) {
	if key.Namespace == "" || key.Name == "" {
		return nil, nil
	}
	hr := &helmv2.HelmRelease{}
	if err := from.Get(ctx, key, hr, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return nil, err
	} else if err != nil {
		hr = nil
	}
	retention := gc.Retention{Succeeded: r.KeepSucceededRuns, Failed: r.KeepFailedRuns, Selector: r.selector}
	return retention.Surplus(hr, runs, time.Now()), nil
}

// deleteStaleLeases removes the locks that no reconcile comes across, such as those of deleted ones.
func (r *reconciler) deleteStaleLeases(ctx context.Context) {
	removed, err := r.locks.DeleteStale(ctx, r.home.Client, r.WatchNamespace)
	for _, key := range removed {
		r.log.Info("removed a stale Lease", "lease", key.String())
	}
	r.metrics.Removed(metrics.Leases, len(removed))
	if err != nil {
		r.cleanupFailed(ctx, metrics.Leases, err, "removing stale Leases")
	}
}

func (r *reconciler) cleanupFailed(ctx context.Context, kind metrics.Garbage, err error, doing string, details ...any) {
	if ctx.Err() == nil {
		r.metrics.CleanupFailed(kind)
		r.log.Error(err, doing, details...)
	}
}
