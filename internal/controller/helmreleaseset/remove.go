package helmreleaseset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	defaultAbandonAfter = 10 * time.Minute
	// leaveGrace lets a Secret that is being replaced come back,
	// so that its cluster keeps its HelmRelease and revision.
	leaveGrace = 10 * time.Second
)

// gateRemovals brings the status's pending removal up to date, and returns the moves and the leavers that may go on.
// Nothing that would uninstall a release is among them, unless that has been approved.
func (r *reconcileRequest) gateRemovals(
	observed releaseset.Observation, moves []rollout.Move,
) ([]rollout.Move, []releaseset.Member) {
	var leftInstalled, toUninstall []releaseset.Member
	for _, m := range observed.Leavers {
		switch {
		case !m.Child.DeletionTimestamp.IsZero():
		case releaseset.Keeps(r.set), decide.KeepsResources(m.Child), m.Child.Spec.Suspend,
			r.seen.reasonToKeep(m.Child) != "":
			leftInstalled = append(leftInstalled, m)
		default:
			toUninstall = append(toUninstall, m)
		}
	}
	wanted, harmless := observed.Removals(r.set, r.revisions.byID, toUninstall, moves)
	before := r.set.Status.PendingRemoval
	removal := releaseset.NextRemoval(before, wanted, r.set.Generation, randomID())
	r.set.Status.PendingRemoval = removal
	r.noteRemoval(before, removal)
	if removal != nil && removal.Started {
		return moves, append(r.pastGracePeriod(leftInstalled), toUninstall...)
	}
	return harmless, r.pastGracePeriod(leftInstalled)
}

func (r *reconcileRequest) noteRemoval(before, removal *v1alpha1.Removal) {
	switch {
	case removal == nil:
	case before == nil || before.ID != removal.ID:
		r.events = append(r.events, status.Event{
			Warning: true, Reason: v1alpha1.RemovalPendingReason, Message: releaseset.HowToApproveRemoval(r.set),
		})
	case removal.Started && !before.Started:
		r.events = append(r.events, status.Event{Reason: v1alpha1.RemovalApprovedReason, Message: fmt.Sprintf(
			"Removal %s from %s was approved by %s",
			removal.ID, releaseset.RemovedClusters(removal), cmp.Or(removal.Approval.By, "an unnamed user"))})
	}
}

// pastGracePeriod returns the leavers that have been so for long enough. A set that keeps its releases waits for none.
func (r *reconcileRequest) pastGracePeriod(leavers []releaseset.Member) []releaseset.Member {
	before := r.leaving
	r.leaving = map[string]time.Time{}
	return slices.DeleteFunc(slices.Clone(leavers), func(m releaseset.Member) bool {
		since, known := before[m.Child.Name]
		if !known {
			since = r.now
		}
		r.leaving[m.Child.Name] = since
		due := since.Add(leaveGrace)
		if r.now.Before(due) && !releaseset.Keeps(r.set) {
			r.requeueAt(due)
			return true
		}
		return false
	})
}

// deleteLeavers deletes the HelmReleases of clusters that are no longer targeted.
// Each one's own finalizer uninstalls it.
func (r *reconcileRequest) deleteLeavers(ctx context.Context, leavers []releaseset.Member) error {
	deleted := !r.set.DeletionTimestamp.IsZero()
	if r.set.Spec.Suspend && !deleted {
		return nil
	}
	leavers = slices.DeleteFunc(slices.Clone(leavers), func(m releaseset.Member) bool {
		return !m.Child.DeletionTimestamp.IsZero()
	})
	return r.forEach(leavers, func(_ int, m releaseset.Member) error {
		hr := m.Child.DeepCopy()
		event := status.Event{
			Reason: v1alpha1.ClusterRemovedReason,
			Message: fmt.Sprintf(
				"Cluster %s is no longer targeted, so HelmRelease %s is deleted",
				m.Cluster.Name, hr.Name,
			),
		}
		reasonToKeep := r.seen.reasonToKeep(hr)
		lost := reasonToKeep != ""
		if lost {
			event = status.Event{Warning: true, Reason: v1alpha1.UninstallSkippedReason, Message: fmt.Sprintf(
				"%s, so Helm release %s is left as it is in cluster %s",
				reasonToKeep,
				releaseref.TargetOf(hr),
				m.Cluster.Name,
			)}
		}
		// A Secret that is only being replaced must not come back in time for an uninstall.
		// A suspended set leaves its releases, as a suspended HelmRelease does.
		if (lost || r.set.Spec.Suspend || releaseset.Keeps(r.set)) && !decide.KeepsResources(hr) {
			metav1.SetMetaDataAnnotation(&hr.ObjectMeta, names.KeepResourcesAnnotation, "true")
			if err := r.put(ctx, hr); err != nil {
				return err
			}
		}
		if err := r.Home.Client.Delete(
			ctx,
			hr,
			client.Preconditions{UID: &hr.UID, ResourceVersion: &hr.ResourceVersion},
		); err != nil {
			return err
		}
		if lost || !deleted {
			r.record(ctx, r.set, event)
		}
		return nil
	})
}

// Spares says whether a deleted HelmRelease goes with a set that leaves its releases installed. In a deletion in the
// foreground, the garbage collector gets to the HelmRelease before the set can mark it.
func Spares(ctx context.Context, from client.Reader, hr *helmv2.HelmRelease) (bool, error) {
	owner := metav1.GetControllerOfNoCopy(hr)
	if owner == nil || owner.Kind != v1alpha1.HelmReleaseSetKind || owner.APIVersion != v1alpha1.GroupVersion.String() {
		return false, nil
	}
	set := &v1alpha1.HelmReleaseSet{}
	if err := from.Get(ctx, client.ObjectKey{Namespace: hr.Namespace, Name: owner.Name}, set); kube.Missing(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("asking HelmReleaseSet %s whether to keep the release: %w", owner.Name, err)
	}
	// One that was on its way out before the set is uninstalled all the same.
	together := !set.DeletionTimestamp.IsZero() && !hr.DeletionTimestamp.Before(set.DeletionTimestamp)
	return set.UID == owner.UID && together && (set.Spec.Suspend || releaseset.Keeps(set)), nil
}

// overdue says whether a deleted HelmRelease has waited long enough for a cluster that it can't reach.
// An uninstall that reaches its cluster and fails there is not given up.
func (r *reconcileRequest) overdue(ctx context.Context, m releaseset.Member) bool {
	hr := m.Child
	if hr.DeletionTimestamp.IsZero() || hr.Spec.KubeConfig == nil || hr.Spec.Suspend {
		return false
	}
	ready := status.Ready(hr)
	if ready.Status != metav1.ConditionFalse || ready.ObservedGeneration != hr.Generation ||
		ready.Reason == helmv2.UninstallFailedReason ||
		status.LastRun(hr).Phase.Open() {
		return false
	}
	patience := defaultAbandonAfter
	if given := r.set.Spec.AbandonAfter; given != nil {
		patience = given.Duration
	}
	since := slices.MaxFunc([]time.Time{hr.DeletionTimestamp.Time, ready.LastTransitionTime.Time}, time.Time.Compare)
	if due := since.Add(patience); r.now.Before(due) {
		r.requeueAt(due)
		return false
	}
	// A policy that can't be read blocks every uninstall, through no fault of the cluster's.
	_, err := policy.Load(ctx, r.Home.Client, r.Namespace)
	return err == nil
}

// abandon suspends a deleted HelmRelease, which lets it go without its release.
func (r *reconcileRequest) abandon(ctx context.Context, m releaseset.Member) error {
	hr := m.Child.DeepCopy()
	hr.Spec.Suspend = true
	if err := r.put(ctx, hr); err != nil {
		return err
	}
	r.record(ctx, r.set, status.Event{Warning: true, Reason: v1alpha1.UninstallSkippedReason, Message: fmt.Sprintf(
		"Helm release %s is left as it is in cluster %s, which could not be reached within spec.abandonAfter: %s",
		releaseref.TargetOf(hr),
		m.Cluster.Name,
		m.Message,
	)})
	return nil
}

// finalize removes a deleted set's HelmReleases and revisions, and then lets it go.
func (r *reconcileRequest) finalize(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(r.set, v1alpha1.Finalizer) {
		return nil
	}
	// With --cascade=orphan they stay. A HelmRelease that the garbage collector has let go is not the set's any more.
	if !controllerutil.ContainsFinalizer(r.set, metav1.FinalizerOrphanDependents) {
		maintainErr := r.maintainChildren(ctx)
		if children := releaseset.Children(r.set, r.releases); len(children) > 0 {
			var err error
			if r.seen, err = r.clusters.in(ctx, r.set.Namespace); err != nil && r.seen.secrets == nil {
				return err
			}
			return r.noteWrites(ctx, errors.Join(maintainErr, r.deleteLeavers(ctx, children)))
		}
		if err := r.revisions.load(ctx, r.set); err != nil {
			return err
		}
		if err := r.revisions.keepOnly(ctx, r.set, nil); err != nil {
			return err
		}
		if err := r.deleteUnusedSnapshots(ctx); err != nil {
			return err
		}
	}
	return r.editMetadata(ctx, func(set *v1alpha1.HelmReleaseSet) {
		controllerutil.RemoveFinalizer(set, v1alpha1.Finalizer)
	})
}
