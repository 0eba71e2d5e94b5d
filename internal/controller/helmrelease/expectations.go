package helmrelease

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/helmrun/helmrun/internal/release/status"
)

// expectations tells the passes that the controller's own writes cause, each of which would cost requests and find
// nothing.
type expectations struct {
	// replaced are the resource versions that the last pass has written over.
	replaced []string
	// queuedAt is the version in which the release was told to wait for a turn.
	queuedAt string
}

// wrote notes a write that has turned the stored HelmRelease into after.
func (p *reconcileRequest) wrote(after *helmv2.HelmRelease) {
	if before := p.stored.ResourceVersion; before != after.ResourceVersion {
		p.replaced = append(p.replaced, before)
	}
}

// cacheIsStale says that the cache has yet to see the last pass's writes. Their event will wake the release.
func (p *reconcileRequest) cacheIsStale() bool {
	if slices.Contains(p.replaced, p.hr.ResourceVersion) {
		return true
	}
	p.replaced = nil
	return false
}

// justQueued says that the release has been woken by the news that it must wait, and still must.
func (p *reconcileRequest) justQueued() bool {
	echo := p.queuedAt == p.hr.ResourceVersion
	p.queuedAt = ""
	return echo && p.runQueue.held(keyOf(p.hr))
}

// beyondProbe says whether an update is more than the prober's conditions, on which no decision rests.
func beyondProbe(e event.UpdateEvent) bool {
	var sides [2]helmv2.HelmRelease
	for i, object := range []any{e.ObjectOld, e.ObjectNew} {
		hr, ok := object.(*helmv2.HelmRelease)
		if !ok {
			return true
		}
		sides[i] = *hr
		sides[i].ResourceVersion, sides[i].ManagedFields = "", nil
		sides[i].Status.Conditions = slices.DeleteFunc(
			slices.Clone(hr.Status.Conditions),
			func(c metav1.Condition) bool {
				return c.Type == status.HealthyCondition || c.Type == helmv2.DriftedCondition
			},
		)
	}
	return !equality.Semantic.DeepEqual(sides[0], sides[1])
}
