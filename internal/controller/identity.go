package controller

import (
	"context"
	"errors"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/plan"
	"github.com/helmrun/helmrun/internal/policy"
	"github.com/helmrun/helmrun/internal/release"
	"github.com/helmrun/helmrun/internal/tenant"
)

func (r *reconciler) loadPolicy(ctx context.Context) (policy.Policy, error) {
	return policy.Load(ctx, r.home.Client, r.Namespace)
}

// connect returns hr's release, as the identity that hr or the policy names, or else as the controller.
func (r *reconciler) connect(ctx context.Context, hr *helmv2.HelmRelease, rules policy.Policy) (release.Release, error) {
	cluster, err := tenant.Connector{Home: r.home, Objects: r.objects, Policy: rules}.Connect(ctx, hr)
	return release.Release{Cluster: cluster, Object: hr, Target: plan.TargetOf(hr), Policy: rules}, err
}

// reach is connect for a worker, which must not wait on a remote cluster that is silent. Its error may be errCalling.
func (p *pass) reach(ctx context.Context, rules policy.Policy) (release.Release, error) {
	helm, err := p.connect(ctx, p.hr, rules)
	if err == nil && p.hr.Spec.KubeConfig != nil {
		p.awaited, err = p.remotes.reach(p.hr, helm.Cluster, p.awaited)
	}
	if errors.Is(err, errCalling) {
		p.queued = p.slots.queued(keyOf(p.hr))
	}
	return helm, err
}

// connectAsRun is connect with the rights that hr's runs have. Where hr names no identity, those are the runner's,
// which the controller's own account shares only with the local engine.
func (r *reconciler) connectAsRun(ctx context.Context, hr *helmv2.HelmRelease) (release.Release, error) {
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return release.Release{}, err
	}
	helm, err := r.connect(ctx, hr, rules)
	if helm.Cluster == r.home && r.inPod && !slices.Contains(r.Engines, names.LocalEngine) {
		helm.Cluster, err = r.asRunner()
	}
	return helm, err
}

// asRunner connects with the rights of a run that impersonates nobody.
func (r *reconciler) asRunner() (*kube.Cluster, error) {
	return r.home.With(func(config *rest.Config) {
		config.Impersonate = rest.ImpersonationConfig{UserName: kube.AccountUser(types.NamespacedName{Namespace: r.Namespace, Name: names.RunnerAccount})}
	})
}
