package helmrelease

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/status"
)

// intervalJitter spreads the releases of one interval, either way.
const intervalJitter = 0.05

// markInSync describes a release that needs nothing.
func (r *reconcileRequest) markInSync(ctx context.Context, found observation) time.Duration {
	last := found.history.Last()
	if err := r.describe(ctx, found); err != nil {
		return r.markNotReady(err)
	}
	status.MarkInSync(r.hr, last)
	status.Source(r.hr, found.in.Want.Chart, found.pollErr)
	r.scheduler.InSync(keyOf(r.hr))
	if !r.deleteStaleLease(ctx, found) {
		return min(cmp.Or(r.nextInterval(), startRecheck), startRecheck)
	}
	r.noteInSync(found)
	return r.nextInterval()
}

func (r *reconcileRequest) nextInterval() time.Duration {
	jitter := 1 + intervalJitter*(2*rand.Float64()-1)
	return time.Duration(float64(r.hr.GetRequeueAfter()) * jitter)
}

// describe brings the status's history up to date, where it was lost or a run died before writing it.
func (r *reconcileRequest) describe(ctx context.Context, found observation) error {
	if !found.history.Installed() || status.Describes(r.hr, found.history.Last()) {
		return nil
	}
	observed, err := found.helm.Observe(ctx, found.history, nil)
	if err != nil {
		return failure.Of(err, failure.StateError)
	}
	status.Observe(r.hr, observed, &found.in.Want.Chart)
	return nil
}

// deleteStaleLease removes the Lease of a run that died with its work done. It says whether no Lease is left.
func (r *reconcileRequest) deleteStaleLease(ctx context.Context, found observation) (gone bool) {
	target := found.helm.Target
	holder, err := r.locks.DeleteExpired(ctx, found.helm.Cluster.Client, target.StorageNamespace, target.Name)
	if holder != nil || err != nil {
		return false
	}
	// A run by hand may have freed the lock since noteRunByHand looked, which wakes no release.
	r.recordRunByHand(ctx)
	return true
}
