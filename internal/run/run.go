// Package run does in one process what the Tasks do in a pod: the same steps, in the same order.
package run

import (
	"context"
	"errors"

	"github.com/helmrun/helmrun/internal/step"
	"github.com/helmrun/helmrun/internal/step/fetchstep"
	"github.com/helmrun/helmrun/internal/step/helmstep"
	"github.com/helmrun/helmrun/internal/step/statusstep"
	"github.com/helmrun/helmrun/internal/workdir"
)

// Step is a named step of a Task.
type Step struct {
	Name string
	Run  step.Func
}

// Release returns the steps of the Task helm-release.
func Release(fetch fetchstep.Options, render helmstep.Render) []Step {
	return []Step{
		{"fetch", fetch.Run},
		{"render", render.Run},
		{"install", helmstep.Install},
		{"health", helmstep.Health},
		{"rollback", new(helmstep.Rollback).Run},
		{"status", new(statusstep.Options).Run},
	}
}

// Rollback returns the steps of the Task helm-rollback.
func Rollback(rollback helmstep.Rollback) []Step {
	return []Step{
		{"rollback", rollback.Run},
		{"health", helmstep.Health},
		{"status", new(statusstep.Options).Run},
	}
}

// Uninstall returns the steps of the Task helm-uninstall.
func Uninstall(subject step.Subject) []Step {
	return []Step{
		{"uninstall", (&helmstep.Uninstall{Subject: subject}).Run},
		{"status", new(statusstep.Options).Run},
	}
}

// Do runs every step, with a work folder in memory, and returns what they left there: its report says how the run went.
// Ending ctx interrupts the run, which still writes its outcome.
func Do(ctx context.Context, env step.Env, steps []Step) (workdir.State, error) {
	env.Work = workdir.InMemory()
	for _, s := range steps {
		if err := env.Run(ctx, s.Name, s.Run); err != nil && !errors.Is(err, step.ErrFailed) {
			return workdir.State{}, err
		}
	}
	return env.Work.State()
}
