package helmrelease

import (
	"context"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/tenant"
)

// maxFailedMarks is how often the mark of a suspended HelmRelease's release is tried again.
const maxFailedMarks = 2

// orphanRelease lets a deleted HelmRelease go without its release, which it marks so that clean-up leaves it too.
func (r *reconcileRequest) orphanRelease(ctx context.Context) (time.Duration, error) {
	why := "the HelmRelease has the annotation " + names.KeepResourcesAnnotation
	if r.hr.Spec.Suspend {
		why = "the HelmRelease was suspended"
	}
	for _, target := range releaseref.Targets(r.hr) {
		switch locked, err := r.markKept(ctx, target); {
		case locked:
			return preemptRecheck, nil
		case err == nil:
		case apierrors.IsConflict(err):
			return 0, err
		case !r.hr.Spec.Suspend:
			unmarked := fmt.Errorf(
				"release %s can't be marked as kept: %w. To go on without the mark, set spec.suspend",
				target, err,
			)
			return r.markNotReady(unmarked), nil
		case r.failedMarks < maxFailedMarks:
			r.failedMarks++
			return retryDelay, nil
		default:
			// Suspending is the way out for a release that can't be dealt with, and must stay one.
			why += fmt.Sprintf(". It could not be marked as kept, so helmrun cleanup may list it: %v", err)
		}
	}
	return 0, r.removeFinalizer(ctx, why)
}

// markKept marks the release's record, unless a run that would write over the mark holds its lock.
// It looks only in this cluster, as clean-up removes nothing that was deployed through a kubeconfig.
func (r *reconcileRequest) markKept(ctx context.Context, target releaseref.Target) (locked bool, err error) {
	helm := action.Release{Cluster: r.home, Object: r.hr, Target: target}
	history, err := helm.Revisions(ctx)
	last := history.Last()
	if err != nil || !history.Installed() || !last.BelongsTo(r.hr) || last.Labels.Kept || last.Labels.Cluster == "" {
		return false, err
	}
	if holder, err := r.locks.FindHolder(ctx, r.home.Client, target.StorageNamespace, target.Name); err != nil {
		return false, err
	} else if holder != nil {
		status.MarkProgressing(r.hr, fmt.Sprintf("Waiting for %s, which holds the release's lock", holder.Name))
		return true, nil
	}
	// As the account that wrote the record, or else the runner: the controller may have no right to write Secrets.
	writer := &helmv2.HelmRelease{
		ObjectMeta: r.hr.ObjectMeta,
		Spec:       helmv2.HelmReleaseSpec{ServiceAccountName: last.Labels.Account},
	}
	asWriter := func() (*kube.Cluster, error) {
		return tenant.Connector{Home: r.home, Policy: policy.Default()}.Connect(ctx, writer)
	}
	for _, connect := range []func() (*kube.Cluster, error){asWriter, r.asRunner} {
		if helm.Cluster, err = connect(); err == nil {
			err = helm.Keep(ctx, last)
		}
		if !apierrors.IsForbidden(err) {
			break
		}
	}
	return false, client.IgnoreNotFound(err)
}
