package helmreleaseset

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaseset"
)

const (
	workers = 4
	// A reconcile looks at all of a set's clusters, so changes are gathered for this long.
	rolloutDelay = 100 * time.Millisecond
	statusDelay  = 300 * time.Millisecond
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// wakeQueue is one reconciler's queue. Before that starts there is no need of it: it begins by looking at every set.
type wakeQueue struct {
	mu    sync.Mutex
	queue queue
	delay time.Duration
}

type queues struct{ poll, rollout, status wakeQueue }

func (l *wakeQueue) wake(key client.ObjectKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queue != nil {
		l.queue.AddAfter(reconcile.Request{NamespacedName: key}, l.delay)
	}
}

func (l *wakeQueue) build(mgr manager.Manager, name string, delay time.Duration) *builder.Builder {
	return builder.ControllerManagedBy(mgr).Named(name).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			SkipNameValidation:      new(true),
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](
				time.Second,
				retryDelay,
			),
		}).
		WatchesRawSource(ctrlsource.Func(func(_ context.Context, q queue) error {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.queue, l.delay = q, delay
			return nil
		}))
}

// on calls f with each object that has changed, both as it was and as it is.
func on(f func(context.Context, client.Object, queue)) handler.Funcs {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { f(ctx, e.Object, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { f(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			f(ctx, e.ObjectOld, q)
			f(ctx, e.ObjectNew, q)
		},
	}
}

func (c *Controller) watch(mgr manager.Manager) error {
	set, itself := &v1alpha1.HelmReleaseSet{}, &handler.EnqueueRequestForObject{}
	asksAnew := predicate.Or[client.Object](
		predicate.GenerationChangedPredicate{},
		predicate.AnnotationChangedPredicate{},
		predicate.LabelChangedPredicate{},
		predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
			before, after := e.ObjectOld.(*v1alpha1.HelmReleaseSet), e.ObjectNew.(*v1alpha1.HelmReleaseSet)
			return before.Status.Poll != after.Status.Poll
		}},
	)
	soon := on(func(_ context.Context, object client.Object, q queue) {
		q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)}, statusDelay)
	})
	rollouts := &rolloutReconciler{Controller: c}
	return errors.Join(
		c.addAutoResume(mgr),
		c.queues.poll.build(mgr, "set-poll", 0).Watches(set, itself, builder.WithPredicates(asksAnew)).
			Watches(&helmv2.HelmRelease{}, handler.Funcs{UpdateFunc: c.releaseAsked}).Complete(&poller{Controller: c}),
		c.queues.status.build(mgr, "set-status", statusDelay).Watches(set, soon).Complete(reconcile.Func(c.summarize)),
		c.queues.rollout.build(mgr, "set-rollout", rolloutDelay).Watches(set, itself).
			Watches(&helmv2.HelmRelease{}, on(c.releaseChanged)).
			WatchesMetadata(&corev1.Secret{}, on(c.secretChanged)).
			WatchesMetadata(&corev1.ConfigMap{}, on(c.configMapChanged)).
			WatchesMetadata(&corev1.Secret{}, rollouts.valuesChanged(releaseset.SecretKind)).
			WatchesMetadata(&corev1.ConfigMap{}, rollouts.valuesChanged(releaseset.ConfigMapKind)).
			Complete(rollouts),
	)
}

func (c *Controller) wake(key client.ObjectKey) {
	c.queues.rollout.wake(key)
	c.queues.status.wake(key)
}

// WakeOwner has the set that owns a HelmRelease looked at, if one does.
func (c *Controller) WakeOwner(hr *helmv2.HelmRelease) {
	if owner := metav1.GetControllerOfNoCopy(hr); owner != nil && owner.Kind == v1alpha1.HelmReleaseSetKind {
		c.wake(client.ObjectKey{Namespace: hr.Namespace, Name: owner.Name})
	}
}

// each calls f for the sets of a namespace, or of all for "".
func (c *Controller) each(ctx context.Context, namespace string, f func(client.ObjectKey)) {
	var list v1alpha1.HelmReleaseSetList
	err := c.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	if err != nil && ctx.Err() == nil {
		c.Log.Error(err, "listing HelmReleaseSets from the cache")
	}
	for i := range list.Items {
		f(client.ObjectKeyFromObject(&list.Items[i]))
	}
}

func (c *Controller) wakeNamespace(ctx context.Context, namespace string) {
	c.each(ctx, namespace, c.wake)
}

// releaseChanged wakes a HelmRelease's owner, and any set that might want its name.
func (c *Controller) releaseChanged(ctx context.Context, hr client.Object, _ queue) {
	owner := metav1.GetControllerOfNoCopy(hr)
	c.each(ctx, hr.GetNamespace(), func(set client.ObjectKey) {
		if owner != nil && owner.Name == set.Name ||
			strings.HasPrefix(hr.GetName(), set.Name[:min(len(set.Name), keptOfName)]) {
			c.wake(set)
		}
	})
}

// keptOfName is less than what is left of a set's name in that of a HelmRelease which had to be cut.
const keptOfName = 200

// valuesChanged wakes the sets that have looked at a ConfigMap or Secret, be it one in valuesFrom or a snapshot.
func (r *rolloutReconciler) valuesChanged(kind string) handler.Funcs {
	return on(func(_ context.Context, object client.Object, _ queue) {
		changed := releaseset.ValuesObject{Kind: kind, Name: object.GetName()}
		r.states.Range(func(key, known any) bool {
			set := key.(client.ObjectKey)
			if set.Namespace == object.GetNamespace() && known.(*setState).snapshots.watches(changed) {
				r.queues.rollout.wake(set)
			}
			return true
		})
	})
}

func (c *Controller) secretChanged(ctx context.Context, secret client.Object, _ queue) {
	if releaseset.ClusterOf(secret) != "" {
		c.wakeNamespace(ctx, secret.GetNamespace())
	}
}

func (c *Controller) configMapChanged(ctx context.Context, configMap client.Object, _ queue) {
	if configMap.GetNamespace() == c.Namespace && configMap.GetName() == names.PolicyConfigMap {
		c.each(ctx, "", func(set client.ObjectKey) {
			c.queues.poll.wake(set)
			c.wake(set)
		})
	}
}
