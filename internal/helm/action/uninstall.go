package action

import (
	"cmp"
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/action"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// ReleasesToRemove returns the releases that deleting the HelmRelease must remove: the one that its status describes,
// and the one that its spec names if a run got as far as making that. r's own Target is not used.
func (r Release) ReleasesToRemove(ctx context.Context, releases client.Reader) ([]releaseref.Target, error) {
	var remains []releaseref.Target
	for _, r.Target = range releaseref.Targets(r.Object) {
		history, err := r.History(ctx, releases, nil)
		if err != nil {
			return nil, err
		}
		// The labels alone may be those of an earlier HelmRelease of this name, which left its release on purpose.
		recorded, _ := releaseref.RecordedTarget(r.Object)
		described := recorded.SharesRecords(r.Target) || history.Last().Labels.OwnerUID == string(r.Object.UID)
		if history.Installed() && history.Claimed(r.Object, r.Target) && described {
			remains = append(remains, r.Target)
		}
	}
	return remains, nil
}

// Uninstall removes the release, as decide.Uninstall or decide.Purge, or finishes its removal.
// One that is missing, or that another HelmRelease owns by now, counts as removed.
// The snapshot is of the last revision, whose record may be gone.
func (r Release) Uninstall(
	ctx context.Context,
	actionType decide.ActionType,
	history decide.History,
) (status.ActionResult, *helmv2.Snapshot) {
	if !history.Installed() || history.Last().ConflictingOwner != "" {
		return status.ActionResult{
			Type:    actionType,
			Release: r.Target.String(),
			Detail:  "there was nothing of ours to remove",
		}, nil
	}
	return r.uninstall(ctx, actionType, history)
}

// uninstall also deletes the records that an earlier uninstall has kept, unless the spec keeps them.
func (r Release) uninstall(
	ctx context.Context, actionType decide.ActionType, history decide.History,
) (status.ActionResult, *helmv2.Snapshot) {
	spec := r.Object.GetUninstall()
	r.Target.Namespace = history.Last().NamespaceOr(r.Target.Namespace)
	var namespace corev1.Namespace
	err := r.Cluster.Client.Get(ctx, client.ObjectKey{Name: r.Target.Namespace}, &namespace)
	if apierrors.IsNotFound(err) || namespace.DeletionTimestamp != nil {
		r.terminating = r.Target.Namespace
	}
	labels := decide.OwnerLabels(r.Object)
	labels.Action = actionType
	var removed *helmv2.Snapshot
	how := settings{
		labels: labels, after: history, sensitive: r.mayHoldSecrets(history.Last()),
		waits: !spec.DisableWait, timeout: spec.GetTimeout(r.Object.GetTimeout()).Duration,
	}
	result := r.act(ctx, how, func(s *session, result *status.ActionResult) error {
		uninstall := action.NewUninstall(s.config)
		uninstall.Timeout = how.timeout
		uninstall.DisableHooks, uninstall.KeepHistory = spec.DisableHooks, spec.KeepHistory
		if r.terminating != "" {
			r.Log.Warnf("no hooks are run, as namespace %s is being deleted and takes no new objects", r.terminating)
			uninstall.DisableHooks = true
		}
		uninstall.DeletionPropagation = spec.GetDeletionPropagation()
		response, err := s.runUninstall(uninstall)
		if response != nil && response.Release != nil {
			removed = r.snapshot(response.Release)
			status.KeyDigests(r.Object, helmv2.Snapshots{removed}, history)
			result.Revision, result.Chart = removed.Version, removed.VersionedChartName()
		}
		switch {
		case errors.Is(err, driver.ErrReleaseNotFound):
			return nil
		case err == nil && !spec.KeepHistory:
			// A terminating namespace may have taken the record before Helm could mark it.
			s.store.unsaved = nil
		}
		return err
	})
	return result, removed
}

// runUninstall runs Helm's action, and returns the cause that Helm leaves out of its error.
func (s *session) runUninstall(uninstall *action.Uninstall) (*helmrelease.UninstallReleaseResponse, error) {
	response, err := uninstall.Run(s.Target.Name)
	return response, cmp.Or(s.client.hidden, err)
}
