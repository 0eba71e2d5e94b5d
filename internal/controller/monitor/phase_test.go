package monitor

import (
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/release/status"
)

func TestNextHealth(t *testing.T) {
	const grace, timeout = 5 * time.Minute, 10 * time.Minute
	now := time.Now()
	was := func(phase status.HealthPhase, age time.Duration) status.Health {
		return status.Health{Phase: phase, Since: now.Add(-age)}
	}
	for name, c := range map[string]struct {
		before status.Health
		seen   observation
		phase  status.HealthPhase
		// left is the time until it fails, or 0 if it won't.
		left time.Duration
	}{
		"ready at first sight": {status.Health{}, observation{revision: 1, ready: true}, status.HealthRunning,
			0},
		"unready at first sight": {status.Health{}, observation{revision: 1}, status.HealthChecking, grace},
		"still being checked": {was(status.HealthChecking, time.Minute), observation{revision: 2},
			status.HealthChecking, grace - time.Minute},
		"never became ready": {was(status.HealthChecking, grace), observation{revision: 2},
			status.HealthFailed, 0},
		"gave up while being checked": {was(status.HealthChecking, time.Minute),
			observation{revision: 2, terminal: true}, status.HealthUnhealthy, grace},
		"a relapse restarts the clock": {was(status.HealthRunning, time.Hour), observation{revision: 2},
			status.HealthUnhealthy, grace},
		"within the grace period": {was(status.HealthUnhealthy, time.Minute), observation{revision: 2},
			status.HealthUnhealthy, grace - time.Minute},
		"past the grace period": {was(status.HealthUnhealthy, grace), observation{revision: 2},
			status.HealthFailed, 0},
		"failed stays so": {was(status.HealthFailed, 0), observation{revision: 2}, status.HealthFailed,
			0},
		"failed heals": {was(status.HealthFailed, time.Hour), observation{revision: 2, ready: true},
			status.HealthRunning, 0},
		"a new revision gets its time": {was(status.HealthFailed, time.Hour),
			observation{revision: 3, newRevision: true}, status.HealthChecking, grace},
		"a new revision that failed": {was(status.HealthRunning, time.Hour),
			observation{revision: 3, newRevision: true, terminal: true}, status.HealthUnhealthy, grace},
		"a long rollout": {was(status.HealthChecking, grace), observation{revision: 2, changing: true},
			status.HealthChecking, timeout},
		"a rollout that nobody ends": {was(status.HealthChecking, grace+timeout),
			observation{revision: 2, changing: true}, status.HealthFailed, 0},
		"a rollout with an old failure": {was(status.HealthRunning, 0),
			observation{revision: 3, newRevision: true, changing: true, terminal: true}, status.HealthChecking,
			grace + timeout},
		"ready before its run reports": {
			was(status.HealthChecking, time.Hour), observation{revision: 2, ready: true, changing: true},
			status.HealthChecking, 0,
		},
		"uninstalled": {was(status.HealthRunning, time.Hour), observation{newRevision: true, terminal: true},
			status.HealthUnhealthy, grace},
	} {
		t.Run(name, func(t *testing.T) {
			after, deadline := nextHealth(c.before, c.seen, now, grace, timeout)
			var left time.Duration
			if !deadline.IsZero() {
				left = deadline.Sub(now)
			}
			if after.Phase != c.phase || left != c.left {
				t.Errorf("got %s with %s left, want %s with %s", after.Phase, left, c.phase, c.left)
			}
			if restarts := c.seen.newRevision || c.before.Phase == ""; after.Since.Equal(now) != restarts {
				t.Errorf("the condition's time is %s, and whether it starts again should be %t", after.Since, restarts)
			}
		})
	}
}
