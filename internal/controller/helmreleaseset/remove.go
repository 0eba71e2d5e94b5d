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
	// leaveGrace lets a Secret that is being replaced come back, so that its cluster keeps its HelmRelease and
	// revision.
	leaveGrace = 10 * time.Second
)

// gateRemovals brings the status's pending removal up to date, and returns the moves and the leavers that may go on.
// Nothing that would uninstall a release is among them, unless that has been approved.
func (p *pass) gateRemovals(survey releaseset.Observation, moves []rollout.Move) ([]rollout.Move, []releaseset.Member) {
	var leftInstalled, toUninstall []releaseset.Member
	for _, m := range survey.Leavers {
		switch {
		case !m.Child.DeletionTimestamp.IsZero():
		case releaseset.Keeps(p.set), decide.KeepsResources(m.Child), m.Child.Spec.Suspend, p.seen.doubt(m.Child) != "":
			leftInstalled = append(leftInstalled, m)
		default:
			toUninstall = append(toUninstall, m)
		}
	}
	wanted, harmless := survey.Removals(p.set, p.revisions.byID, toUninstall, moves)
	before := p.set.Status.PendingRemoval
	removal := releaseset.NextRemoval(before, wanted, p.set.Generation, randomID())
	p.set.Status.PendingRemoval = removal
	p.noteRemoval(before, removal)
	if removal != nil && removal.Started {
		return moves, append(p.graced(leftInstalled), toUninstall...)
	}
	return harmless, p.graced(leftInstalled)
}

func (p *pass) noteRemoval(before, removal *v1alpha1.Removal) {
	switch {
	case removal == nil:
	case before == nil || before.ID != removal.ID:
		p.events = append(p.events, status.Event{
			Warning: true, Reason: v1alpha1.RemovalPendingReason, Message: releaseset.HowToApproveRemoval(p.set),
		})
	case removal.Started && !before.Started:
		p.events = append(p.events, status.Event{Reason: v1alpha1.RemovalApprovedReason, Message: fmt.Sprintf(
			"Removal %s from %s was approved by %s",
			removal.ID, releaseset.RemovedClusters(removal), cmp.Or(removal.Approval.By, "an unnamed user"))})
	}
}

// graced returns the leavers that have been so for long enough. A set that keeps its releases waits for none.
func (p *pass) graced(leavers []releaseset.Member) []releaseset.Member {
	before := p.leaving
	p.leaving = map[string]time.Time{}
	return slices.DeleteFunc(slices.Clone(leavers), func(m releaseset.Member) bool {
		since, known := before[m.Child.Name]
		if !known {
			since = p.now
		}
		p.leaving[m.Child.Name] = since
		due := since.Add(leaveGrace)
		if p.now.Before(due) && !releaseset.Keeps(p.set) {
			p.lookAgain(due)
			return true
		}
		return false
	})
}

// dismiss deletes the HelmReleases of clusters that are no longer targeted. Each one's own finalizer uninstalls it.
func (p *pass) dismiss(ctx context.Context, leavers []releaseset.Member) error {
	deleted := !p.set.DeletionTimestamp.IsZero()
	if p.set.Spec.Suspend && !deleted {
		return nil
	}
	leavers = slices.DeleteFunc(
		slices.Clone(leavers),
		func(m releaseset.Member) bool { return !m.Child.DeletionTimestamp.IsZero() },
	)
	return p.forEach(leavers, func(_ int, m releaseset.Member) error {
		hr := m.Child.DeepCopy()
		event := status.Event{
			Reason: v1alpha1.ClusterRemovedReason,
			Message: fmt.Sprintf(
				"Cluster %s is no longer targeted, so HelmRelease %s is deleted",
				m.Cluster.Name,
				hr.Name,
			),
		}
		doubt := p.seen.doubt(hr)
		lost := doubt != ""
		if lost {
			event = status.Event{Warning: true, Reason: v1alpha1.UninstallSkippedReason, Message: fmt.Sprintf(
				"%s, so Helm release %s is left as it is in cluster %s",
				doubt,
				releaseref.TargetOf(hr),
				m.Cluster.Name,
			)}
		}
		// A Secret that is only being replaced must not come back in time for an uninstall.
		// A suspended set leaves its releases, as a suspended HelmRelease does.
		if (lost || p.set.Spec.Suspend || releaseset.Keeps(p.set)) && !decide.KeepsResources(hr) {
			metav1.SetMetaDataAnnotation(&hr.ObjectMeta, names.KeepResourcesAnnotation, "true")
			if err := p.put(ctx, hr); err != nil {
				return err
			}
		}
		if err := p.Home.Client.Delete(
			ctx,
			hr,
			client.Preconditions{UID: &hr.UID, ResourceVersion: &hr.ResourceVersion},
		); err != nil {
			return err
		}
		if lost || !deleted {
			p.record(ctx, p.set, event)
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
func (p *pass) overdue(ctx context.Context, m releaseset.Member) bool {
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
	if given := p.set.Spec.AbandonAfter; given != nil {
		patience = given.Duration
	}
	if due := slices.MaxFunc([]time.Time{hr.DeletionTimestamp.Time, ready.LastTransitionTime.Time}, time.Time.Compare).
		Add(patience); p.now.Before(
		due,
	) {
		p.lookAgain(due)
		return false
	}
	// A policy that can't be read blocks every uninstall, through no fault of the cluster's.
	_, err := policy.Load(ctx, p.Home.Client, p.Namespace)
	return err == nil
}

// abandon suspends a deleted HelmRelease, which lets it go without its release.
func (p *pass) abandon(ctx context.Context, m releaseset.Member) error {
	hr := m.Child.DeepCopy()
	hr.Spec.Suspend = true
	if err := p.put(ctx, hr); err != nil {
		return err
	}
	p.record(ctx, p.set, status.Event{Warning: true, Reason: v1alpha1.UninstallSkippedReason, Message: fmt.Sprintf(
		"Helm release %s is left as it is in cluster %s, which could not be reached within spec.abandonAfter: %s",
		releaseref.TargetOf(hr),
		m.Cluster.Name,
		m.Message,
	)})
	return nil
}

// finalize removes a deleted set's HelmReleases and revisions, and then lets it go.
func (p *pass) finalize(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.set, v1alpha1.Finalizer) {
		return nil
	}
	// With --cascade=orphan they stay. A HelmRelease that the garbage collector has let go is not the set's any more.
	if !controllerutil.ContainsFinalizer(p.set, metav1.FinalizerOrphanDependents) {
		tended := p.tend(ctx)
		if children := releaseset.Children(p.set, p.releases); len(children) > 0 {
			var err error
			if p.seen, err = p.clusters.in(ctx, p.set.Namespace); err != nil && p.seen.secrets == nil {
				return err
			}
			return p.noteWrites(ctx, errors.Join(tended, p.dismiss(ctx, children)))
		}
		if err := p.revisions.load(ctx, p.set); err != nil {
			return err
		}
		if err := p.revisions.keepOnly(ctx, p.set, nil); err != nil {
			return err
		}
		if err := p.deleteUnusedSnapshots(ctx); err != nil {
			return err
		}
	}
	return p.editMetadata(
		ctx,
		func(set *v1alpha1.HelmReleaseSet) { controllerutil.RemoveFinalizer(set, v1alpha1.Finalizer) },
	)
}
