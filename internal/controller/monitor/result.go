package monitor

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// result is what the checks of a release have found that Flux's API has no field for. It is kept in memory alone.
type result struct {
	uid     types.UID
	objects v1alpha1.ObjectCounts
	// stored says that the status has had the outcome of a check.
	stored bool
	// revision is the one that the stored Healthy condition is about. It is 0 if there is none, or none is known.
	revision int
}

// Checked says whether a release's Healthy condition is this process's own finding, and not one that an earlier left.
func (m *Monitor) Checked(hr *helmv2.HelmRelease) bool {
	last, _ := m.resultOf(hr)
	return last.stored
}

// ObjectCounts counts a release's objects as of its last check. It returns false if this process has made none yet.
func (m *Monitor) ObjectCounts(hr *helmv2.HelmRelease) (v1alpha1.ObjectCounts, bool) {
	last, found := m.resultOf(hr)
	return last.objects, found
}

func (m *Monitor) resultOf(hr *helmv2.HelmRelease) (result, bool) {
	known, _ := m.releases.Load(client.ObjectKeyFromObject(hr))
	if state, ok := known.(*releaseState); ok {
		if last := state.result.Load(); last != nil && last.uid == hr.UID {
			return *last, true
		}
	}
	return result{}, false
}

// publish makes the check's result known. stored says that its conditions are in the status.
func (c *check) publish(stored bool) {
	if c.inconclusive {
		return
	}
	last, found := c.resultOf(c.hr)
	next := last
	next.uid, next.objects = c.hr.UID, c.countObjects()
	if stored {
		next.stored, next.revision = true, c.seen.revision
	}
	if !found || next != last {
		c.result.Store(&next)
		c.OnResult(c.hr)
	}
}

func (c *check) countObjects() v1alpha1.ObjectCounts {
	counts := v1alpha1.ObjectCounts{Ready: int32(c.seen.readyObjects), Unready: int32(c.seen.unreadyObjects)}
	if inventory := c.hr.Status.Inventory; inventory != nil && !c.seen.counted {
		counts.Unknown = int32(len(inventory.Entries))
	}
	counts.Total = counts.Ready + counts.Unready + counts.Unknown
	if meta.IsStatusConditionTrue(c.hr.Status.Conditions, helmv2.DriftedCondition) {
		counts.Drifted = int32(len(c.compared.report.Objects))
	}
	return counts
}
