package helmreleaseset

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
)

// HasChangeFor says whether a HelmRelease's set has a change that its rollout has yet to bring to that HelmRelease.
// It says so too of a set that can't be read, since a dependent must not go ahead on a guess.
func (c *Controller) HasChangeFor(ctx context.Context, hr *helmv2.HelmRelease) bool {
	owner := metav1.GetControllerOfNoCopy(hr)
	if owner == nil || owner.Kind != v1alpha1.HelmReleaseSetKind {
		return false
	}
	var from client.Reader = c.Home.Client
	if c.watching.Load() && (c.WatchNamespace == "" || c.WatchNamespace == hr.Namespace) {
		from = c.cache
	}
	set := &v1alpha1.HelmReleaseSet{}
	if err := from.Get(ctx, client.ObjectKey{Namespace: hr.Namespace, Name: owner.Name}, set); err != nil {
		return client.IgnoreNotFound(err) != nil
	}
	return releaseset.HasChangeFor(set, hr)
}
