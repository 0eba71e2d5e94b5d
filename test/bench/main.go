// Command bench measures the sandbox's controller against Flux and its targets.
// docs/reference/performance.md has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/test/internal/rig"
	"github.com/helmrun/helmrun/test/sandbox"
)

// knownEngines are those that a load can be timed on.
var knownEngines = []string{names.ArgoEngine, fluxEngine, names.LocalEngine, names.TektonEngine}

type options struct {
	loads, engines     []string
	rounds, longRounds int
	// figures is the JSON file to merge the results into. The chart is drawn beside it.
	figures string
	flux    fluxBinaries
	// noSidecarWait turns off Tekton's wait for injected sidecars, for as long as the benchmark runs.
	noSidecarWait bool
	// releases and interval are for the load idle.
	releases int
	interval time.Duration
}

func main() {
	o := options{
		longRounds: 1,
		flux:       fluxBinaries{helm: os.Getenv("FLUX_HELM_CONTROLLER"), source: os.Getenv("FLUX_SOURCE_CONTROLLER")},
	}
	pflag.StringSliceVar(&o.loads, "loads", choices(), "the `loads` to time")
	pflag.StringSliceVar(
		&o.engines, "engines", []string{names.TektonEngine, names.LocalEngine}, "the `engines` to time them on",
	)
	pflag.IntVar(
		&o.rounds,
		"rounds",
		3,
		"how often each load is timed on each engine; unless this is given, the long ones are timed once",
	)
	pflag.StringVar(&o.figures, "figures", "", "JSON `file` to merge the figures into; their chart is drawn beside it")
	pflag.BoolVar(&o.noSidecarWait, "no-sidecar-wait", false, "turn off Tekton's wait for injected sidecars meanwhile")
	pflag.IntVar(&o.releases, "idle-releases", 1000, "how many releases the load idle has")
	pflag.DurationVar(&o.interval, "idle-interval", time.Minute, "their interval")
	pflag.Parse()
	if pflag.CommandLine.Changed("rounds") {
		o.longRounds = o.rounds
	}
	rig.Main("bench", func(ctx context.Context) error { return o.run(ctx, os.Stdout) })
}

func (o options) run(ctx context.Context, out io.Writer) error {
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
	if o.noSidecarWait {
		return b.withoutSidecarWait(ctx, func() error { return b.measure(ctx, chosen, o, out) })
	}
	return b.measure(ctx, chosen, o, out)
}

// measure times the chosen loads, and then does the duties.
func (b *bench) measure(ctx context.Context, chosen []load, o options, out io.Writer) error {
	var missed []error
	if len(chosen) > 0 {
		missed = append(missed, b.run(ctx, chosen, o, out))
	}
	for _, name := range o.loads {
		if duty := duties[name]; duty != nil && ctx.Err() == nil {
			fmt.Fprintln(out)
			missed = append(missed, duty(b, ctx, o, out))
		}
	}
	return errors.Join(missed...)
}

func (o options) choose() ([]load, error) {
	if o.rounds < 1 || len(o.loads) == 0 || len(o.engines) == 0 {
		return nil, fmt.Errorf("nothing to time: give at least one round, one engine and one of the loads %v",
			choices())
	}
	for _, engine := range o.engines {
		if !slices.Contains(knownEngines, engine) {
			return nil, fmt.Errorf("there is no engine %q: choose from %v", engine, knownEngines)
		}
	}
	if (o.flux.helm == "") != (o.flux.source == "") {
		return nil, errors.New(
			"only one of FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER is set: set both, or neither",
		)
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
		chosen = append(chosen, l)
	}
	return chosen, nil
}
