package helmrelease

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmrun/helmrun/internal/controller/sourcestatus"
)

// addSourceStatus has mgr write the status of sources. It must follow startPosting.
func (r *reconciler) addSourceStatus(ctx context.Context, mgr manager.Manager) error {
	if !r.SourceStatus {
		return nil
	}
	statuses := &sourcestatus.Controller{
		Home:      r.home,
		Log:       r.log,
		Namespace: r.Namespace,
		Selector:  r.selector,
		Poller:    r.poller,
		Limits:    r.Limits,
		Policy:    r.watchedRules,
		Post:      r.posts.Add,
	}
	return statuses.AddTo(ctx, mgr)
}
