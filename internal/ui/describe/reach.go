package describe

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/managed"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/tenant"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

// reach returns hr's release as the user sees it. In another cluster, that is through hr's own kubeconfig.
func reach(ctx context.Context, home *kube.Cluster, hr *helmv2.HelmRelease) (helm action.Release, err error) {
	helm = action.Release{Cluster: home, Object: hr, Target: targetOf(hr)}
	if hr.Spec.KubeConfig != nil {
		connector := tenant.Connector{Home: home, Objects: home.Client, Policy: policy.Default(), Login: login(home)}
		helm.Cluster, err = connector.Connect(ctx, hr)
	}
	if err != nil && failure.Of(err, failure.RESTClientError).Reason == failure.AccessDenied {
		err = fmt.Errorf("outside a run, the default policy applies, whatever the cluster's own allows: %w", err)
	}
	return helm, err
}

// login reaches managed clusters as the user. A process that impersonates them, as the web page's server does, has a
// cloud identity that is not theirs. No token is kept, so none serves the next user.
func login(home *kube.Cluster) managed.Login {
	asUser := new(cloud.Cache).Login(home.Client)
	return func(ctx context.Context, cluster managed.Cluster) (managed.Access, error) {
		if cluster.Account.Name == "" && home.Config.Impersonate.UserName != "" {
			return managed.Access{}, errors.New(`it has no key "serviceAccountName", and this process's own ` +
				"cloud identity is not lent to a user whom it impersonates")
		}
		return asUser(ctx, cluster)
	}
}

// ownHistory returns a release's history, unless the release is another HelmRelease's.
func ownHistory(ctx context.Context, home *kube.Cluster, helm action.Release) (decide.History, error) {
	history, err := helm.History(ctx, home.Client, nil)
	if other := history.Last().ConflictingOwner; other != "" {
		return nil, fmt.Errorf("the Helm release %s belongs to HelmRelease %s. Ask about that one", helm.Target, other)
	}
	return history, err
}
