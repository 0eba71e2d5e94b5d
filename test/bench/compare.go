package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// run times the loads on Flux, if it can, and then on each engine against Flux's times.
func (b *bench) run(ctx context.Context, chosen []load, o options, out io.Writer) error {
	engines := slices.DeleteFunc(slices.Clone(o.engines), func(engine string) bool { return engine == fluxEngine })
	withFlux := o.flux.helm != "" || len(engines) < len(o.engines)
	fmt.Fprintf(out, "From creating the HelmReleases to all Ready, on %s/%s with %d cores.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if !withFlux {
		fmt.Fprintln(out, "Flux is NOT in this run, so the targets are multiples of its times in an earlier one. "+
			"To time it here, set FLUX_HELM_CONTROLLER and FLUX_SOURCE_CONTROLLER.")
	}
	if o.noSidecarWait {
		fmt.Fprintln(out, "Tekton does NOT wait for injected sidecars in this run. The targets are for its default.")
	}
	fmt.Fprint(out, "\n", header)

	if i := slices.Index(engines, names.TektonEngine); i >= 0 {
		engines = slices.Insert(engines, i, floorEngine)
	}
	var (
		results []result
		err     error
	)
	timeAll := func(engine string) error {
		return b.timeLoads(ctx, on(engine, chosen), engine, o, func(l load, r result) {
			if engine != fluxEngine {
				r.judge(l, results)
			}
			results = append(results, r)
			fmt.Fprint(out, r.row())
		})
	}
	if withFlux {
		err = b.withFlux(ctx, o.flux, func() error { return timeAll(fluxEngine) })
	}
	for i := 0; err == nil && i < len(engines); i++ {
		err = timeAll(engines[i])
	}
	// What was measured before a failure is kept.
	if len(results) > 0 {
		writeCosts(out, results)
		err = errors.Join(err, keepFigures(o.figures, results, out))
	}
	var missed []string
	for _, r := range results {
		if !r.met() {
			missed = append(missed, r.load+" on "+r.engine)
		}
	}
	if len(missed) > 0 {
		err = errors.Join(err, fmt.Errorf("the median is over its target for: %s", strings.Join(missed, ", ")))
	}
	return err
}

// judge sets the target, from Flux's time among the earlier results, or else the load's own figure for it,
// and on Tekton from the floor among them.
func (r *result) judge(l load, earlier []result) {
	r.flux = l.flux
	i := slices.IndexFunc(earlier, func(e result) bool { return e.load == l.name && e.engine == fluxEngine })
	if i >= 0 {
		r.flux, r.sameRun = earlier[i].median(), true
	}
	r.target = time.Duration(float64(r.flux) * l.targets[r.engine])
	i = slices.IndexFunc(earlier, func(e result) bool { return e.load == l.floor.load && e.engine == floorEngine })
	if i >= 0 && r.engine == names.TektonEngine {
		r.target = max(r.target, time.Duration(float64(earlier[i].median())*l.floor.times)+l.floor.plus)
	}
}

// timeLoads times each load on one engine, and hands each result to report.
func (b *bench) timeLoads(
	ctx context.Context,
	chosen []load,
	engine string,
	o options,
	report func(load, result),
) (err error) {
	if len(chosen) == 0 {
		return nil
	}
	var used litter
	defer func() { err = errors.Join(err, used.clear(ctx)) }()
	// A node pulls an image once, and a controller fills its caches once.
	if _, err := b.round(ctx, &used, load{chart: "pod", releases: 1}, engine); err != nil {
		return fmt.Errorf("warming up %s: %w", engine, err)
	}
	for _, l := range chosen {
		r, rounds := result{load: l.name, engine: engine}, o.rounds
		if l.long {
			rounds = o.longRounds
		}
		for i := range rounds {
			// A round ends just after a look of the kubelet's. Without this, all would begin at one point of its cycle.
			err := pause(ctx, kubeletCycle*time.Duration(i)/time.Duration(rounds))
			var s sample
			if err == nil {
				s, err = b.round(ctx, &used, l, engine)
			}
			if err == nil {
				r.rounds, r.costs = append(r.rounds, s.took), append(r.costs, s.cost)
			}
			if err == nil && i == rounds-1 {
				report(l, r)
			}
			if err == nil && l.long {
				err = used.clear(ctx)
			}
			if err == nil && l.releases >= crowd {
				err = b.awaitQuiet(ctx, engine)
			}
			if err != nil {
				return fmt.Errorf("load %s on %s: %w", l.name, engine, err)
			}
		}
	}
	return nil
}
