// Package helmreleaseset keeps HelmReleaseSets true. Three reconcilers share a set's status: one polls its source, one
// rolls it out by writing HelmReleases, and one sums those up. The HelmReleases are then reconciled like any other.
package helmreleaseset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/source"
)

const (
	// conflictDelay gives the cache time to catch up.
	conflictDelay = 50 * time.Millisecond
	// refusalDelay is the wait after the API server has refused something, and retryDelay the longest for any obstacle
	// whose end no event announces.
	refusalDelay = 5 * time.Second
	retryDelay   = 30 * time.Second
)

// Controller is what sets share with the controller of HelmReleases.
type Controller struct {
	Home *kube.Cluster
	Log  logr.Logger
	// Namespace has the policy. WatchNamespace and Selector say which sets are this controller's.
	Namespace, WatchNamespace string
	Selector                  labels.Selector
	Engines                   []string
	// Poller must pass what it wakes to Wake, and hear of changed sources from elsewhere.
	Poller *source.Poller
	Limits source.Limits
	// Monitor must pass each release of which it has news to WakeOwner.
	Monitor releaseset.Monitor
	// Post is given each event that is recorded.
	Post func(...*corev1.Event)

	cache    client.Reader
	clusters *clusters
	// snapshotWriter creates and deletes snapshots.
	snapshotWriter client.Writer
	queues         queues
	// pollAfter holds, for each set that has been asked to poll, the time before which no poll will do.
	pollAfter sync.Map
	// ownRequests holds the request to reconcile that a set has put on a HelmRelease, until the watch has shown it.
	ownRequests sync.Map
	// watching says that sets are in the cache.
	watching atomic.Bool
}

// AddTo has mgr reconcile sets from the moment that the cluster serves them and lets the controller read them.
// An installation that lacks the CRD or the rights goes on serving HelmReleases.
func (c *Controller) AddTo(mgr manager.Manager) (err error) {
	if c.snapshotWriter, err = newSnapshotWriter(c.Home, c.Namespace); err != nil {
		return err
	}
	c.cache = mgr.GetCache()
	c.clusters = &clusters{cache: mgr.GetCache(), mapper: c.Home.Mapper, changed: c.wakeNamespace}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for pause := time.Second; ; pause = min(2*pause, retryDelay) {
			err := c.served(ctx)
			if err == nil {
				c.watching.Store(true)
				if err := c.watch(mgr); ctx.Err() == nil {
					return err
				}
				return nil
			} else if pause == time.Second && ctx.Err() == nil {
				c.Log.Info(
					"HelmReleaseSets are left alone until their CRD and the chart's roles are installed",
					"cause",
					err.Error(),
				)
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(pause):
			}
		}
	}))
}

func (c *Controller) served(ctx context.Context) error {
	for _, list := range []client.ObjectList{&v1alpha1.HelmReleaseSetList{}, &appsv1.ControllerRevisionList{}} {
		if err := c.Home.Client.List(ctx, list, client.InNamespace(c.WatchNamespace), client.Limit(1)); err != nil {
			return err
		}
	}
	return nil
}

// get returns nil for a set that is gone, or is another controller's.
func (c *Controller) get(
	ctx context.Context,
	from client.Reader,
	key client.ObjectKey,
) (*v1alpha1.HelmReleaseSet, error) {
	set := &v1alpha1.HelmReleaseSet{}
	if err := from.Get(ctx, key, set); err != nil || !c.Selector.Matches(labels.Set(set.Labels)) {
		return nil, client.IgnoreNotFound(err)
	}
	return set, nil
}

// shardLabels are the keys that decide which controller takes a HelmRelease.
func (c *Controller) shardLabels() []string {
	keys := []string{releaseset.ShardLabel}
	requirements, _ := c.Selector.Requirements()
	for _, requirement := range requirements {
		keys = append(keys, requirement.Key())
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// releases returns the cache's own HelmReleases, which must not be changed.
func (c *Controller) releases(ctx context.Context, namespace string) ([]helmv2.HelmRelease, error) {
	var list helmv2.HelmReleaseList
	err := c.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// commit stores a status that has changed, and only then records the events that go with it.
// It fails with a conflict if another reconciler, or an approver, has written since stored was read.
func (c *Controller) commit(ctx context.Context, stored, set *v1alpha1.HelmReleaseSet, events ...status.Event) error {
	if !equality.Semantic.DeepEqual(stored.Status, set.Status) {
		hadMembers := set.Status.Members != nil
		if err := c.Home.Client.Status().
			Patch(ctx, set, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("writing the status: %w", err)
		}
		if hadMembers && set.Status.Members == nil {
			refusal := status.Event{Warning: true, Reason: v1alpha1.WriteFailedReason, Message: errOldCRD.Error()}
			c.record(ctx, set, refusal)
			return errOldCRD
		}
		set.DeepCopyInto(stored)
	}
	c.record(ctx, set, events...)
	return nil
}

func (c *Controller) record(ctx context.Context, set *v1alpha1.HelmReleaseSet, events ...status.Event) {
	about := &helmv2.HelmRelease{
		ObjectMeta: set.ObjectMeta,
		Status:     helmv2.HelmReleaseStatus{LastAttemptedRevision: set.Status.Version},
	}
	log := c.Log.WithValues("helmreleaseset", client.ObjectKeyFromObject(set).String())
	for _, event := range status.KubeEvents(about, events...) {
		event.InvolvedObject.APIVersion = v1alpha1.GroupVersion.String()
		event.InvolvedObject.Kind = v1alpha1.HelmReleaseSetKind
		log.Info(event.Message, "reason", event.Reason)
		c.Post(event.DeepCopy())
		// A terminating namespace refuses events.
		if err := c.Home.Client.Create(ctx, event); err != nil && !apierrors.IsForbidden(err) {
			log.Error(err, "recording an event")
		}
	}
}

// errOldCRD stops a rollout whose records the API server would drop.
var errOldCRD = errors.New(
	"the CRD of HelmReleaseSet has no status.members, so no HelmRelease is changed. Upgrade it with helmrun's chart")

// errStaleCache means that a write was refused because the cache is behind.
var errStaleCache = errors.New("the cache is behind")

func cacheIsStale(err error) bool {
	return errors.Is(err, errStaleCache) || apierrors.IsConflict(err) || apierrors.IsNotFound(err) ||
		apierrors.IsAlreadyExists(err)
}

func result(again time.Duration, err error) (reconcile.Result, error) {
	switch {
	case cacheIsStale(err):
		return reconcile.Result{RequeueAfter: conflictDelay}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}
