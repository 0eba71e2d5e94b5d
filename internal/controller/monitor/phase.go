package monitor

import (
	"time"

	"github.com/helmrun/helmrun/internal/release/status"
)

// observation is what one check of a release has shown.
type observation struct {
	// revision is 0 if the release is not installed.
	revision int
	ready    bool
	// changing says that a Helm action is under way, and hopeless that waiting will not make the release ready.
	changing, hopeless bool
	detail             string
}

// judge returns the release's health, and when it will fail unless something changes. That time is zero if it won't.
func judge(
	before status.Health,
	s observation,
	now time.Time,
	grace, timeout time.Duration,
) (status.Health, time.Time) {
	after := status.Health{Revision: s.revision, Detail: s.detail}
	changed := before.Phase == "" || before.Revision != s.revision
	switch {
	case s.ready:
		after.Phase = status.HealthRunning
		return after, time.Time{}
	case !changed && before.Phase == status.HealthFailed:
		after.Phase = status.HealthFailed
		return after, time.Time{}
	case s.changing && (changed || before.Phase != status.HealthUnhealthy),
		!s.hopeless && (changed || before.Phase == status.HealthChecking):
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
