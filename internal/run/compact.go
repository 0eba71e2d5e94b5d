package run

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/step"
)

// Compact is a whole run as one step's binary.
type Compact struct{ BuiltIn }

// AddFlags defines the flags that the separate steps take for a HelmRelease, so that the same variables set them.
func (c *Compact) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&c.Pipeline, "pipeline", names.ReleasePipeline,
		"`name` of the Pipeline whose steps to run: helm-release, helm-rollback or helm-uninstall")
	c.Fetch.AddFlags(fs)
	c.Render.AddFlags(fs)
	fs.StringVar(&c.Revision, "revision", "",
		"`number` of the revision that helm-rollback goes back to; by default, the last good one before the current")
	c.Report.AddFlags(fs)
}

// Run returns step.ErrFailed if the run has failed.
func (c *Compact) Run(ctx context.Context, env step.Env) error {
	steps, err := c.Steps()
	if err != nil {
		return err
	}
	state, err := Do(ctx, env, steps)
	if err == nil && state.Report.Problem() != "" {
		return step.ErrFailed
	}
	return err
}
