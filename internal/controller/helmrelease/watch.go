package helmrelease

import (
	"context"
	"errors"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// usesIndex finds the HelmReleases that use an object, given as kind/namespace/name.
const usesIndex = "uses"

// helmRecords is the kind under which usesIndex has the records of a Helm release.
const helmRecords = "HelmRecords"

func use(kind string, key types.NamespacedName) string { return kind + "/" + key.String() }

func uses(object client.Object) []string {
	hr, ok := object.(*helmv2.HelmRelease)
	if !ok {
		return nil
	}
	var used []string
	local := func(kind, name string) {
		used = append(used, use(kind, types.NamespacedName{Namespace: hr.Namespace, Name: name}))
	}
	for _, ref := range hr.Spec.ValuesFrom {
		local(ref.Kind, ref.Name)
	}
	for _, ref := range valuesfile.ValidRefs(hr) {
		if ref.IsSecret() {
			local("Secret", ref.Decryption.SecretRef.Name)
		}
	}
	if ref := hr.Spec.KubeConfig; ref != nil && ref.SecretRef != nil {
		local("Secret", ref.SecretRef.Name)
	} else if ref != nil && ref.ConfigMapRef != nil {
		local("ConfigMap", ref.ConfigMapRef.Name)
	}
	if hr.Spec.ServiceAccountName != "" {
		local("ServiceAccount", hr.Spec.ServiceAccountName)
	}
	if recorded, ok := releaseref.RecordedTarget(hr); ok && hr.Spec.KubeConfig == nil {
		records := types.NamespacedName{Namespace: recorded.StorageNamespace, Name: recorded.Name}
		used = append(used, use(helmRecords, records))
	}
	for _, key := range dependson.Dependencies(hr) {
		used = append(used, use(helmv2.HelmReleaseKind, key))
	}
	return used
}

// watch wakes a release whenever something that its decision rests on changes.
// HelmReleases of other shards are watched too, since ours may depend on them.
func (r *reconciler) watch(ctx context.Context, mgr manager.Manager) error {
	b := builder.ControllerManagedBy(mgr).Named("helmrelease").
		WithOptions(controller.Options{MaxConcurrentReconciles: r.Concurrent, SkipNameValidation: new(true)}).
		WatchesRawSource(ctrlsource.Func(r.waker.attach)).
		Watches(&helmv2.HelmRelease{}, &handler.EnqueueRequestForObject{},
			builder.WithPredicates(predicate.Funcs{UpdateFunc: changesMoreThanMonitoring})).
		Watches(&helmv2.HelmRelease{}, handler.EnqueueRequestsFromMapFunc(r.releaseChanged)).
		WatchesMetadata(emptyRecord(), handler.EnqueueRequestsFromMapFunc(releaseOfRunByHand),
			builder.WithPredicates(predicate.LabelChangedPredicate{})).
		WatchesMetadata(&corev1.Secret{}, r.changed("Secret")).
		WatchesMetadata(&corev1.ConfigMap{}, r.changed("ConfigMap")).
		WatchesMetadata(&corev1.ServiceAccount{}, r.changed("ServiceAccount"))
	if _, err := r.home.Mapper.RESTMapping(approval.Kind.GroupKind(), approval.Kind.Version); err == nil {
		plans := &metav1.PartialObjectMetadata{}
		plans.SetGroupVersionKind(approval.Kind)
		// A plan has its HelmRelease's name.
		b, r.servesPlans = b.WatchesMetadata(plans, &handler.EnqueueRequestForObject{}), true
	}
	for gvk, object := range r.objects.sources {
		b = b.Watches(object, r.changed(gvk.Kind))
	}
	secrets := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &helmv2.HelmRelease{}, usesIndex, uses),
		mgr.GetFieldIndexer().IndexField(ctx, emptyRecord(), recordsIndex, releaseOfRecord),
		mgr.GetFieldIndexer().IndexField(ctx, secrets, helmRecordsIndex, releaseOfHelmRecord),
		r.watchWindows(b).Complete(r),
	)
}

// releaseOfRunByHand wakes a release when a run by hand begins, or goes on after its plan. That may make an old
// ReleaseRun surplus, and the run may die. The engines tell of the controller's own runs.
func releaseOfRunByHand(_ context.Context, record client.Object) []reconcile.Request {
	owner := metav1.GetControllerOfNoCopy(record)
	if owner == nil {
		return nil
	}
	hr := &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: record.GetNamespace(), Name: owner.Name, UID: owner.UID},
	}
	if engine.Attempt(hr, record.GetName()) > 0 {
		return nil
	}
	return []reconcile.Request{{NamespacedName: keyOf(hr)}}
}

// releaseChanged returns the other releases that a change of this one concerns.
func (r *reconciler) releaseChanged(ctx context.Context, object client.Object) []reconcile.Request {
	key := keyOf(object)
	// Its dependents, and theirs in turn. Of those, only the ones that are not Ready can be waiting for it.
	// Whatever lies behind one of these waits for that one first, so a chain is woken link by link.
	keys, seen := []types.NamespacedName{}, map[types.NamespacedName]bool{key: true}
	for queue := []types.NamespacedName{key}; len(queue) > 0; queue = queue[1:] {
		for _, dependent := range r.list(ctx, client.MatchingFields{usesIndex: use(helmv2.HelmReleaseKind, queue[0])}) {
			next, ready := keyOf(&dependent), status.Ready(&dependent).Status == metav1.ConditionTrue
			if seen[next] {
				continue
			}
			seen[next] = true
			if ready {
				queue = append(queue, next)
			}
			if queue[0] == key || !ready {
				keys = append(keys, next)
			}
		}
	}
	if hr, ok := object.(*helmv2.HelmRelease); ok {
		// A dependency that is being deleted may be waiting for this one.
		for _, dependency := range dependson.Dependencies(hr) {
			var other helmv2.HelmRelease
			if r.cache.Get(ctx, dependency, &other) == nil && !other.DeletionTimestamp.IsZero() {
				keys = append(keys, dependency)
			}
		}
	}
	return requests(keys)
}

func (r *reconciler) changed(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		key := keyOf(object)
		r.poller.Changed(kind, key)
		if kind == "ConfigMap" && key == (types.NamespacedName{Namespace: r.Namespace, Name: names.PolicyConfigMap}) {
			return requests(r.find(ctx))
		}
		keys := r.find(ctx, client.MatchingFields{usesIndex: use(kind, key)})
		// A Helm record, or one that the Helm CLI has made after it, bears its owner's name.
		if recorded := decide.ParseLabels(object.GetLabels()); kind == "Secret" && recorded.Owner.Name != "" {
			keys = append(keys, r.owners(ctx, recorded)...)
		}
		// A record that was deployed over a HelmRelease's release bears another name.
		if labels := object.GetLabels(); kind == "Secret" && labels["owner"] == "helm" {
			records := types.NamespacedName{Namespace: key.Namespace, Name: labels["name"]}
			keys = append(keys, r.find(ctx, client.MatchingFields{usesIndex: use(helmRecords, records)})...)
		}
		if kind == "Secret" {
			for _, key := range keys {
				r.monitor.Wake(key)
			}
		}
		return requests(keys)
	})
}

// owners returns the HelmReleases that a record's labels may name: a long name is cut to fit its label.
func (r *reconciler) owners(ctx context.Context, recorded decide.ReleaseLabels) []types.NamespacedName {
	if !recorded.OwnerMayBeCut() {
		return []types.NamespacedName{recorded.Owner}
	}
	return slices.DeleteFunc(
		r.find(ctx, client.InNamespace(recorded.Owner.Namespace)),
		func(key types.NamespacedName) bool {
			return names.LabelValue(key.Name) != recorded.Owner.Name
		},
	)
}

// list returns the cache's own HelmReleases, which must not be changed.
func (r *reconciler) list(ctx context.Context, options ...client.ListOption) []helmv2.HelmRelease {
	var list helmv2.HelmReleaseList
	if err := r.cache.List(ctx, &list, append(slices.Clip(options), client.UnsafeDisableDeepCopy)...); err != nil {
		r.log.Error(err, "listing HelmReleases from the cache")
	}
	return list.Items
}

func (r *reconciler) find(ctx context.Context, options ...client.ListOption) []types.NamespacedName {
	var keys []types.NamespacedName
	for _, hr := range r.list(ctx, options...) {
		keys = append(keys, keyOf(&hr))
	}
	return keys
}

func requests(keys []types.NamespacedName) []reconcile.Request {
	list := make([]reconcile.Request, len(keys))
	for i, key := range keys {
		list[i].NamespacedName = key
	}
	return list
}

// waker lets the poller and the engines queue a release. Before the controller starts there is no need:
// it begins by looking at every release.
type waker struct {
	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

func (w *waker) attach(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = queue
	return nil
}

func (w *waker) wake(key types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue != nil {
		w.queue.Add(reconcile.Request{NamespacedName: key})
	}
}
