package install

import (
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/install/audit"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
)

// checkRights refuses an upgrade under whose policy installed releases would lose permissions that they use.
func (j *job) checkRights(ctx context.Context, next policy.Policy, scope Scope) error {
	working := slices.DeleteFunc(slices.Clone(j.Releases), func(hr helmv2.HelmRelease) bool {
		_, installed := releaseref.RecordedTarget(&hr)
		return !installed || !scope.Has(&hr)
	})
	if len(working) == 0 {
		return nil
	}
	refused, err := j.refusedNow(ctx, working)
	if err != nil {
		return err
	}
	// A tenant whose release is refused already must not be able to hold up upgrades.
	working = slices.DeleteFunc(working, func(hr helmv2.HelmRelease) bool {
		key := client.ObjectKeyFromObject(&hr).String()
		return slices.ContainsFunc(refused, func(need audit.Need) bool { return need.HelmRelease == key })
	})
	report, err := audit.Run(ctx, j.Cluster.Client, working, next)
	switch {
	case err != nil || len(report.Needs) == 0:
		return err
	case j.previous == "" || j.RevokeRights:
		j.log.Warnf("some releases will stall at their next change, as %s", report)
		return nil
	}
	return refuse("nothing was changed, since releases would lose permissions that they use: %s\n"+
		"Give that command your other flags too. To let those releases stall instead, add --revoke-rights", report)
}

// refusedNow returns those of the releases that the installed helmrun refuses.
func (j *job) refusedNow(ctx context.Context, releases []helmv2.HelmRelease) ([]audit.Need, error) {
	// A helmrun that has no namespace role confines nothing, whatever its policy lacks.
	role, err := j.Metadata(ctx, rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), "", j.Release().Name+"-tenant")
	if err != nil || role == nil {
		return nil, err
	}
	now, err := policy.Load(ctx, j.Client, j.Namespace)
	if err != nil {
		return nil, nil //nolint:nilerr // A policy that can't be read is about to be restored.
	}
	report, err := audit.Run(ctx, j.Cluster.Client, releases, now)
	if err != nil {
		return nil, fmt.Errorf("finding out what the installed releases need: %w", err)
	}
	return report.Needs, nil
}
