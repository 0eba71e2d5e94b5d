package rollout

import (
	"cmp"
	"slices"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// queueOrder is the order in which clusters get their turn.
var queueOrder = []v1alpha1.ClusterState{
	v1alpha1.ClusterFailed, v1alpha1.ClusterUnhealthy, v1alpha1.ClusterUnreachable,
	v1alpha1.ClusterProgressing, v1alpha1.ClusterPending, v1alpha1.ClusterReady,
}

type candidate struct {
	Move
	rank int
}

// moves returns the wave's moves, the most urgent first.
func (t *wavePlan) moves() []Move {
	if t.s.Suspended && !t.s.Rollback {
		return nil
	}
	var free, queue []candidate
	unready := 0
	for _, c := range t.Clusters {
		move, wanted := t.want(c)
		next := candidate{move, slices.Index(queueOrder, c.State)}
		switch {
		case t.s.Rollback && excluded(c):
			// No cluster stays on a bad revision for the sake of one that is unreachable or suspended.
			if wanted {
				free = append(free, next)
			}
		case wanted && t.riskless(c, move):
			free, unready = append(free, next), unready+1
		case wanted:
			queue = append(queue, next)
		case c.State != v1alpha1.ClusterReady && c.State != v1alpha1.ClusterPending:
			unready++
		}
	}
	byUrgency := func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.Cluster, b.Cluster))
	}
	// Those in the queue that are unready come first, so they are all counted before a ready one is touched.
	slices.SortFunc(queue, byUrgency)
	chosen := slices.Concat(free, queue[:min(len(queue), max(0, t.Budget-unready))])
	slices.SortFunc(chosen, byUrgency)
	moves := make([]Move, len(chosen))
	for i, c := range chosen {
		moves[i] = c.Move
	}
	return moves
}

// want returns the move that a cluster needs, if it needs one.
func (t *wavePlan) want(c Cluster) (Move, bool) {
	move := Move{Cluster: c.Name, Wave: t.status.Name, Revision: c.Revision}
	switch {
	case c.State == v1alpha1.ClusterSuspended || c.State == v1alpha1.ClusterRemoving:
		return move, false
	case t.s.Suspended && c.State == v1alpha1.ClusterPending:
		return move, false
	case c.Edited && c.Revision != "":
		move.Wave = c.Wave
		return move, true
	case t.open && (t.proven() || !t.failed):
		move.Revision = t.s.Revision
	case c.Revision == "" && c.State != v1alpha1.ClusterPending:
		// Nothing is known of what an adopted HelmRelease has, so an older revision could set it back.
		return move, false
	case c.Wave != move.Wave:
		move.Revision = t.status.StableRevision
	}
	return move, move.Revision != "" && (move.Revision != c.Revision || !t.current(c))
}

// riskless says whether a move needs no room in the budget.
func (t *wavePlan) riskless(c Cluster, move Move) bool {
	if c.State == v1alpha1.ClusterPending {
		return move.Revision == t.status.StableRevision
	}
	// One that can't be reached may be serving all the same, and would take up its change together with all the others.
	// Until its health is confirmed, it is not known whether it can be reached.
	down := !c.Serving && c.State != v1alpha1.ClusterUnreachable && !c.Unconfirmed
	return c.Edited && c.Revision != "" || down
}
