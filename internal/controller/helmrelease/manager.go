package helmrelease

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/rollbackrequest"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/engine/argo"
	"github.com/helmrun/helmrun/internal/run/engine/local"
	"github.com/helmrun/helmrun/internal/run/engine/tekton"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

// Run runs the controller until ctx ends.
func Run(ctx context.Context, home *kube.Cluster, o Options, log logr.Logger) error {
	if err := o.Validate(); err != nil {
		return err
	}
	releaseKind := helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind)
	windowKind := v1alpha1.GroupVersion.WithKind(v1alpha1.DeployWindowKind)
	for _, kind := range []schema.GroupVersionKind{releaseKind, releaserun.Kind, windowKind} {
		if _, err := home.Mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
			return fmt.Errorf("looking for the %s CRD, which helmrun's chart installs: %w", kind.Kind, err)
		}
	}
	mgr, err := newManager(home, o, log)
	if err != nil {
		return err
	}
	selector, _ := labels.Parse(o.Selector)
	r := &reconciler{
		Options:  o,
		home:     home,
		cache:    mgr.GetCache(),
		selector: selector,
		log:      log,
		engines:  map[string]engine.Engine{},
	}
	_, r.inPod = home.Account()
	r.objects = newReader(home, mgr.GetCache(), o.WatchNamespace)
	r.login = new(cloud.Cache).Login(home.Client)
	r.locks = lease.NewObserver()
	r.scheduler = r.newScheduler()
	r.remotes = &remotes{wake: r.waker.wake, calls: map[remote]*call{}}
	r.dependencyWatches = &dependencyWatches{lifetime: ctx, wake: r.waker.wake}
	r.poller = source.NewPoller(r.objects, r.polled)
	r.monitor = r.newMonitor()
	if err := errors.Join(r.addMetrics(mgr), r.addGC(mgr)); err != nil {
		return err
	}
	defer r.startPosting()()
	r.sets = r.newSets()

	errs := []error{
		mgr.Add(r.poller),
		r.monitor.AddTo(mgr),
		r.sets.AddTo(mgr),
		r.addAutoResume(mgr),
		r.addSourceStatus(ctx, mgr),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", synced(mgr.GetCache())),
	}
	for _, name := range o.Engines {
		if r.engines[name], err = r.newEngine(name); err != nil {
			return err
		}
		errs = append(errs, mgr.Add(r.engines[name]))
	}
	if err := errors.Join(append(errs, r.watch(ctx, mgr))...); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (r *reconciler) newEngine(name string) (engine.Engine, error) {
	switch name {
	case names.TektonEngine:
		return tekton.New(r.home, r.Namespace, r.waker.wake)
	case names.ArgoEngine:
		return argo.New(r.home, r.Namespace, r.waker.wake)
	}
	return local.New(local.Options{
		Home:   r.home,
		Login:  r.login,
		Render: r.Render,
		Log:    r.log,
		Wake:   r.waker.wake,
		Post:   r.posts.Add,
		Fetch: fetch.Options{
			ReleaseRef: step.ReleaseRef{PolicyNamespace: r.Namespace, Fields: r.objects.fields},
			Limits:     r.Limits,
			Fetch:      r.poller.Fetch,
			FetchFiles: r.poller.FetchFiles,
		},
	}), nil
}

func newManager(home *kube.Cluster, o Options, log logr.Logger) (manager.Manager, error) {
	caching := cache.Options{DefaultTransform: slim, Mapper: &cacheMapper{RESTMapper: home.Mapper}}
	if o.WatchNamespace != "" {
		caching.DefaultNamespaces = map[string]cache.Config{o.WatchNamespace: {}}
		// The policy and the windows of the whole cluster are watched too.
		caching.ByObject = map[client.Object]cache.ByObject{
			&corev1.ConfigMap{}:      {Namespaces: map[string]cache.Config{o.WatchNamespace: {}, o.Namespace: {}}},
			&v1alpha1.DeployWindow{}: {Namespaces: map[string]cache.Config{o.WatchNamespace: {}, o.Namespace: {}}},
		}
	}
	return manager.New(home.Config, manager.Options{
		Scheme:         home.Client.Scheme(),
		Logger:         log,
		Cache:          caching,
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return home.Mapper, nil },
		LeaderElection: o.LeaderElect,
		// Each shard elects its own leader.
		LeaderElectionID: strings.TrimSuffix(
			"helmrun-controller-"+decide.ShortDigest(o.WatchNamespace, o.Selector),
			"-",
		),
		LeaderElectionNamespace:       o.Namespace,
		LeaderElectionReleaseOnCancel: true,
		// Interrupted runs get all the time that the kubelet allows to write their outcomes.
		GracefulShutdownTimeout: new(time.Duration(-1)),
		HealthProbeBindAddress:  o.HealthAddr,
		PprofBindAddress:        o.PprofAddr,
		// addMetrics serves them, with ours.
		Metrics: metricsserver.Options{BindAddress: "0"},
	})
}

// slim keeps the cache small, and free of Secrets' data: kubectl copies that into an annotation.
func slim(item any) (any, error) {
	if hr, ok := item.(*helmv2.HelmRelease); ok {
		rollbackrequest.TrimManagedFields(hr)
	} else if object, ok := item.(client.Object); ok {
		object.SetManagedFields(nil)
	}
	if metadata, ok := item.(*metav1.PartialObjectMetadata); ok {
		if metadata.GroupVersionKind() == releaserun.Kind {
			slimRecord(metadata)
		}
		// A set computes values from those of its clusters.
		if releaseset.ClusterOf(metadata) != "" || metadata.GroupVersionKind().GroupKind() == releaseset.CAPICluster {
			metadata.Annotations = releaseset.Annotations(metadata)
		} else {
			metadata.Annotations = nil
		}
	}
	return item, nil
}

func synced(c cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		if !c.WaitForCacheSync(request.Context()) {
			return errors.New("the cache is not filled yet")
		}
		return nil
	}
}

func keyOf(object client.Object) types.NamespacedName { return client.ObjectKeyFromObject(object) }
