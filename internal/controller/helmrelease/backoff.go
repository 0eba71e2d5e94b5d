package helmrelease

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/helmrun/helmrun/internal/release/status"
)

// Four things slow a release down. Each counts something else, and so ends on another occasion:
//   - backOff counts failed runs;
//   - blockedDelay counts reconciles that met an obstacle;
//   - correctionDelay counts corrections of drift that did not last;
//   - runLimiter counts all runs.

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
func (r *reconcileRequest) backOff() time.Duration {
	last, failures := status.LastRun(r.hr), r.hr.Status.Failures
	if r.skipBackoff || failures == 0 || last.Phase == status.Succeeded {
		return 0
	}
	delay := doubled(min(retryDelay, r.MinRetryDelay), failures, r.MaxRetryDelay)
	switch retry := r.hr.GetActiveRetry(false); {
	case last.Phase == status.Failed && retry != nil && r.hr.DeletionTimestamp.IsZero():
		delay = retry.GetRetryInterval()
	case last.Phase == status.Blocked:
		delay = doubled(r.MinRetryDelay, failures, r.MaxRetryDelay)
	case last.Phase == status.Aborted && failures > 1:
		// A run that dies once is bad luck. One that dies again changes nothing either.
		delay = doubled(r.MinRetryDelay, failures-1, r.MaxRetryDelay)
	}
	return time.Until(last.Since.Add(delay))
}

// blockedDelay returns when to look again at an obstacle.
func (r *reconcileRequest) blockedDelay() time.Duration {
	return doubled(time.Second, int64(r.blocks), maxBlockedDelay)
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

// newRunLimiter returns the limit for a release that something keeps changing. No other should reach it.
func newRunLimiter() *rate.Limiter { return rate.NewLimiter(rate.Every(runInterval), runBurst) }

// doubled returns the wait after the nth failure in a row.
func doubled(first time.Duration, n int64, limit time.Duration) time.Duration {
	for ; n > 1 && first < limit; n-- {
		first *= 2
	}
	return min(first, limit)
}
