// Package sourcestatus writes the status and events of the sources that no source-controller serves.
// It adds no finalizer, and a release gets its chart without regard to what it writes.
package sourcestatus

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/source"
)

// workers is for each kind. A worker waits for the API server, and never for a source.
const workers = 2

// Controller keeps the statuses of one shard's sources.
type Controller struct {
	Home *kube.Cluster
	Log  logr.Logger
	// Namespace holds the policy.
	Namespace string
	// Selector chooses the sources of this shard, among those in the manager's cache.
	Selector labels.Selector
	Poller   *source.Poller
	Limits   source.Limits
	Policy   func(context.Context) (policy.Policy, error)
	// Post sends events to --events-addr.
	Post func(...*corev1.Event)

	cache client.Reader
	// kinds are those that the cluster serves.
	kinds []kind
	// deployments holds only those of source-controller, of all namespaces.
	deployments cache.Cache
}

// AddTo has mgr run a controller for each kind, while it leads.
func (c *Controller) AddTo(ctx context.Context, mgr manager.Manager) (err error) {
	c.cache = mgr.GetCache()
	c.deployments, err = cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:           mgr.GetHTTPClient(),
		Scheme:               mgr.GetScheme(),
		Mapper:               mgr.GetRESTMapper(),
		DefaultLabelSelector: sourceControllers(),
		DefaultTransform:     cache.TransformStripManagedFields(),
	})
	if err != nil {
		return fmt.Errorf("watching for source-controller: %w", err)
	}
	errs := []error{mgr.Add(c.deployments)}
	for _, k := range kinds() {
		// The CRDs of an older Flux lack some kinds.
		gvk := k.gvk()
		if _, err := c.Home.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version); err == nil {
			c.kinds = append(c.kinds, k)
			errs = append(errs, c.watch(ctx, mgr, k))
		}
	}
	return errors.Join(errs...)
}

func (c *Controller) watch(ctx context.Context, mgr manager.Manager, k kind) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, k.newObject(), finalizersIndex, finalizersOf); err != nil {
		return err
	}
	r := &reconciler{Controller: c, kind: k}
	keepQueue := func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.queue = queue
		return nil
	}
	isPolicy := predicate.NewPredicateFuncs(func(object client.Object) bool {
		return object.GetNamespace() == c.Namespace && object.GetName() == names.PolicyConfigMap
	})
	all := handler.EnqueueRequestsFromMapFunc(r.all)
	specChanged := predicate.GenerationChangedPredicate{}
	return builder.ControllerManagedBy(mgr).Named(strings.ToLower(k.name)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, SkipNameValidation: new(true)}).
		For(k.newObject()).
		WatchesRawSource(ctrlsource.Func(keepQueue)).
		WatchesMetadata(&corev1.ConfigMap{}, all, builder.WithPredicates(isPolicy)).
		WatchesRawSource(ctrlsource.Kind[client.Object](c.deployments, &appsv1.Deployment{}, all, specChanged)).
		Complete(r)
}

// all returns every source of the kind in this shard.
func (r *reconciler) all(ctx context.Context, _ client.Object) (requests []reconcile.Request) {
	list := r.kind.newList()
	err := r.cache.List(ctx, list, client.MatchingLabelsSelector{Selector: r.Selector}, client.UnsafeDisableDeepCopy)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			key := client.ObjectKeyFromObject(item.(client.Object))
			requests = append(requests, reconcile.Request{NamespacedName: key})
			return nil
		})
	}
	if err != nil {
		r.Log.Error(err, "listing sources from the cache", "kind", r.kind.name)
	}
	return requests
}
