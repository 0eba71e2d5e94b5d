package helmrelease

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
)

// policyReading is the policy as it was at that version of its ConfigMap, or later.
type policyReading struct {
	version string
	rules   policy.Policy
}

// policyVersion returns the resourceVersion that the watch has for the policy's ConfigMap, or "".
func (r *reconciler) policyVersion(ctx context.Context) string {
	key := types.NamespacedName{Namespace: r.Namespace, Name: names.PolicyConfigMap}
	return r.watchedVersion(ctx, objectRef{"ConfigMap", key})
}

// loadPolicy asks the API server.
func (r *reconciler) loadPolicy(ctx context.Context) (policy.Policy, error) {
	return policy.Load(ctx, r.home.Client, r.Namespace)
}

// livePolicy is loadPolicy, and keeps the answer for watchedPolicy.
func (r *reconciler) livePolicy(ctx context.Context) (*policyReading, error) {
	version := r.policyVersion(ctx)
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return nil, err
	}
	reading := &policyReading{version: version, rules: rules}
	r.lastPolicy.Store(reading)
	return reading, nil
}

// watchedPolicy returns the last reading for as long as the watch shows no edit. No run is started from it.
func (r *reconciler) watchedPolicy(ctx context.Context) (*policyReading, error) {
	if last := r.lastPolicy.Load(); last != nil && last.version != "" && last.version == r.policyVersion(ctx) {
		return last, nil
	}
	return r.livePolicy(ctx)
}

func (r *reconciler) watchedRules(ctx context.Context) (policy.Policy, error) {
	reading, err := r.watchedPolicy(ctx)
	if err != nil {
		return policy.Policy{}, err
	}
	return reading.rules, nil
}

// loadPolicy reads the policy once in a reconcile. While a run is live, each of its writes causes one, and the run
// obeys the policy that it has read itself. The watch then serves.
func (r *reconcileRequest) loadPolicy(ctx context.Context) (rules policy.Policy, err error) {
	switch {
	case r.rules != nil:
	case r.running || status.LastRun(r.hr).Phase.Open():
		r.rules, err = r.watchedPolicy(ctx)
	default:
		r.rules, err = r.livePolicy(ctx)
	}
	if err != nil {
		return rules, err
	}
	return r.rules.rules, nil
}
