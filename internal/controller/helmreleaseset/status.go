package helmreleaseset

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmrun/helmrun/internal/release/releaseset"
)

// summarize owns the counts, the current wave and the condition Ready. It reads only the cache.
func (c *Controller) summarize(ctx context.Context, r reconcile.Request) (reconcile.Result, error) {
	stored, err := c.get(ctx, c.cache, r.NamespacedName)
	if stored == nil {
		return result(0, err)
	}
	releases, err := c.releases(ctx, r.Namespace)
	if err != nil {
		return result(0, err)
	}
	set := stored.DeepCopy()
	var observed releaseset.Observation
	if !set.DeletionTimestamp.IsZero() {
		observed.Leavers = releaseset.Children(set, releases)
	} else if seen, err := c.clusters.in(ctx, r.Namespace); err != nil {
		observed = releaseset.ObserveChildren(set, releases)
	} else {
		// The rollout tells of a mistake, as it does of clusters that can't be found.
		observed, _ = releaseset.Observe(set, seen.clusters, releases)
	}
	releaseset.Summarize(set, observed, c.Monitor)
	return result(0, c.commit(ctx, stored, set))
}
