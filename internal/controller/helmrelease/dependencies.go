package helmrelease

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/dependson"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/window"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
)

// pendingDependency is the part of the check of dependencies that costs requests. It is for a release that has work.
func (r *reconcileRequest) pendingDependency(ctx context.Context, found observation) error {
	if err := r.pendingRelease(ctx, found.helm.Policy); err != nil {
		return err
	}
	return r.unreadyObject(ctx, found.helm.Cluster)
}

// undoes says whether an action is a rollback or a remediation, or the repair of a rollback that was interrupted.
func undoes(next decide.Action, history decide.History) bool {
	return next.Type == decide.Rollback || next.Type == decide.Purge ||
		next.Type == decide.Repair && history.Last().Labels.Action == decide.Rollback
}

// rollsBackSet says whether the desired state is known to be a set's rollback, which waits for no dependency.
func (r *reconcileRequest) rollsBackSet(ctx context.Context, want decide.Desired, history decide.History) bool {
	rollsBack, err := r.windows().RollsBackSet(ctx, window.Change{Release: r.hr, Want: want, History: history})
	return rollsBack && err == nil
}

// pendingRelease finds a dependency that is Ready only because the controller has not got to it yet.
// One change, to shared values or a shared source, wakes a release and its dependencies at the same moment.
func (r *reconcileRequest) pendingRelease(ctx context.Context, rules policy.Policy) error {
	cluster, objects := dependson.ClusterOf(r.hr), newReadOnce(r.objects)
	direct, live := dependson.Dependencies(r.hr), newLiveVersions(r.home.Client)
	return dependson.Each(ctx, r.objects.shared(), r.hr, func(dep *helmv2.HelmRelease) string {
		if dep.Spec.Suspend || !dep.DeletionTimestamp.IsZero() {
			return ""
		}
		if cluster != "" && cluster == dependson.ClusterOf(dep) && r.sets.HasChangeFor(ctx, dep) {
			return "has a change of its HelmReleaseSet to take up first"
		}
		if !r.ours(dep) {
			return ""
		}
		// To read the values of every ancestor would cost a chain its length squared.
		if !slices.Contains(direct, keyOf(dep)) {
			known := r.recallDesired(ctx, dep, r.rules, time.Time{})
			if known != nil && !decide.Fresh(dep, known.want) && live.match(ctx, known.objects) {
				return ""
			}
		}
		dep = dep.DeepCopy()
		found, err := r.desiredStateFrom(ctx, objects, dep, rules, time.Time{})
		if errors.Is(err, errPolling) && len(valuesfile.ValidRefs(dep)) > 0 {
			return "has values files whose sources are being polled"
		}
		if r.hasChange(ctx, objects, dep, found, err) {
			return "has a change of its own to take up first"
		}
		return ""
	})
}

// explainingObject returns an unready object that may be why the release can't be observed, or nil.
// An ExternalSecret, say, makes the Secret that valuesFrom names.
func (r *reconcileRequest) explainingObject(ctx context.Context, found observation) error {
	if r.hr.Spec.KubeConfig != nil && found.helm.Cluster != nil {
		// It is the remote cluster that has failed, and it may be silent.
		return nil
	}
	err := r.unreadyObject(ctx, nil)
	if unready, ok := errors.AsType[*dependson.ObjectError](err); ok && !unready.Unreadable {
		return err
	}
	return nil
}

// unreadyObject checks the objects that the release depends on, and watches the first that is not ready.
// reached is the release's cluster, if this reconcile has connected to it.
func (r *reconcileRequest) unreadyObject(ctx context.Context, reached *kube.Cluster) error {
	// The names of CRDs only say when to look again, so the controller's own permissions give nothing away.
	definitions := r.home
	err := dependson.CheckObjects(ctx, r.hr, func() (cluster *kube.Cluster, err error) {
		if r.hr.Spec.KubeConfig == nil {
			return r.connectAsIdentity(ctx)
		}
		definitions, err = r.reachRemote(ctx, reached)
		return definitions, err
	})
	if unready, ok := errors.AsType[*dependson.ObjectError](err); ok {
		// A kind may also come from an aggregated API server, of which no CRD tells.
		r.objectWatched = r.dependencyWatches.start(ctx, keyOf(r.hr), unready, definitions) && !unready.Unserved
	}
	return err
}

// connectAsIdentity has exactly the permissions of the release's runs, where connect may have some of the controller's.
func (r *reconcileRequest) connectAsIdentity(ctx context.Context) (*kube.Cluster, error) {
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := r.connector(rules).Connect(ctx, r.hr)
	if cluster == r.home {
		return r.withRunnersRights()
	}
	return cluster, err
}

func (r *reconcileRequest) reachRemote(ctx context.Context, reached *kube.Cluster) (*kube.Cluster, error) {
	if reached != nil {
		return reached, nil
	}
	rules, err := r.loadPolicy(ctx)
	if err != nil {
		return nil, err
	}
	helm, err := r.reach(ctx, rules)
	return helm.Cluster, err
}

// noteDependency names the dependency that the release waits for, if that is its obstacle.
func (r *reconcileRequest) noteDependency(obstacle error) {
	if release, ok := errors.AsType[*dependson.ReleaseError](obstacle); ok {
		r.wait = &status.Wait{For: status.ForDependency, Name: release.Key.String()}
	} else if object, ok := errors.AsType[*dependson.ObjectError](obstacle); ok {
		r.wait = &status.Wait{For: status.ForDependency, Name: object.Ref.String()}
	}
}

// watchEnds says whether a watch is sure to wake the release when an obstacle goes, so that retrying would add nothing.
func (r *reconcileRequest) watchEnds(obstacle error) bool {
	if unready, ok := errors.AsType[*dependson.ReleaseError](obstacle); ok {
		return unready.UntilChanged && r.objects.watches(unready.Key.Namespace)
	}
	_, isObject := errors.AsType[*dependson.ObjectError](obstacle)
	return isObject && r.objectWatched
}

// dependencyWatches has a watch for each release that waits for an object. A release that has no work has none.
type dependencyWatches struct {
	// lifetime is the controller's, which a watch needs as it outlasts its reconcile.
	lifetime context.Context
	wake     func(types.NamespacedName)
	// cancels holds a context.CancelFunc for each release.
	cancels sync.Map
}

// start has a release woken when its object changes, and says whether that could be arranged before ctx ended.
func (w *dependencyWatches) start(
	ctx context.Context, key types.NamespacedName, unready *dependson.ObjectError, definitions *kube.Cluster,
) bool {
	w.stop(key)
	watching, cancel := context.WithCancel(w.lifetime)
	w.cancels.Store(key, cancel)
	outlive := context.AfterFunc(ctx, cancel)
	changed, err := unready.Watch(watching, definitions)
	if !outlive() || err != nil {
		return false
	}
	go func() {
		<-changed
		if watching.Err() == nil {
			w.wake(key)
		}
	}()
	return true
}

func (w *dependencyWatches) stop(key types.NamespacedName) {
	if cancel, found := w.cancels.LoadAndDelete(key); found {
		cancel.(context.CancelFunc)()
	}
}
