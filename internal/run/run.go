// Package run does in one process what the Tasks do in a pod: the same steps, in the same order.
package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/report"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// Step is a named step of a Task.
type Step struct {
	Name string
	Run  step.Func
}

// Release returns the steps of the Task helm-release.
func Release(fetch fetch.Options, render deploy.Render) []Step {
	return []Step{
		{"fetch", fetch.Run},
		{"render", render.Run},
		{"install", deploy.Install},
		{"health", deploy.Health},
		{"rollback", new(deploy.Rollback).Run},
		{"status", new(report.Options).Run},
	}
}

// Rollback returns the steps of the Task helm-rollback.
func Rollback(rollback deploy.Rollback) []Step {
	return []Step{
		{"rollback", rollback.Run},
		{"health", deploy.Health},
		{"status", new(report.Options).Run},
	}
}

// Uninstall returns the steps of the Task helm-uninstall.
func Uninstall(subject step.ReleaseRef) []Step {
	return []Step{
		{"uninstall", (&deploy.Uninstall{ReleaseRef: subject}).Run},
		{"status", new(report.Options).Run},
	}
}

// BuiltIn describes a HelmRelease's run of one of the built-in Pipelines.
type BuiltIn struct {
	Pipeline string
	// Fetch also names the HelmRelease and the run, whatever the Pipeline.
	Fetch  fetch.Options
	Render deploy.Render
	// Revision is the one that a rollback goes back to.
	Revision string
	Report   report.Options
}

// Steps returns the steps of the Pipeline's Task.
func (b BuiltIn) Steps() ([]Step, error) {
	var steps []Step
	switch b.Pipeline {
	case names.ReleasePipeline:
		steps = Release(b.Fetch, b.Render)
	case names.RollbackPipeline:
		steps = Rollback(deploy.Rollback{ReleaseRef: b.Fetch.ReleaseRef, Revision: b.Revision})
	case names.UninstallPipeline:
		steps = Uninstall(b.Fetch.ReleaseRef)
	default:
		return nil, fmt.Errorf("the Pipeline is %q, but must be %s, %s or %s",
			b.Pipeline, names.ReleasePipeline, names.RollbackPipeline, names.UninstallPipeline)
	}
	// Each ends with the status step.
	steps[len(steps)-1].Run = b.Report.Run
	return steps, nil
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
