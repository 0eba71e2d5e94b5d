// Package monitor looks after releases between runs. It keeps their Healthy, Reachable and Drifted conditions
// true, and says when drift is due for correction. It only reads a release, and as that release's identity.
package monitor

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// A check has checkTimeout, and more for each object: a resync that is cut short begins again.
	checkTimeout     = 30 * time.Second
	timeoutPerObject = 50 * time.Millisecond

	homeWorkers = 4
	// Clusters that don't answer hold their workers, so remote releases have their own, and many.
	remoteWorkers = 32
)

// Monitor checks the releases of one controller.
type Monitor struct {
	Options
	Home *kube.Cluster
	// Objects reads HelmReleases from the cache, and values from the API server.
	Objects client.Reader
	// Ours says whether a HelmRelease is this controller's.
	Ours func(*helmv2.HelmRelease) bool
	// Connect returns a HelmRelease's release, as its identity.
	Connect func(context.Context, *helmv2.HelmRelease) (action.Release, error)
	Record  func(context.Context, *helmv2.HelmRelease, ...status.Event)
	// Requeue asks the controller to decide on a release again.
	Requeue func(types.NamespacedName)
	// OnResult is called when Checked or ObjectCounts has a new answer, which may come with no write to the status.
	OnResult func(*helmv2.HelmRelease)
	// CorrectionDelay returns the pause after the nth correction in a row that has not lasted.
	CorrectionDelay func(n int) time.Duration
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
func (m *Monitor) AddTo(mgr manager.Manager) error {
	objects, err := metadata.NewForConfigAndClient(m.Home.Config, m.Home.HTTP)
	if err != nil {
		return err
	}
	m.objectWatcher = objectwatch.New(objects, m.Home.Mapper, m.Narrow, m.Wake)
	return errors.Join(
		mgr.Add(m.objectWatcher),
		m.addController(mgr, "monitor", homeWorkers, false),
		m.addController(mgr, "monitor-remote", remoteWorkers, true),
	)
}

func (m *Monitor) addController(mgr manager.Manager, name string, workers int, remote bool) error {
	attach := func(_ context.Context, q queue) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.queues = append(m.queues, q)
		return nil
	}
	return builder.ControllerManagedBy(mgr).Named(name).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, SkipNameValidation: new(true)}).
		WatchesRawSource(ctrlsource.Func(attach)).
		Watches(&helmv2.HelmRelease{}, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
				enqueueSoon(q, client.ObjectKeyFromObject(e.Object))
			},
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) {
				enqueueSoon(q, client.ObjectKeyFromObject(e.Object))
			},
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
				if m.relevantFields(e.ObjectOld) != m.relevantFields(e.ObjectNew) {
					enqueueSoon(q, client.ObjectKeyFromObject(e.ObjectNew))
				}
			},
		}).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			return m.reconcile(ctx, request.NamespacedName, remote)
		}))
}

// relevantFields are what matters to the monitor in a HelmRelease.
type relevantFields struct {
	trigger
	ours, held, sourceFailing bool
	revision                  int
	state                     string
	// Someone may have removed or outdated the conditions.
	health      status.HealthPhase
	unreachable bool
}

// trigger holds what calls for a fresh look when it changes.
type trigger struct {
	resyncTrigger
	// A run's end calls for a look only at what was amiss. Watches see whatever else it writes.
	lastRun metav1.Condition
	running bool
}

// resyncTrigger is the part that calls for a look at every object.
type resyncTrigger struct {
	uid        types.UID
	generation int64
	request    string
}

func triggerOf(hr *helmv2.HelmRelease) trigger {
	return trigger{
		resyncTrigger{hr.UID, hr.Generation, hr.Annotations[fluxmeta.ReconcileRequestAnnotation]},
		*cmp.Or(meta.FindStatusCondition(hr.Status.Conditions, status.LastRunCondition), &metav1.Condition{}),
		status.LastRun(hr).Phase.Open(),
	}
}

func (m *Monitor) relevantFields(object client.Object) relevantFields {
	hr, ok := object.(*helmv2.HelmRelease)
	if !ok {
		return relevantFields{}
	}
	fields := relevantFields{
		trigger:       triggerOf(hr),
		ours:          m.Ours(hr),
		held:          status.Held(hr),
		sourceFailing: status.PollFailing(hr),
		unreachable:   status.Unreachable(hr) != nil,
	}
	// History.Latest sorts, and the object is the cache's own.
	for _, snapshot := range hr.Status.History {
		if snapshot.Version > fields.revision {
			fields.revision, fields.state = snapshot.Version, snapshot.Status
		}
	}
	if health := status.HealthOf(hr); health.Phase == "" || health.Phase == status.HealthChecking {
		fields.health = health.Phase
	}
	return fields
}

func enqueueSoon(q queue, key types.NamespacedName) {
	q.AddAfter(reconcile.Request{NamespacedName: key}, settleDelay)
}

// Wake has a release looked at soon.
func (m *Monitor) Wake(key types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, q := range m.queues {
		enqueueSoon(q, key)
	}
}

func (m *Monitor) reconcile(ctx context.Context, key types.NamespacedName, remote bool) (reconcile.Result, error) {
	hr := &helmv2.HelmRelease{}
	err := m.Objects.Get(ctx, key, hr)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return reconcile.Result{}, err
	case err != nil || !m.Ours(hr) || !hr.DeletionTimestamp.IsZero():
		m.releases.Delete(key)
		m.objectWatcher.Forget(key)
		return reconcile.Result{}, nil
	case remote != (hr.Spec.KubeConfig != nil):
		return reconcile.Result{}, nil
	}
	if wait := time.Until(firstLookAt(hr)); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	known, _ := m.releases.LoadOrStore(key, &releaseState{})
	c := &check{Monitor: m, key: key, hr: hr.DeepCopy(), now: time.Now()}
	c.releaseState, _ = known.(*releaseState)
	c.checking.Lock()
	defer c.checking.Unlock()

	timeout := checkTimeout
	if !remote {
		timeout += time.Duration(len(c.states)) * timeoutPerObject
	}
	checkCtx, cancel := context.WithTimeout(ctx, timeout)
	c.run(checkCtx)
	cancel()
	if ctx.Err() != nil {
		// The controller is stopping, which says nothing of the release.
		return reconcile.Result{}, nil
	}
	// The counts come first, so that whoever sees the new conditions gets counts that are no older.
	c.publish(false)
	changed, err := status.Patch(ctx, m.Home.Client, hr, c.hr)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return reconcile.Result{RequeueAfter: conflictDelay}, nil
	case err != nil:
		return reconcile.Result{}, err
	case changed:
		m.Record(ctx, c.hr, c.events...)
	}
	c.publish(true)
	c.requestCorrection()
	return reconcile.Result{RequeueAfter: c.again}, nil
}
