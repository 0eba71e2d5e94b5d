package deploy

import (
	"context"

	"github.com/helmrun/helmrun/internal/kube/health"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
)

// maxReadyLines keeps a large release's log short. Unready objects are always listed.
const maxReadyLines = 20

// Health shows the state of each of the release's objects. If they are due, it runs its tests and checks its metrics.
// An unready object does not fail it: the install step has waited for as long as the spec asks.
func Health(ctx context.Context, s *step.Step) error {
	if s.Skips() {
		return nil
	}
	history, err := observed(s)
	if err != nil {
		return err
	}
	if !history.Installed() {
		s.Log.Infof("skipped", "nothing is installed")
		return nil
	}
	// A rollback on request has no chart, and runs no tests.
	_, rendered := s.Report.Want()
	w, err := open(ctx, s)
	if rendered {
		w, err = openRendered(ctx, s)
	}
	if err != nil {
		return err
	}
	var due decide.ActionType
	if rendered {
		due = w.decide(history).Type
	}
	hold := s.HoldToRead
	if due == decide.Test || due == decide.CheckMetrics {
		hold = s.Hold
	}
	if ctx, err = hold(ctx); err != nil {
		return err
	}
	if err := w.awaitUnchanged(ctx, history.Last().Number); err != nil {
		return err
	}
	w.showHealth(ctx, history.Last().Number)
	if due == decide.Test {
		if err := w.test(ctx, history.Last()); err != nil {
			return err
		}
		history = w.Report.Observed.History
		due = w.decide(history).Type
	}
	if due == decide.CheckMetrics {
		return w.checkMetrics(ctx, history.Last())
	}
	return nil
}

func (w *work) test(ctx context.Context, last decide.Revision) error {
	result := w.helm.Test(ctx, last)
	result.Ignored = result.Error != "" && result.Stored && !result.Interrupted &&
		decide.IgnoresTests(status.WithReport(w.Release, w.Report))
	return w.conclude(ctx, result, nil)
}

func (w *work) showHealth(ctx context.Context, revision int) {
	var (
		states []health.State
		err    error
	)
	subject := "objects"
	if drifted := w.driftedObjects(ctx, revision); drifted != nil {
		subject = "objects that had drifted"
		states, err = w.helm.Check(ctx, drifted)
	} else {
		states, err = w.helm.Health(ctx, revision)
	}
	if err != nil {
		w.Log.Warnf("the state of the release's objects can't be read: %v", err)
		return
	}
	ready := 0
	for _, state := range states {
		if !state.Ready {
			w.Log.Infof("unready", "%s %s", state.Ref, state.Message)
		} else if ready++; len(states) <= maxReadyLines {
			w.Log.Infof("ready", "%s", state.Ref)
		}
	}
	w.Log.Infof("health", "%d of %d %s are ready", ready, len(states), subject)
}
