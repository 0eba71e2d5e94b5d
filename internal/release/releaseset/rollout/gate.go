package rollout

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// wavePlan is one wave's part in a plan.
type wavePlan struct {
	Wave
	s      *Input
	status v1alpha1.WaveStatus
	// done counts the clusters that are Ready on the set's revision, the last of them since readySince.
	done       int
	readySince time.Time
	// failed says that a cluster has failed on that revision.
	failed, unconfirmed bool
	// emptied says that the wave has lost its clusters before it was through with the revision.
	emptied bool
	// steady says that it is ready on the revision, but for a few clusters that are excluded.
	steady bool
	// open says that clusters may be given it now.
	open bool
}

func newWavePlan(s *Input, wave Wave) *wavePlan {
	t := &wavePlan{Wave: wave, s: s, status: wave.Status}
	if approval := t.status.Approval; approval != nil && approval.Revision != s.Revision {
		t.status.Approval = nil
	}
	if rejection := t.status.Rejection; rejection != nil && rejection.Revision != s.Revision {
		t.status.Rejection = nil
	}
	present, settledOn := 0, map[string]int{}
	for _, c := range wave.Clusters {
		settled := c.State == v1alpha1.ClusterReady && t.current(c)
		if !excluded(c) {
			present++
		}
		if settled {
			settledOn[c.Revision]++
		}
		switch {
		case c.Revision != s.Revision:
		case settled:
			t.done++
			t.unconfirmed = t.unconfirmed || c.Unconfirmed
			if c.Since.After(t.readySince) {
				t.readySince = c.Since
			}
		case c.State == v1alpha1.ClusterFailed || c.State == v1alpha1.ClusterUnhealthy:
			t.failed = true
		}
	}
	// Of hundreds of clusters, one is always unreachable.
	// That must not leave joiners and rollbacks with an ancient revision.
	for revision, count := range settledOn {
		if count == present && 2*count > len(wave.Clusters) {
			t.status.StableRevision, t.steady = revision, revision == s.Revision
		}
	}
	// A wave does not pass by losing the clusters that were trying the revision.
	if was := wave.Status; len(wave.Clusters) == 0 && was.Revision == s.Revision && !s.Rollback {
		t.failed = was.Phase == v1alpha1.WaveFailed
		t.emptied = t.failed || was.Phase == v1alpha1.WaveProgressing || was.Phase == v1alpha1.WaveSoaking
	}
	return t
}

// excluded says that a cluster's state tells nothing of its revision.
func excluded(c Cluster) bool {
	return c.State == v1alpha1.ClusterUnreachable || c.State == v1alpha1.ClusterSuspended
}

// current says whether a cluster's HelmRelease is what its revision has for it in this wave.
func (t *wavePlan) current(c Cluster) bool { return c.Wave == t.status.Name && !c.Stale && !c.Edited }

// proven says whether the wave has been ready on the set's revision, and so needs no other wave's word for it.
func (t *wavePlan) proven() bool { return t.s.Rollback || t.status.StableRevision == t.s.Revision }

func (t *wavePlan) approved() bool {
	return !t.RequireApproval || t.status.Approval != nil || t.proven()
}

// lacksClusters says that the wave is empty and may not be, so it holds up the waves after it.
func (t *wavePlan) lacksClusters() bool { return t.RequireClusters && len(t.Clusters) == 0 }

// admit decides whether the revision may spread in the wave. passed says that all earlier waves are through with it.
func (t *wavePlan) admit(passed, confirmed bool) {
	paused := t.s.Superseded || t.s.Suspended
	t.open = t.proven() || passed && confirmed && !t.lacksClusters() && t.approved() && !paused
	if !t.open {
		return
	}
	t.status.Revision = t.s.Revision
	if len(t.Clusters) == 0 && !t.emptied {
		t.status.StableRevision = t.s.Revision
	}
}

// setPhase sets the wave's phase, and reports whether it is through with the revision.
// awaited says that a later wave needs that.
func (t *wavePlan) setPhase(passed, awaited bool) bool {
	admitted := t.status.Revision == t.s.Revision
	t.status.SoakUntil = nil
	switch {
	case t.failed:
		t.status.Phase = v1alpha1.WaveFailed
	case t.emptied:
		t.status.Phase = v1alpha1.WaveProgressing
	case t.lacksClusters() && (awaited || !t.proven()):
		t.status.Phase = v1alpha1.WaveWaiting
	case t.done == len(t.Clusters) && t.proven():
		// Conditions give their times in whole seconds, which must not shorten a soak.
		until := t.readySince.Add(t.Soak + time.Second).Truncate(time.Second)
		if t.Soak == 0 || t.done == 0 || !t.s.Now.Before(until) {
			t.status.Phase = v1alpha1.WaveDone
			return true
		}
		if t.status.Phase = v1alpha1.WaveDone; awaited {
			t.status.Phase, t.status.SoakUntil = v1alpha1.WaveSoaking, &metav1.Time{Time: until}
		}
	case passed && !t.approved():
		t.status.Phase = v1alpha1.WaveAwaitingApproval
	case t.open || passed && admitted:
		t.status.Phase = v1alpha1.WaveProgressing
	default:
		t.status.Phase = v1alpha1.WaveWaiting
	}
	return false
}
