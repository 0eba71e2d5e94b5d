package describe

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/tenant"
)

// reach returns hr's release as the user sees it. In another cluster, that is through hr's own kubeconfig.
func reach(ctx context.Context, home *kube.Cluster, hr *helmv2.HelmRelease) (helm action.Release, err error) {
	helm = action.Release{Cluster: home, Object: hr, Target: targetOf(hr)}
	if hr.Spec.KubeConfig != nil {
		helm.Cluster, err = (tenant.Connector{Home: home, Objects: home.Client, Policy: policy.Default()}).Connect(
			ctx,
			hr,
		)
	}
	if err != nil && failure.Of(err, failure.RESTClientError).Reason == failure.AccessDenied {
		err = fmt.Errorf("outside a run, the default policy applies, whatever the cluster's own allows: %w", err)
	}
	return helm, err
}

// ownHistory returns a release's history, unless the release is another HelmRelease's.
func ownHistory(ctx context.Context, home *kube.Cluster, helm action.Release) (decide.History, error) {
	history, err := helm.History(ctx, home.Client, nil)
	if other := history.Last().ConflictingOwner; other != "" {
		return nil, fmt.Errorf("the Helm release %s belongs to HelmRelease %s. Ask about that one", helm.Target, other)
	}
	return history, err
}
