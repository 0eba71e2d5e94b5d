package helmrelease

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/helmrun/helmrun/internal/release/status"
)

// Four things slow a release down. Each counts something else, and so ends on another occasion:
// backOff counts failed runs, blockedDelay passes that met an obstacle, correctionDelay corrections that did not last,
// and the brake all runs.

const (
	// retryDelay is the first wait after a run that did change something, or that died.
	retryDelay = time.Second
	// maxBlockedDelay bounds the wait for an obstacle whose end no event announces, such as a missing right.
	maxBlockedDelay = 30 * time.Second
	// A release may start this many runs in a burst, and then one in each runInterval.
	runBurst    = 20
	runInterval = 10 * time.Second
)

// backOff returns how much longer the last failure keeps the next run waiting.
func (p *reconcileRequest) backOff() time.Duration {
	last, failures := status.LastRun(p.hr), p.hr.Status.Failures
	if p.skipBackoff || failures == 0 || last.Phase == status.Succeeded {
		return 0
	}
	delay := doubled(min(retryDelay, p.MinRetryDelay), failures, p.MaxRetryDelay)
	switch retry := p.hr.GetActiveRetry(false); {
	case last.Phase == status.Failed && retry != nil && p.hr.DeletionTimestamp.IsZero():
		delay = retry.GetRetryInterval()
	case last.Phase == status.Blocked:
		delay = doubled(p.MinRetryDelay, failures, p.MaxRetryDelay)
	case last.Phase == status.Aborted && failures > 1:
		// A run that dies once is bad luck. One that dies again changes nothing either.
		delay = doubled(p.MinRetryDelay, failures-1, p.MaxRetryDelay)
	}
	return time.Until(last.Since.Add(delay))
}

// blockedDelay returns when to look again at an obstacle.
func (p *reconcileRequest) blockedDelay() time.Duration {
	return doubled(time.Second, int64(p.blocks), maxBlockedDelay)
}

// queueRecheck is runRecheck for a release that waits for a turn.
// It grows with the queue, whose cost would otherwise be its length squared.
func (r *reconciler) queueRecheck() time.Duration {
	_, queued := r.runQueue.count()
	return runRecheck * time.Duration(1+queued/r.busyLimit())
}

// correctionDelay returns the pause after the nth correction of drift in a row that has not lasted.
func (r *reconciler) correctionDelay(n int) time.Duration {
	return doubled(r.MinRetryDelay, int64(n), r.MaxRetryDelay)
}

// newBrake returns the limit for a release that something keeps changing. No other should reach it.
func newBrake() *rate.Limiter { return rate.NewLimiter(rate.Every(runInterval), runBurst) }

// doubled returns the wait after the nth failure in a row.
func doubled(first time.Duration, n int64, limit time.Duration) time.Duration {
	for ; n > 1 && first < limit; n-- {
		first *= 2
	}
	return min(first, limit)
}
