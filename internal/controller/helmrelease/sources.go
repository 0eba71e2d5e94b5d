package helmrelease

import (
	"context"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/helmrun/helmrun/internal/controller/sourcestatus"
	"github.com/helmrun/helmrun/internal/kube/policy"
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
		Policy:    r.watchedPolicy(),
		Post:      r.posts.Add,
	}
	return statuses.AddTo(ctx, mgr)
}

// watchedPolicy returns a function that reads the policy only when the watch shows an edit.
func (r *reconciler) watchedPolicy() func(context.Context) (policy.Policy, error) {
	var last atomic.Pointer[policyReading]
	return func(ctx context.Context) (policy.Policy, error) {
		version := r.policyVersion(ctx)
		if known := last.Load(); known != nil && version != "" && known.version == version {
			return known.rules, nil
		}
		rules, err := r.loadPolicy(ctx)
		if err == nil {
			last.Store(&policyReading{version: version, rules: rules})
		}
		return rules, err
	}
}
