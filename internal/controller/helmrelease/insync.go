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
func (p *reconcileRequest) markInSync(ctx context.Context, found observe) time.Duration {
	last := found.history.Last()
	if err := p.describe(ctx, found); err != nil {
		return p.markNotReady(err)
	}
	if found.pollErr != nil && !status.PollFailing(p.hr) {
		f := failure.Of(found.pollErr, failure.SourceNotReady)
		p.events = append(p.events, status.Event{Warning: true, Reason: string(f.Reason), Message: f.Message})
	}
	status.MarkInSync(p.hr, last)
	status.Source(p.hr, found.in.Want.Chart, found.pollErr)
	p.blocks, p.skipBackoff = 0, false
	return p.deleteStaleLease(
		ctx,
		found,
		time.Duration(float64(p.hr.GetRequeueAfter())*(1+intervalJitter*(2*rand.Float64()-1))),
	)
}

// describe brings the status's history up to date, where it was lost or a run died before writing it.
func (p *reconcileRequest) describe(ctx context.Context, found observe) error {
	if !found.history.Installed() || status.Describes(p.hr, found.history.Last()) {
		return nil
	}
	observed, err := found.helm.Observe(ctx, found.history, nil)
	if err != nil {
		return failure.Of(err, failure.StateError)
	}
	status.Observe(p.hr, observed, &found.in.Want.Chart)
	return nil
}

// deleteStaleLease removes the Lease of a run that died with its work done.
// It returns again, or less if it has to come back.
func (p *reconcileRequest) deleteStaleLease(ctx context.Context, found observe, again time.Duration) time.Duration {
	target := found.helm.Target
	holder, err := p.locks.DeleteExpired(ctx, found.helm.Cluster.Client, target.StorageNamespace, target.Name)
	if holder != nil || err != nil {
		return min(cmp.Or(again, startRecheck), startRecheck)
	}
	return again
}
