package rollout

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

const (
	histories = 600
	turns     = 250
)

// through says, from a wave's clusters alone, whether later waves may have the revision.
func (w *world) through(s Input, i int) bool {
	wave := s.Waves[i]
	if wave.RequireClusters && len(wave.Clusters) == 0 {
		return false
	}
	return !slices.ContainsFunc(wave.Clusters, func(c Cluster) bool {
		return c.Revision != s.Revision || c.State != v1alpha1.ClusterReady || c.Wave != wave.Status.Name || c.Stale ||
			c.Edited ||
			c.Unconfirmed ||
			s.Now.Sub(c.Since) < wave.Soak
	})
}

// check holds a plan to the promises, by the world's own books and not by the planner's.
func (w *world) check(s Input, plan Plan, tally map[string]int) error {
	passed := true
	for i, wave := range s.Waves {
		if was := wave.Status; len(wave.Clusters) == 0 && was.Revision == s.Revision && !s.Rollback &&
			plan.Waves[i].Phase == v1alpha1.WaveDone &&
			(was.Phase == v1alpha1.WaveProgressing || was.Phase == v1alpha1.WaveSoaking ||
				was.Phase == v1alpha1.WaveFailed) {
			return fmt.Errorf("wave %d passes by losing its clusters", i)
		}
		let := passed && (!wave.RequireApproval || w.approved[i]) &&
			(!wave.RequireClusters || len(wave.Clusters) > 0) &&
			!s.Suspended &&
			!s.Superseded
		if s.Rollback || let {
			w.earned[i][s.Revision] = true
		}
		// Only a wave that was once ready on a revision may go on with it while earlier ones are not.
		proven := s.Rollback || plan.Waves[i].StableRevision == s.Revision && w.earned[i][s.Revision]
		if err := w.checkWave(s, i, plan, let, proven, tally); err != nil {
			return fmt.Errorf("wave %d: %w", i, err)
		}
		if passed && wave.RequireClusters && len(wave.Clusters) == 0 && i < len(s.Waves)-1 {
			tally["empty waves"]++
		}
		passed = passed && w.through(s, i) && w.earned[i][s.Revision]
	}
	return nil
}

func (w *world) checkWave(s Input, i int, plan Plan, let, proven bool, tally map[string]int) error {
	wave, stable := s.Waves[i], plan.Waves[i].StableRevision
	if was := wave.Status.StableRevision; stable != was &&
		(!w.earned[i][stable] || slices.ContainsFunc(wave.Clusters, func(c Cluster) bool {
			return !excluded(c) && (c.Revision != stable || c.State != v1alpha1.ClusterReady)
		})) {
		return fmt.Errorf("%s passes for stable", stable)
	}
	failed := slices.ContainsFunc(wave.Clusters, func(c Cluster) bool {
		return c.Revision == s.Revision && (c.State == v1alpha1.ClusterFailed || c.State == v1alpha1.ClusterUnhealthy)
	})
	var unready, risked, spared int
	var readyMoved, failedLeft bool
	for _, c := range wave.Clusters {
		if s.Rollback && excluded(c) {
			continue
		}
		j := slices.IndexFunc(plan.Moves, func(m Move) bool { return m.Cluster == c.Name })
		if j < 0 {
			failedLeft = failedLeft || c.State == v1alpha1.ClusterFailed && c.Revision != s.Revision
			if c.State != v1alpha1.ClusterReady && c.State != v1alpha1.ClusterPending {
				spared++
			}
			continue
		}
		move, newcomer := plan.Moves[j], c.Wave != wave.Status.Name
		switch unready++; {
		case s.Suspended && !s.Rollback, c.State == v1alpha1.ClusterSuspended:
			return fmt.Errorf("%+v in spite of a suspension", move)
		case c.Edited && move.Revision == c.Revision && move.Wave == c.Wave:
			tally["edits put back"]++
			continue
		case !w.earned[i][move.Revision]:
			return fmt.Errorf("%+v skips a wave, a soak or an approval", move)
		case move.Revision == c.Revision && !newcomer:
		case move.Revision == stable && newcomer:
			tally["newcomers"]++
		case move.Revision != s.Revision:
			return fmt.Errorf("%+v spreads a revision that is no longer wanted", move)
		case !proven && (!let || failed):
			return fmt.Errorf("%+v goes on after a failure", move)
		case s.Rollback:
			tally["rollbacks"]++
		case i > 0:
			tally["later waves"]++
		}
		if c.State == v1alpha1.ClusterReady || c.State == v1alpha1.ClusterPending && move.Revision != stable {
			risked, readyMoved = risked+1, readyMoved ||
				move.Revision != c.Revision && move.Revision == s.Revision && !newcomer
		} else if c.Serving || c.State == v1alpha1.ClusterUnreachable {
			// It is unready already, so only the moves themselves are bounded.
			tally["unready moved"]++
			if tally["serving"]++; tally["serving"] > wave.Budget {
				return fmt.Errorf("more than %d serving clusters are changed at once", wave.Budget)
			}
		}
	}
	tally["serving"] = 0
	switch {
	case risked > 0 && unready+spared > wave.Budget:
		return fmt.Errorf("%d clusters are unready, with a budget of %d", unready+spared, wave.Budget)
	case readyMoved && failedLeft:
		return errors.New("a ready cluster goes before a failed one")
	case failed:
		tally["failures"]++
	}
	return nil
}

func (w *world) wavePlan(rough bool, tally map[string]int) (Plan, error) {
	s := w.look(rough)
	plan := Next(s)
	if err := w.check(s, plan, tally); err != nil {
		return plan, fmt.Errorf("%w\nin %+v\nafter:\n%s", err, s, strings.Join(w.log[max(0, len(w.log)-30):], "\n"))
	}
	w.carryOut(plan, rough)
	return plan, nil
}

func live(seed uint64, tally map[string]int) error {
	w := newWorld(seed)
	for range turns {
		before := w.revision()
		if w.disturb(); w.revision() != before {
			clear(w.approved)
		}
		w.advance(60)
		if _, err := w.wavePlan(true, tally); err != nil {
			return err
		}
	}

	// Then a good release, and users who mend and approve whatever is in its way.
	w.join()
	w.release(false)
	clear(w.approved)
	w.suspended = false
	for i := range w.waves {
		w.waves[i].RequireClusters = false
	}
	for _, s := range w.sites {
		if s.State == v1alpha1.ClusterSuspended || s.State == v1alpha1.ClusterUnreachable {
			w.finish(s)
			s.changed()
		}
	}
	if err := w.converge(tally); err != nil {
		return err
	}
	// With no new revision, clusters that change waves and labels must settle too.
	for _, s := range w.sites {
		s.home, s.Stale = w.IntN(len(w.waves)), w.IntN(4) == 0
		s.changed()
	}
	return w.converge(tally)
}

func (w *world) converge(tally map[string]int) error {
	for range 300 {
		w.advance(100)
		plan, err := w.wavePlan(false, tally)
		if err != nil {
			return err
		}
		for i, wave := range plan.Waves {
			if wave.Phase == v1alpha1.WaveAwaitingApproval {
				w.approve(i)
			}
		}
		unfinished := func(wave v1alpha1.WaveStatus) bool { return wave.Phase != v1alpha1.WaveDone }
		if !slices.ContainsFunc(plan.Waves, unfinished) {
			return w.checkSettled(plan)
		}
	}
	return fmt.Errorf("it does not converge: %+v", w.look(false))
}

func (w *world) checkSettled(last Plan) error {
	for _, s := range w.sites {
		if s.Revision != w.latest || s.State != v1alpha1.ClusterReady || s.Wave != w.waves[s.home].Status.Name ||
			!last.Complete {
			return fmt.Errorf("all waves are done, and yet: %+v", s.Cluster)
		}
	}
	w.now = w.now.Add(time.Hour)
	plan := Next(w.look(false))
	if len(plan.Moves) > 0 || !plan.Again.IsZero() || !reflect.DeepEqual(plan.Waves, last.Waves) {
		return fmt.Errorf("a settled set still plans %+v", plan)
	}
	return nil
}

func TestNoHistorySkipsAWaveOrExceedsABudget(t *testing.T) {
	tally := map[string]int{}
	for seed := range uint64(histories) {
		if err := live(seed, tally); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	t.Log(tally)
	for _, what := range []string{"later waves", "newcomers", "rollbacks", "failures",
		"edits put back", "unready moved", "empty waves"} {
		if tally[what] < histories {
			t.Errorf("the histories have only %d %s, too few to prove anything", tally[what], what)
		}
	}
}
