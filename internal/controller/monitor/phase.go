package monitor

import (
	"time"

	"github.com/helmrun/helmrun/internal/release/status"
)

// observation is what one check of a release has shown.
type observation struct {
	// revision is 0 if the release is not installed.
	revision int
	// newRevision says that the Healthy condition is about another.
	newRevision bool
	ready       bool
	// changing says that a Helm action or its run is under way.
	changing bool
	// terminal says that waiting will not make the release ready.
	terminal bool
	detail   string
	// counted says that its objects could be read.
	counted                      bool
	readyObjects, unreadyObjects int
}

// nextHealth returns the release's health, and when it will fail unless something changes, or zero if it won't.
func nextHealth(
	before status.Health,
	s observation,
	now time.Time,
	grace, timeout time.Duration,
) (status.Health, time.Time) {
	after := status.Health{Message: status.HealthMessage(s.revision, s.detail)}
	changed := before.Phase == "" || s.newRevision
	if changed {
		after.Since = now
	}
	switch {
	case s.ready && s.changing:
		// Only the run's end is awaited, and Helm's tests may take any time.
		after.Phase = status.HealthChecking
		return after, time.Time{}
	case s.ready:
		after.Phase = status.HealthRunning
		return after, time.Time{}
	case !changed && before.Phase == status.HealthFailed:
		after.Phase = status.HealthFailed
		return after, time.Time{}
	case s.changing && (changed || before.Phase != status.HealthUnhealthy),
		!s.terminal && (changed || before.Phase == status.HealthChecking):
		after.Phase = status.HealthChecking
	default:
		after.Phase = status.HealthUnhealthy
	}
	since := now
	if !changed && after.Phase == before.Phase {
		since = before.Since
	}
	if s.changing {
		// The action may take as long as the spec allows it.
		grace += timeout
	}
	if deadline := since.Add(grace); now.Before(deadline) {
		return after, deadline
	}
	after.Phase = status.HealthFailed
	return after, time.Time{}
}
