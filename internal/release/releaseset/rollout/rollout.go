// Package rollout decides which clusters of a HelmReleaseSet get which revision now. It reads and writes nothing.
package rollout

import (
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// Input is all that a plan rests on.
type Input struct {
	// Revision is the one to roll out.
	Revision string
	// Rollback says that it has been ready on the whole set before, so that no wave waits for another.
	Rollback bool
	// Superseded says that the spec asks for something else, which can't be resolved yet.
	// Revision then spreads no further.
	Superseded bool
	Suspended  bool
	Waves      []Wave
	Now        time.Time
}

// Wave is a target with its clusters.
type Wave struct {
	// Status is what the last plan made of the wave, with its name.
	Status v1alpha1.WaveStatus
	// Budget is how many of its clusters may be unready before no further one is changed. It is at least 1.
	Budget          int
	Soak            time.Duration
	RequireApproval bool
	RequireClusters bool
	Clusters        []Cluster
}

// Cluster is one cluster, with what is known of its HelmRelease.
type Cluster struct {
	Name string
	// State is for the revision that the cluster has, so it is never Outdated.
	State v1alpha1.ClusterState
	// Revision and Wave are what the HelmRelease was written for. They are empty if the set has not written it.
	Revision, Wave string
	// Stale says that the same revision would now give it another HelmRelease, as after a change of its labels.
	Stale bool
	// Edited says that someone else has changed the HelmRelease.
	Edited bool
	// Serving says that its objects are healthy, whatever its state. Changing it puts something at risk.
	Serving bool
	// Since is when it became Ready and Healthy on its revision.
	Since time.Time
	// Unconfirmed says that its health was last seen before the controller started.
	Unconfirmed bool
}

// Move gives a cluster the HelmRelease that a revision has for a wave.
type Move struct {
	Cluster, Wave, Revision string
}

// Plan is what to do now.
type Plan struct {
	// Waves must be stored before any move is made.
	Waves []v1alpha1.WaveStatus
	Moves []Move
	// Complete says that there are clusters, and that all are Ready on the revision, but for a minority of a wave
	// that is unreachable or suspended.
	Complete bool
	// Again is when to plan again though nothing has changed. It may be zero.
	Again time.Time
}

// confirmDelay is how often to ask again whether clusters' health has been confirmed.
const confirmDelay = time.Second

// Next returns what the input calls for.
func Next(s Input) Plan {
	plan := Plan{Waves: make([]v1alpha1.WaveStatus, len(s.Waves))}
	// The waves after this one have nothing to wait for, so its soak and those of later ones hold up nobody.
	lastWaiting := -1
	for i, wave := range s.Waves {
		if !s.Rollback && wave.Status.StableRevision != s.Revision {
			lastWaiting = i
		}
	}
	passed, confirmed, steady, clusters := true, true, true, 0
	for i, wave := range s.Waves {
		t := newWavePlan(&s, wave)
		t.admit(passed, confirmed)
		if passed && !confirmed && !t.open && !s.Suspended {
			plan.lookAgain(s.Now.Add(confirmDelay))
		}
		plan.Moves = append(plan.Moves, t.moves()...)
		soaked := t.setPhase(passed, i < lastWaiting)
		if until := t.status.SoakUntil; until != nil {
			plan.lookAgain(until.Time)
		}
		plan.Waves[i] = t.status
		passed, confirmed = passed && soaked, confirmed && !t.unconfirmed
		steady, clusters = steady && (t.steady || len(wave.Clusters) == 0), clusters+len(wave.Clusters)
	}
	plan.Complete = clusters > 0 && steady
	return plan
}

func (p *Plan) lookAgain(at time.Time) {
	if p.Again.IsZero() || at.Before(p.Again) {
		p.Again = at
	}
}
