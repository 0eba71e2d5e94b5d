package helmrelease

import (
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/helmrun/helmrun/internal/release/status"
)

// expectations recognizes the reconciles that the controller's own writes cause.
// Each of those would cost requests and find nothing.
type expectations struct {
	// replaced are the resource versions that the last reconcile has written over.
	replaced []string
	// queuedAt is the version in which the release was told to wait for a turn.
	queuedAt string
}

// wrote notes a write that has turned the stored HelmRelease into after.
func (r *reconcileRequest) wrote(after *helmv2.HelmRelease) {
	if before := r.stored.ResourceVersion; before != after.ResourceVersion {
		r.replaced = append(r.replaced, before)
	}
}

// cacheIsStale says that the cache has yet to see the last reconcile's writes. Their event will wake the release.
func (r *reconcileRequest) cacheIsStale() bool {
	if slices.Contains(r.replaced, r.hr.ResourceVersion) {
		return true
	}
	r.replaced = nil
	return false
}

// justQueued says that the release has been woken by the news that it must wait, and still must.
func (r *reconcileRequest) justQueued() (again time.Duration, waits bool) {
	ownWrite := r.queuedAt == r.hr.ResourceVersion
	r.queuedAt = ""
	if !ownWrite {
		return 0, false
	}
	return r.scheduler.AwaitsTurn(keyOf(r.hr))
}

// changesMoreThanMonitoring says whether an update is more than the monitor's conditions, on which no decision rests.
func changesMoreThanMonitoring(e event.UpdateEvent) bool {
	before, wasRelease := e.ObjectOld.(*helmv2.HelmRelease)
	after, isRelease := e.ObjectNew.(*helmv2.HelmRelease)
	if !wasRelease || !isRelease {
		return true
	}
	return !equality.Semantic.DeepEqual(withoutMonitoring(before), withoutMonitoring(after))
}

// withoutMonitoring returns a shallow copy of hr that a write of the monitor's conditions leaves the same.
func withoutMonitoring(hr *helmv2.HelmRelease) *helmv2.HelmRelease {
	rest := *hr
	rest.ResourceVersion, rest.ManagedFields = "", nil
	rest.Status.Conditions = slices.DeleteFunc(slices.Clone(hr.Status.Conditions), func(c metav1.Condition) bool {
		return slices.Contains(status.MonitorConditions, c.Type)
	})
	return &rest
}
