package helmrelease

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/helmrun/helmrun/internal/controller/gc"
	"github.com/helmrun/helmrun/internal/controller/metrics"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/kube/protect"
	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/tenant"
)

// Reasons of the events about an orphan. They are recorded for the HelmRelease that it had.
const (
	OrphanFoundReason      = "OrphanFound"
	OrphanRemovedReason    = "OrphanRemoved"
	OrphanNotRemovedReason = "OrphanNotRemoved"
)

const (
	removalTimeout = 5 * time.Minute
	// A removal that is refused is tried again after twice as long each time, up to this.
	maxRemovalDelay = time.Hour
)

// orphanCollector reports orphaned releases, and removes them if the operator has asked for that.
type orphanCollector struct {
	*reconciler
	known map[releaseref.Target]*orphan
}

type orphan struct {
	gc.Orphan
	// due is when to try to remove it, and refusal why the last of its tries did not.
	due     time.Time
	refusal string
	backoff workqueue.TypedRateLimiter[releaseref.Target]
}

func (o *orphanCollector) collect(ctx context.Context) {
	cleaner := gc.Cleaner{Home: o.home, Selector: o.selector, WatchNamespace: o.WatchNamespace, Locks: o.locks}
	suspects, err := cleaner.FindOrphans(ctx, o.cache, o.WatchNamespace)
	if err != nil {
		o.cleanupFailed(ctx, metrics.Releases, err, "looking for orphaned releases")
		return
	}
	left := map[releaseref.Target]*orphan{}
	for _, suspect := range suspects {
		if suspect.Doubt != "" {
			continue
		}
		found := o.known[suspect.Target]
		if found == nil || found.Last.Number != suspect.Last.Number ||
			found.Last.Labels.OwnerUID != suspect.Last.Labels.OwnerUID {
			found = o.admit(ctx, cleaner, suspect.Target)
		} else {
			found.Orphan = suspect
		}
		if found != nil && (!o.DeleteOrphans || time.Now().Before(found.due) || !o.remove(ctx, cleaner, found)) {
			left[suspect.Target] = found
		}
	}
	o.known = left
	o.metrics.Orphans.Set(float64(len(left)))
}

// admit reports a release if the API server bears out the cache.
func (o *orphanCollector) admit(ctx context.Context, cleaner gc.Cleaner, target releaseref.Target) *orphan {
	candidate, err := cleaner.Confirm(ctx, target)
	if err != nil {
		o.cleanupFailed(ctx, metrics.Releases, err, "looking for orphaned releases")
	}
	if candidate == nil || candidate.Doubt != "" {
		return nil
	}
	next := "To see what would be removed: helmrun cleanup -n " + target.StorageNamespace
	if o.Selector != "" {
		next += fmt.Sprintf(" --watch-label-selector=%q", o.Selector)
	}
	if o.DeleteOrphans {
		next = fmt.Sprintf("It will be uninstalled in %s, unless a HelmRelease names it by then", o.OrphanGrace)
	}
	o.record(ctx, candidate.Owner(), status.Event{
		Warning: true,
		Reason:  OrphanFoundReason,
		Message: fmt.Sprintf("Helm release %s is an orphan, as %s. %s", candidate.Target, candidate.Why, next),
	})
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[releaseref.Target](
		o.CleanupInterval, maxRemovalDelay,
	)
	return &orphan{Orphan: *candidate, due: time.Now().Add(o.OrphanGrace), backoff: backoff}
}

func (o *orphanCollector) remove(ctx context.Context, cleaner gc.Cleaner, found *orphan) bool {
	bounded, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	kept, err := o.uninstall(bounded, cleaner, found.Orphan)
	o.record(ctx, found.Owner(), status.KeptEvents(found.Target.String(), kept)...)
	if err == nil {
		o.metrics.Removed(metrics.Releases, 1)
		o.record(
			ctx,
			found.Owner(),
			status.Event{
				Reason:  OrphanRemovedReason,
				Message: fmt.Sprintf("Uninstalled Helm release %s, as %s", found.Target, found.Why),
			},
		)
		return true
	}
	if _, refused := errors.AsType[gc.Doubt](err); !refused {
		o.cleanupFailed(ctx, metrics.Releases, err, "removing an orphaned release", "release", found.Target.String())
	}
	if err.Error() != found.refusal && ctx.Err() == nil {
		o.record(ctx, found.Owner(), status.Event{
			Warning: true,
			Reason:  OrphanNotRemovedReason,
			Message: fmt.Sprintf("The orphaned Helm release %s was not removed: %v", found.Target, err),
		})
	}
	found.due, found.refusal = time.Now().Add(found.backoff.When(found.Target)), err.Error()
	return false
}

func (o *orphanCollector) uninstall(
	ctx context.Context, cleaner gc.Cleaner, candidate gc.Orphan,
) ([]protect.Kept, error) {
	var err error
	if cleaner.Policy, err = o.loadPolicy(ctx); err != nil {
		return nil, err
	}
	as, err := o.identity(ctx, candidate, cleaner.Policy)
	if err != nil {
		return nil, err
	}
	return cleaner.Remove(ctx, candidate, as)
}

// identity connects as the account that the release was deployed as.
func (o *orphanCollector) identity(
	ctx context.Context, candidate gc.Orphan, rules policy.Policy,
) (*kube.Cluster, error) {
	owner := candidate.Owner()
	if owner.Namespace != candidate.Target.StorageNamespace {
		// Whoever may write Secrets in one namespace could name an account in another.
		return nil, gc.Doubt(
			"it is stored outside its HelmRelease's namespace, so its record can't vouch for an account. " +
				"Use helmrun cleanup --delete",
		)
	}
	owner.Spec.ServiceAccountName = cmp.Or(candidate.Last.Labels.Account, rules.DefaultServiceAccount)
	if owner.Spec.ServiceAccountName == "" && rules.Trusts(owner.Namespace) {
		return o.asRunner()
	}
	connector := tenant.Connector{Home: o.home, Policy: rules}
	if gone, err := connector.Missing(ctx, owner); err != nil {
		return nil, err
	} else if gone != "" {
		return nil, gc.Doubt(gone + ", which it was deployed as, is gone. Use helmrun cleanup --delete")
	}
	return connector.Connect(ctx, owner)
}
