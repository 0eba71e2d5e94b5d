package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// site is a cluster as it really is.
type site struct {
	Cluster
	home int
	// seen are its states since the set last wrote to it, oldest first. A cache may show any, but never goes back.
	seen []Cluster
}

func (s *site) changed() { s.seen = append(s.seen, s.Cluster) }

// world is a set, its clusters and its users.
type world struct {
	*rand.Rand
	now   time.Time
	waves []Wave
	// percent is each wave's budget, where that is not a number.
	percent []int
	sites   []*site

	latest, held          string
	suspended, superseded bool
	history               []string
	bad                   map[string]bool
	names                 int
	log                   []string

	// approved has the waves that a user has approved since the revision last changed.
	approved map[int]bool
	// earned has the revisions that each wave has rightly been let have.
	earned []map[string]bool
}

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 9)), now: noon, bad: map[string]bool{}, approved: map[int]bool{}}
	for i := range 1 + w.IntN(4) {
		w.waves = append(w.waves, Wave{
			Status: v1alpha1.WaveStatus{Name: fmt.Sprint("w", i)},
			Budget: 1 + w.IntN(3),
			Soak: time.Duration(
				w.IntN(3),
			) * 20 * time.Second,
			RequireApproval: w.IntN(4) == 0,
			RequireClusters: w.IntN(4) == 0,
		})
		w.percent, w.earned = append(w.percent, []int{0, 0, 25, 100}[w.IntN(4)]), append(w.earned, map[string]bool{})
	}
	for range w.IntN(14) {
		w.join()
	}
	w.release(false)
	return w
}

func (w *world) notef(format string, args ...any) {
	w.log = append(w.log, fmt.Sprintf(format, args...))
}

func (w *world) name(prefix string) string { w.names++; return fmt.Sprint(prefix, w.names) }

func (w *world) revision() string {
	if w.held != "" {
		return w.held
	}
	return w.latest
}

func (w *world) join() {
	s := &site{Cluster: Cluster{Name: w.name("c"), State: v1alpha1.ClusterPending}, home: w.IntN(len(w.waves))}
	s.changed()
	w.sites = append(w.sites, s)
	w.notef("%s joins w%d", s.Name, s.home)
}

// release stands for a new version and for a new template alike.
func (w *world) release(bad bool) {
	w.latest, w.held, w.superseded = w.name("r"), "", false
	w.bad[w.latest] = bad
	w.notef("%s is released, bad: %t", w.latest, bad)
}

// finish ends a cluster's run, or its outage.
func (w *world) finish(s *site) {
	s.State, s.Serving, s.Since = v1alpha1.ClusterReady, true, w.now
	if w.bad[s.Revision] && w.IntN(4) > 0 {
		s.State, s.Serving = v1alpha1.ClusterFailed, w.IntN(2) == 0
	}
}

func (w *world) advance(chance int) {
	w.now = w.now.Add(time.Duration(w.IntN(15)) * time.Second)
	for _, s := range w.sites {
		if w.IntN(100) < chance {
			if s.Unconfirmed = false; s.State == v1alpha1.ClusterProgressing {
				w.finish(s)
			}
			s.changed()
		}
	}
}

// disturb does one thing that users, clusters or the controller's pod do.
func (w *world) disturb() {
	switch roll := w.IntN(100); {
	case roll < 5:
		w.release(w.IntN(3) == 0)
	case roll < 6 && len(w.history) > 0:
		w.latest, w.held = w.history[w.IntN(len(w.history))], ""
		w.notef("the spec is reverted to %s", w.latest)
	case roll < 8 && len(w.history) > 0:
		w.held = w.history[w.IntN(len(w.history))]
		w.notef("rollback to %s", w.held)
	case roll < 12:
		w.held, w.suspended, w.superseded = "", false, false
		w.notef("resumed")
	case roll < 13:
		w.suspended = true
		w.notef("suspended")
	case roll < 14:
		w.superseded = true
		w.notef("superseded")
	case roll < 28:
		w.approve(w.IntN(len(w.waves)))
	case roll < 32:
		w.join()
	case roll < 34:
		w.notef("the controller restarts")
		for _, s := range w.sites {
			s.Unconfirmed, s.seen = true, nil
			s.changed()
		}
	case roll < 35:
		w.notef("the status is lost")
		for i := range w.waves {
			w.waves[i].Status = v1alpha1.WaveStatus{Name: w.waves[i].Status.Name}
		}
		w.history = nil
	case roll < 60 && len(w.sites) > 0:
		w.disturbSite(w.IntN(len(w.sites)))
	}
}

func (w *world) approve(i int) {
	w.waves[i].Status.Approval, w.approved[i] = &v1alpha1.Approval{Revision: w.revision()}, true
	w.notef("%s is approved for w%d", w.revision(), i)
}

func (w *world) disturbSite(i int) {
	s := w.sites[i]
	switch roll := w.IntN(20); {
	case roll < 2:
		w.sites = slices.Delete(w.sites, i, i+1)
		w.notef("%s leaves", s.Name)
		return
	case roll < 4:
		s.home = w.IntN(len(w.waves))
	case s.State == v1alpha1.ClusterPending:
	case roll < 6:
		s.Stale = true
	case roll < 7:
		s.Edited = true
	case roll < 9 && s.State == v1alpha1.ClusterReady:
		s.State, s.Serving = v1alpha1.ClusterUnhealthy, false
	case roll < 10:
		s.State, s.Serving = v1alpha1.ClusterUnreachable, false
	case roll < 11:
		s.State = v1alpha1.ClusterSuspended
	case s.State != v1alpha1.ClusterReady:
		w.finish(s)
	}
	s.changed()
	w.notef("in w%d: %+v", s.home, s.Cluster)
}

// look returns what the controller sees. Its own writes are always among that.
func (w *world) look(stale bool) Input {
	s := Input{
		Revision: w.revision(), Rollback: w.held != "" && slices.Contains(w.history, w.held),
		Suspended: w.suspended, Superseded: w.superseded, Now: w.now, Waves: slices.Clone(w.waves),
	}
	for _, site := range w.sites {
		caughtUp := len(site.seen) - 1
		if stale && w.IntN(3) == 0 {
			caughtUp = w.IntN(len(site.seen))
		}
		site.seen = site.seen[caughtUp:]
		s.Waves[site.home].Clusters = append(s.Waves[site.home].Clusters, site.seen[0])
	}
	for i, percent := range w.percent {
		if percent > 0 {
			s.Waves[i].Budget = max(1, percent*len(s.Waves[i].Clusters)/100)
		}
	}
	return s
}

// carryOut stores a plan and makes its moves. A shaky controller dies between any two, and loses races for a
// HelmRelease.
func (w *world) carryOut(plan Plan, shaky bool) {
	for i := range w.waves {
		w.waves[i].Status = plan.Waves[i]
	}
	if plan.Complete && !slices.Contains(w.history, w.revision()) {
		w.history = append(w.history, w.revision())
	}
	for _, move := range plan.Moves {
		if shaky && w.IntN(12) == 0 {
			return
		}
		s := w.sites[slices.IndexFunc(w.sites, func(s *site) bool { return s.Name == move.Cluster })]
		if len(s.seen) > 1 {
			continue
		}
		s.Cluster = Cluster{
			Name:     s.Name,
			State:    v1alpha1.ClusterProgressing,
			Revision: move.Revision,
			Wave:     move.Wave,
			Serving:  s.Serving,
		}
		s.seen = []Cluster{s.Cluster}
		w.notef("%+v", move)
	}
}
