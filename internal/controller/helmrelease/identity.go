package helmrelease

import (
	"context"
	"errors"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/tenant"
)

func (r *reconciler) connector(rules policy.Policy) tenant.Connector {
	return tenant.Connector{Home: r.home, Objects: r.objects, Policy: rules, Login: r.login}
}

// connect returns hr's release as its identity or, where that is the runner, as the controller.
func (r *reconciler) connect(ctx context.Context, hr *helmv2.HelmRelease, rules policy.Policy) (action.Release, error) {
	cluster, err := r.connector(rules).ConnectToWatch(ctx, hr, r.withRunnersRights)
	return action.Release{Cluster: cluster, Object: hr, Target: releaseref.TargetOf(hr), Policy: rules}, err
}

// reach is connect for a worker, which must not wait on a remote cluster that is silent. Its error may be errCalling.
func (r *reconcileRequest) reach(ctx context.Context, rules policy.Policy) (action.Release, error) {
	var helm action.Release
	err := r.awaitLogin(rules)
	if err == nil {
		helm, err = r.connect(ctx, r.hr, rules)
	}
	if err == nil && r.hr.Spec.KubeConfig != nil {
		r.awaited, err = r.remotes.reach(r.hr, helm.Cluster, r.awaited)
	}
	if errors.Is(err, errCalling) {
		r.queued = r.scheduler.InQueue(keyOf(r.hr))
	}
	return helm, err
}

// awaitLogin connects in the background first where that may ask a cloud, so that the worker finds the answers cached.
func (r *reconcileRequest) awaitLogin(rules policy.Policy) (err error) {
	ref := r.hr.Spec.KubeConfig
	if ref == nil || ref.SecretRef != nil || ref.ConfigMapRef == nil {
		return nil
	}
	id := remote{namespace: r.hr.Namespace, configMap: ref.ConfigMapRef.Name}
	if r.awaited != nil && r.awaited.id != id {
		// The last reconcile got as far as calling the cluster.
		return nil
	}
	connector, hr := r.connector(rules), r.hr.DeepCopy()
	r.awaited, err = r.remotes.await(hr, id, r.awaited, func() error {
		// A stall is left to the worker: it must not outlast the edit that mends it.
		if _, err := connector.Connect(context.Background(), hr); err != nil && !stalls(err) {
			return err
		}
		return nil
	})
	return err
}

// connectAsRun is connect with the rights that hr's runs have. Where hr names no identity, those are the runner's,
// which the controller's own account shares only with the local engine.
func (r *reconciler) connectAsRun(ctx context.Context, hr *helmv2.HelmRelease) (action.Release, error) {
	rules, err := r.watchedRules(ctx)
	if err != nil {
		return action.Release{}, err
	}
	helm, err := r.connect(ctx, hr, rules)
	if helm.Cluster == r.home {
		helm.Cluster, err = r.withRunnersRights()
	}
	return helm, err
}

// withRunnersRights is asRunner, but for a controller that has those rights itself.
func (r *reconciler) withRunnersRights() (*kube.Cluster, error) {
	if r.inPod && !slices.Contains(r.Engines, names.LocalEngine) {
		return r.asRunner()
	}
	return r.home, nil
}

// asRunner connects with the rights of a run that impersonates nobody.
func (r *reconciler) asRunner() (*kube.Cluster, error) {
	return r.home.With(func(config *rest.Config) {
		config.Impersonate = rest.ImpersonationConfig{
			UserName: kube.AccountUser(types.NamespacedName{Namespace: r.Namespace, Name: names.RunnerAccount}),
		}
	})
}
