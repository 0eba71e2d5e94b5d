// Command bench measures the sandbox's controller against its targets. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

type options struct {
	loads, engines []string
	rounds         int
	// releases and interval are for the load idle.
	releases int
	interval time.Duration
}

func main() {
	var o options
	pflag.StringSliceVar(&o.loads, "loads", choices(), "the `loads` to time")
	pflag.StringSliceVar(&o.engines, "engines", []string{names.TektonEngine, names.LocalEngine}, "the `engines` to time them on")
	pflag.IntVar(&o.rounds, "rounds", 5, "how often each load is timed on each engine")
	pflag.IntVar(&o.releases, "idle-releases", 1000, "how many releases the load idle has")
	pflag.DurationVar(&o.interval, "idle-interval", time.Minute, "their interval")
	pflag.Parse()
	rig.Main("bench", func(ctx context.Context) error {
		chosen, err := o.choose()
		if err != nil {
			return err
		}
		box, err := sandbox.Load(ctx)
		if err != nil {
			return err
		}
		b, err := newBench(box)
		if err != nil {
			return err
		}
		var missed []error
		if len(chosen) > 0 {
			missed = append(missed, b.run(ctx, chosen, o, os.Stdout))
		}
		for _, name := range o.loads {
			if duty := duties[name]; duty != nil && ctx.Err() == nil {
				fmt.Println()
				missed = append(missed, duty(b, ctx, o, os.Stdout))
			}
		}
		return errors.Join(missed...)
	})
}

func (o options) choose() ([]load, error) {
	if o.rounds < 1 || len(o.loads) == 0 || len(o.engines) == 0 {
		return nil, fmt.Errorf("nothing to time: give at least one round, one engine and one of the loads %v", choices())
	}
	var chosen []load
	for _, name := range o.loads {
		if duties[name] != nil {
			continue
		}
		l, err := findLoad(name)
		if err != nil {
			return nil, err
		}
		for _, engine := range o.engines {
			if _, ok := l.targets[engine]; !ok {
				return nil, fmt.Errorf("load %s has no target for engine %q: choose from %v", name, engine, slices.Sorted(maps.Keys(l.targets)))
			}
		}
		chosen = append(chosen, l)
	}
	return chosen, nil
}

func (b *bench) run(ctx context.Context, chosen []load, o options, out io.Writer) error {
	fmt.Fprintf(out, "From creating the HelmReleases to all Ready, on %s/%s with %d cores. Rounds: %d, after one to warm up.\n\n%s",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.rounds, header)
	var missed []string
	for _, engine := range o.engines {
		// The first run after an install pulls the steps' image, which a node does once.
		if _, err := b.round(ctx, load{releases: chain(1)}, engine); err != nil {
			return fmt.Errorf("warming up %s: %w", engine, err)
		}
		for _, l := range chosen {
			r := result{load: l.name, engine: engine, target: l.targets[engine]}
			for range o.rounds {
				took, err := b.round(ctx, l, engine)
				if err != nil {
					return fmt.Errorf("load %s on %s: %w", l.name, engine, err)
				}
				r.rounds = append(r.rounds, took)
			}
			fmt.Fprint(out, r.row())
			if !r.met() {
				missed = append(missed, l.name+" on "+engine)
			}
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("the median is over its target for: %s", strings.Join(missed, ", "))
	}
	return nil
}
