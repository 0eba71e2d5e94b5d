package schedule

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

const (
	// quickRetry is the first wait after an obstacle, and after a run that did change something or that died.
	quickRetry = time.Second
	// MaxObstacleDelay bounds the wait for an obstacle whose end no event announces, such as a missing permission.
	MaxObstacleDelay = 30 * time.Second
)

// backoff returns how long after the end of the last run the next must wait.
// It counts from the status, and not with a rate limiter, so that a restart of the controller shortens no wait.
func (l Limits) backoff(last LastRun) time.Duration {
	switch {
	case last.Phase == v1alpha1.RunSucceeded:
		return 0
	case last.Phase == v1alpha1.RunFailed && last.RetryInterval != nil:
		return *last.RetryInterval
	case last.Phase == v1alpha1.RunBlocked:
		return l.doubled(l.MinRetryDelay, last.Failures)
	case last.Phase == v1alpha1.RunAborted && last.Failures > 1:
		// A run that dies once is bad luck. One that dies again changes nothing either.
		return l.doubled(l.MinRetryDelay, last.Failures-1)
	}
	return l.doubled(min(quickRetry, l.MinRetryDelay), last.Failures)
}

// doubled returns the wait after the nth failure in a row.
func (l Limits) doubled(first time.Duration, n int64) time.Duration {
	for ; n > 1 && first < l.MaxRetryDelay; n-- {
		first *= 2
	}
	return min(first, l.MaxRetryDelay)
}

// mayEndOtherwise says whether the request differs from the last in a way that may be the fix for its failure.
func (r *release) mayEndOtherwise(request Request) bool {
	otherPipeline := r.pipeline != "" && r.pipeline != request.Pipeline
	// Where the inputs are forgotten, as after a restart, only a stall is worth a run to find out.
	changedNothing := request.Last.Stalled || request.Last.Phase == v1alpha1.RunBlocked && r.inputs != ""
	return otherPipeline || changedNothing && r.inputs != request.Inputs
}

// CorrectionDelay returns the pause after the nth correction of drift in a row that has not lasted.
func (s *Scheduler) CorrectionDelay(n int) time.Duration {
	return s.limits.doubled(s.limits.MinRetryDelay, int64(n))
}

// SkipBackoff frees the release's next run from the back-off, as when a user asks for that run.
func (s *Scheduler) SkipBackoff(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(key).skipBackoff = true
}

// Obstructed counts a reconcile that has met an obstacle, and returns when to look at that again.
// last is the phase of the release's last run.
func (s *Scheduler) Obstructed(key types.NamespacedName, last v1alpha1.RunPhase) time.Duration {
	// The last run may have failed on this very obstacle. One that failed in Helm still serves out its wait,
	// and so does one whose failure is still to come.
	if last != v1alpha1.RunFailed && !last.Open() {
		s.SkipBackoff(key)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The status is about to lose what the last run has found.
	s.release(key).inputs = ""
	return s.obstacles.When(key)
}

// InSync notes that the release needs no run.
func (s *Scheduler) InSync(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resetBackoff(key)
}

func (s *Scheduler) resetBackoff(key types.NamespacedName) {
	s.release(key).skipBackoff = false
	s.obstacles.Forget(key)
}
