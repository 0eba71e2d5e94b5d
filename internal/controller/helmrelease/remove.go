package helmrelease

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/controller/helmreleaseset"
	"github.com/helmrun/helmrun/internal/controller/schedule"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/tenant"
	"github.com/helmrun/helmrun/internal/release/window"
	"github.com/helmrun/helmrun/internal/run/engine"
)

const (
	// UninstallSkippedReason is the reason of the event for a release that outlives its HelmRelease.
	UninstallSkippedReason = "UninstallSkipped"
	// deletionGrace lets a batch of deletions arrive whole, so that dependents in it are seen to be leaving.
	deletionGrace = 2 * time.Second
	// maxFailedUninstalls is how many attempts may hold up the deletion of the HelmRelease's namespace.
	maxFailedUninstalls = 2
)

// remove uninstalls the release of a deleted HelmRelease, and then lets the HelmRelease go.
func (r *reconcileRequest) remove(ctx context.Context) (time.Duration, error) {
	hr := r.hr
	r.poller.Forget(keyOf(hr))
	if !controllerutil.ContainsFinalizer(hr, names.Finalizer) {
		return 0, nil
	}
	if hr.Spec.Suspend || decide.KeepsResources(hr) {
		return r.orphanRelease(ctx)
	}
	if spared, err := helmreleaseset.Spares(ctx, r.home.Client, hr); err != nil {
		return r.markNotReady(err), nil
	} else if spared {
		// The next reconcile leaves the release.
		return time.Millisecond, r.editMetadata(ctx, func(hr *helmv2.HelmRelease) {
			metav1.SetMetaDataAnnotation(&hr.ObjectMeta, names.KeepResourcesAnnotation, "true")
		})
	}
	r.beginRemoval()
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return r.markNotReady(err), nil
	}
	if wait, err := r.awaitDependents(ctx, rules); wait > 0 || err != nil {
		return wait, err
	}
	helm, err := r.reach(ctx, rules)
	if errors.Is(err, errCalling) {
		return 0, nil
	}
	var remains []releaseref.Target
	if err == nil {
		remains, err = helm.ReleasesToRemove(ctx, r.objects)
	}
	if err == nil && len(remains) == 0 {
		// A run that is live, or that has just died, may yet leave a release or a Lease behind.
		holder, err := r.locks.DeleteExpired(ctx, helm.Cluster.Client, helm.Target.StorageNamespace, helm.Target.Name)
		if (holder != nil || err != nil) && !neverRan(hr) {
			return preemptRecheck, err
		}
		if left := outside(hr); left != "" && r.namespaceIsGoing(ctx) {
			return 0, r.removeFinalizer(ctx, "its records went with its namespace. "+left)
		}
		return 0, r.removeFinalizer(ctx, "")
	}
	// A stall that an upgrade has left says nothing of the uninstall.
	refused := r.stallStands(rules, "")
	if (err != nil || refused || hr.Status.Failures >= maxFailedUninstalls) && r.namespaceIsGoing(ctx) {
		return 0, r.removeFinalizer(ctx, "its namespace is being deleted, and it can't be uninstalled. "+outside(hr))
	}
	switch gone, lookErr := (tenant.Connector{Home: r.home, Policy: rules}).Missing(ctx, hr); {
	case lookErr != nil:
		return 0, lookErr
	case gone != "":
		return 0, r.removeFinalizer(ctx, gone+" is gone")
	case err != nil && neverRan(hr):
		return 0, r.removeFinalizer(ctx, "")
	case err != nil:
		return r.markNotReady(
			fmt.Errorf("the release can't be uninstalled: %w. To leave it in place, set spec.suspend", err),
		), nil
	}
	if refused {
		// No event tells of the namespace's deletion.
		return schedule.MaxObstacleDelay, nil
	}
	if again, held := r.awaitWindow(ctx, window.Change{Release: hr}); held {
		return again, nil
	}
	route, err := rules.BuiltInRoute(hr, r.Engines, names.UninstallPipeline)
	if err != nil {
		return r.markNotReady(err), nil
	}
	helm.Target = remains[0]
	if err := r.preempt(ctx, helm, deletion, anyRollout); err != nil {
		return 0, err
	}
	cause := v1alpha1.Cause{Reason: v1alpha1.CauseDeleted, Message: "the HelmRelease is deleted"}
	return r.start(ctx, route, helm, engine.Request{}, decide.Uninstall, cause)
}

// namespaceIsGoing says whether the HelmRelease's namespace is being deleted, which helmrun never holds up.
func (r *reconcileRequest) namespaceIsGoing(ctx context.Context) bool {
	var namespace corev1.Namespace
	err := r.home.Client.Get(ctx, client.ObjectKey{Name: r.hr.Namespace}, &namespace)
	return err == nil && namespace.DeletionTimestamp != nil
}

// outside names the release's objects that do not go with the HelmRelease's namespace, or returns "".
func outside(hr *helmv2.HelmRelease) string {
	if hr.Status.Inventory == nil {
		return ""
	}
	var left []string
	for _, entry := range hr.Status.Inventory.Entries {
		if object := decide.InventoryRef(entry); object.Namespace != hr.Namespace || hr.Spec.KubeConfig != nil {
			left = append(left, object.String())
		}
	}
	if len(left) == 0 {
		return ""
	}
	return "These objects stay: " + strings.Join(left, ", ")
}

// beginRemoval keeps the failures of earlier runs from delaying the uninstall, and takes up a request to reconcile.
func (r *reconcileRequest) beginRemoval() {
	hr := r.hr
	if hr.Status.LastAttemptedGeneration != hr.Generation {
		hr.Status.LastAttemptedGeneration, hr.Status.Failures = hr.Generation, 0
	}
	r.answer()
}

func neverRan(hr *helmv2.HelmRelease) bool {
	_, recorded := releaseref.RecordedTarget(hr)
	return !recorded && status.LastRun(hr).Phase == ""
}

// awaitDependents returns how long to wait for the dependents that go first, or 0.
func (r *reconcileRequest) awaitDependents(ctx context.Context, rules policy.Policy) (time.Duration, error) {
	dependents := slices.DeleteFunc(
		r.list(ctx, client.MatchingFields{usesIndex: use(helmv2.HelmReleaseKind, keyOf(r.hr))}),
		// Where namespaces are kept apart, one tenant must not hold up another's deletion.
		func(other helmv2.HelmRelease) bool {
			return other.Namespace != r.hr.Namespace && !rules.AllowCrossNamespaceRefs
		},
	)
	leaving, err := dependson.Leaving(ctx, r.objects, r.hr, dependents)
	switch {
	case err != nil:
		return 0, err
	case len(leaving) > 0:
		status.MarkProgressing(r.hr, "Waiting for its dependents to be uninstalled first: "+strings.Join(leaving, ", "))
		return runRecheck, nil
	case len(dependents) > 0:
		return min(deletionGrace, max(0, time.Until(r.hr.DeletionTimestamp.Add(deletionGrace)))), nil
	}
	return 0, nil
}

// removeFinalizer drops the finalizer. skipped says why a release that may exist was not uninstalled.
func (r *reconcileRequest) removeFinalizer(ctx context.Context, skipped string) error {
	if err := r.editMetadata(ctx, func(hr *helmv2.HelmRelease) {
		controllerutil.RemoveFinalizer(hr, names.Finalizer)
	}); err != nil {
		return err
	}
	// The HelmRelease may be gone by now, so its status is not written again.
	r.hr = r.stored.DeepCopy()
	if skipped != "" && !neverRan(r.hr) {
		r.record(ctx, status.Event{
			Warning: !decide.KeepsResources(r.hr), Reason: UninstallSkippedReason,
			Message: fmt.Sprintf("Helm release %s was left as it is, because %s", releaseref.TargetOf(r.hr), skipped),
		})
	}
	return nil
}
