// Command corpus installs a folder's charts through PipelineRuns, and compares what is stored with what the Helm CLI
// would install. It also tries drift detection on each. docs/reference/performance.md has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

type options struct {
	charts, helm string
	parallel     int
}

func main() {
	var o options
	pflag.StringVar(&o.charts, "charts", "", "the `folder` to search for charts")
	pflag.StringVar(
		&o.helm, "helm", "", "the `program` to compare with; by default the CLI of the Helm version that helmrun links",
	)
	pflag.IntVar(&o.parallel, "parallel", 2, "how many charts are checked at once")
	pflag.Parse()
	rig.Main("corpus", func(ctx context.Context) error { return o.run(ctx, os.Stdout) })
}

func (o options) run(ctx context.Context, out io.Writer) error {
	if o.parallel < 1 {
		return errors.New("--parallel must be at least 1")
	}
	folders, err := findCharts(o.charts)
	if err != nil {
		return err
	}
	box, err := sandbox.Load(ctx)
	if err != nil {
		return err
	}
	if !isolated() {
		return isolate(ctx, box, o.helm)
	}

	c := &checker{registry: box.Registry}
	if c.helm, err = newCLI(ctx, o.helm); err != nil {
		return err
	}
	defer c.helm.close()
	if c.home, err = kube.New(box.Config); err != nil {
		return err
	}
	if c.empty, err = startTarget(ctx); err != nil {
		return err
	}
	defer c.empty.stop()
	fmt.Fprintf(out, "Charts under %s: %d. helmrun links Helm %s; the CLI is %s.\n\n",
		o.charts, len(folders), sdkVersion(), c.helm.version)

	tally := newTally(out, folders)
	var group errgroup.Group
	group.SetLimit(o.parallel)
	for _, f := range folders {
		group.Go(func() error {
			if ctx.Err() == nil {
				tally.add(f, c.check(ctx, f))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return tally.conclude()
}
