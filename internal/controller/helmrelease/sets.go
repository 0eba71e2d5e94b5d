package helmrelease

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/controller/helmreleaseset"
)

// newSets needs the poller and the monitor, and must follow startPosting.
func (r *reconciler) newSets() *helmreleaseset.Controller {
	return &helmreleaseset.Controller{
		Home:           r.home,
		Log:            r.log,
		Namespace:      r.Namespace,
		WatchNamespace: r.WatchNamespace,
		Selector:       r.selector,
		Engines:        r.Engines,
		Poller:         r.poller,
		Limits:         r.Limits,
		Monitor:        r.monitor,
		Post:           r.posts.Add,
	}
}

// polled wakes whichever of the poller's consumers has news: a set or a release.
func (r *reconciler) polled(consumer types.NamespacedName) {
	if !r.sets.Wake(consumer) {
		r.waker.wake(consumer)
	}
}
