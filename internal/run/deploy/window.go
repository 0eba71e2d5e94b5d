package deploy

import (
	"context"

	"github.com/helmrun/helmrun/internal/kube/lease"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/release/window"
)

// enforceWindow stops an action for which a DeployWindow is closed, or may be. The controller checks that too,
// but it does not start every run, and a window may close while a run waits for an approval, a pod or the lock.
func (w *work) enforceWindow(ctx context.Context, action decide.ActionType, history decide.History) error {
	if !window.Governs(action) || w.changeBegun {
		return nil
	}
	change := window.Change{Release: w.Release, History: history}
	if w.in != nil {
		change.Want = w.in.Want
	}
	// The run's own identity reads them, and not the release's, which a tenant chooses.
	checker := window.Checker{Windows: w.Home.Client, Sets: w.Home.Client, Home: w.Policy.Home}
	if w.TaskParams != nil && w.TaskParams.KubeConfig != nil {
		// With no HelmRelease, the release's only namespace is in the cluster that it is deployed to.
		checker = window.Checker{Windows: w.helm.Cluster.Client, Sets: w.helm.Cluster.Client}
	}
	switch closure, err := checker.Check(ctx, change); {
	case err != nil:
		return w.Decline("nothing was changed: %w", err)
	case closure != nil:
		return w.Decline("%w", failure.New(status.WindowClosed, "nothing was changed: %s", closure.Message()))
	}
	return nil
}

// onlyCorrects says whether the controller has started the run to correct drift, while a change waits for a window.
// That change is left to a later run even if the window opens meanwhile, since it may have a gate to pass.
func (w *work) onlyCorrects() bool { return w.StartedByController() && status.AwaitsWindow(w.Release) }

// correctOnly is the install step of such a run.
func (w *work) correctOnly(ctx context.Context) error {
	held, err := w.Acquire(ctx, w.helm.Target, lease.Purpose{})
	if err != nil {
		return err
	}
	history, err := w.quietHistory(held, w.helm)
	if err != nil {
		return err
	}
	if history.Intact(w.Release) {
		if result, drifted := w.correctDrift(held, history); drifted {
			return w.conclude(held, result, nil)
		}
	}
	return w.observe(held, nil)
}
