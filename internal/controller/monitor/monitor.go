// Package monitor looks after releases between runs. It keeps their Healthy and Drifted conditions true,
// and says when drift is due for correction. It only reads a release, and as that release's identity.
package monitor

import (
	"context"
	"errors"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/helmrun/helmrun/internal/controller/monitor/objectwatch"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/status"
)

const (
	// settleDelay lets a burst of changes arrive whole, and a quick run end, before they are looked at.
	settleDelay = 500 * time.Millisecond
	// conflictDelay gives the cache time to catch up.
	conflictDelay = 50 * time.Millisecond
	lookTimeout   = 30 * time.Second

	homeWorkers = 4
	// Clusters that don't answer hold their workers, so remote releases have their own, and many.
	remoteWorkers = 32
)

// Prober probes the releases of one controller.
type Prober struct {
	Options
	Home *kube.Cluster
	// Objects reads HelmReleases from the cache, and values from the API server.
	Objects client.Reader
	// Ours says whether a HelmRelease is this controller's.
	Ours func(*helmv2.HelmRelease) bool
	// Connect returns a HelmRelease's release, as its identity.
	Connect func(context.Context, *helmv2.HelmRelease) (action.Release, error)
	Record  func(context.Context, *helmv2.HelmRelease, ...status.Event)
	// Alert asks the controller to decide on a release again.
	Alert func(types.NamespacedName)
	// Wait returns the pause after the nth correction in a row that has not lasted.
	Wait func(n int) time.Duration
	// Narrow says that the controller may have no rights across the cluster.
	Narrow bool

	objectWatcher *objectwatch.Watcher
	mu            sync.Mutex
	queues        []queue
	// releases holds a *releaseState for each release.
	releases sync.Map
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// AddTo has mgr run the monitor.
func (p *Prober) AddTo(mgr manager.Manager) error {
	objects, err := metadata.NewForConfigAndClient(p.Home.Config, p.Home.HTTP)
	if err != nil {
		return err
	}
	p.objectWatcher = objectwatch.New(objects, p.Home.Mapper, p.Narrow, p.Wake)
	return errors.Join(
		mgr.Add(p.objectWatcher),
		p.addLane(mgr, "probe", homeWorkers, false),
		p.addLane(mgr, "probe-remote", remoteWorkers, true),
	)
}

func (p *Prober) addLane(mgr manager.Manager, name string, workers int, remote bool) error {
	attach := func(_ context.Context, q queue) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.queues = append(p.queues, q)
		return nil
	}
	return builder.ControllerManagedBy(mgr).Named(name).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, SkipNameValidation: new(true)}).
		WatchesRawSource(ctrlsource.Func(attach)).
		Watches(&helmv2.HelmRelease{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
				soon(q, client.ObjectKeyFromObject(e.Object))
			},
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
				soon(q, client.ObjectKeyFromObject(e.Object))
			},
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
				if p.gist(e.ObjectOld) != p.gist(e.ObjectNew) {
					soon(q, client.ObjectKeyFromObject(e.ObjectNew))
				}
			},
		}).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			return p.probe(ctx, request.NamespacedName, remote)
		}))
}

// gist is what matters to the monitor in a HelmRelease.
type gist struct {
	occasion
	ours, held, sourceAway bool
	revision               int
	state                  string
	// Someone may have removed or outdated the conditions.
	health         status.HealthPhase
	healthRevision int
}

// occasion holds what calls for a fresh look at every object when it changes.
type occasion struct {
	uid        types.UID
	generation int64
	request    string
	attempt    int
	running    bool
}

func occasionOf(hr *helmv2.HelmRelease) occasion {
	run := status.LastRun(hr)
	return occasion{
		hr.UID,
		hr.Generation,
		hr.Annotations[fluxmeta.ReconcileRequestAnnotation],
		run.Attempt,
		run.Phase.Open(),
	}
}

func (p *Prober) gist(object client.Object) gist {
	hr, ok := object.(*helmv2.HelmRelease)
	if !ok {
		return gist{}
	}
	g := gist{occasion: occasionOf(hr), ours: p.Ours(hr), held: status.Held(hr), sourceAway: status.PollFailing(hr)}
	// History.Latest sorts, and the object is the cache's own.
	for _, snapshot := range hr.Status.History {
		if snapshot.Version > g.revision {
			g.revision, g.state = snapshot.Version, snapshot.Status
		}
	}
	if health := status.HealthOf(hr); health.Phase == "" || health.Phase == status.HealthChecking {
		g.health, g.healthRevision = health.Phase, health.Revision
	}
	return g
}

func soon(q queue, key types.NamespacedName) {
	q.AddAfter(reconcile.Request{NamespacedName: key}, settleDelay)
}

// Probed says whether a release's Healthy condition is this process's own finding, and not one that an earlier left.
func (p *Prober) Probed(hr *helmv2.HelmRelease) bool {
	known, _ := p.releases.Load(client.ObjectKeyFromObject(hr))
	state, ok := known.(*releaseState)
	return ok && state.judged.Load()
}

// Wake has a release looked at soon.
func (p *Prober) Wake(key types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, q := range p.queues {
		soon(q, key)
	}
}

func (p *Prober) probe(ctx context.Context, key types.NamespacedName, remote bool) (reconcile.Result, error) {
	hr := &helmv2.HelmRelease{}
	err := p.Objects.Get(ctx, key, hr)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return reconcile.Result{}, err
	case err != nil || !p.Ours(hr) || !hr.DeletionTimestamp.IsZero():
		p.releases.Delete(key)
		p.objectWatcher.Forget(key)
		return reconcile.Result{}, nil
	case remote != (hr.Spec.KubeConfig != nil):
		return reconcile.Result{}, nil
	}
	known, _ := p.releases.LoadOrStore(key, &releaseState{})
	c := &check{Prober: p, key: key, hr: hr.DeepCopy(), now: time.Now()}
	c.releaseState, _ = known.(*releaseState)
	c.checking.Lock()
	defer c.checking.Unlock()

	looking, cancel := context.WithTimeout(ctx, lookTimeout)
	c.look(looking)
	cancel()
	if ctx.Err() != nil {
		// The controller is stopping, which says nothing of the release.
		return reconcile.Result{}, nil
	}
	changed, err := status.Patch(ctx, p.Home.Client, hr, c.hr)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return reconcile.Result{RequeueAfter: conflictDelay}, nil
	case err != nil:
		return reconcile.Result{}, err
	case changed:
		p.Record(ctx, c.hr, c.events...)
	}
	if c.unreadable != 1 {
		c.judged.Store(true)
	}
	c.requestCorrection()
	return reconcile.Result{RequeueAfter: c.again}, nil
}
