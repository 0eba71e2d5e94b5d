package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/test/internal/rig"
)

const (
	mebibyte        = 1 << 20
	idleMemoryLimit = 200 * mebibyte
	// installTimeout ends the installs if they are stuck.
	installTimeout = 30 * time.Minute
	// aftermath lets the last run's events and lock go before the count begins.
	aftermath    = 5 * time.Second
	samplePeriod = 2 * time.Second
)

// calm is what the controller did over a time in which nothing changed.
type calm struct {
	runs   int
	writes map[string]int
	// memory is the most that was resident.
	memory float64
	// cores is the mean load.
	cores float64
}

// idle installs many releases, and watches the controller for two of their intervals, before and after a restart.
func (b *bench) idle(ctx context.Context, o options, out io.Writer) error {
	if err := b.restart(ctx); err != nil {
		return err
	}
	return b.inSpace(ctx, b.charts["four"], func(ctx context.Context, space *rig.Space) error {
		installing, cancel := context.WithTimeout(ctx, installTimeout)
		defer cancel()
		for i := range o.releases {
			hr := space.Release(fmt.Sprintf("idle-%d", i+1), b.charts["four"], names.LocalEngine)
			hr.Spec.Interval.Duration = o.interval
			hr.Spec.DriftDetection = &helmv2.DriftDetection{Mode: helmv2.DriftDetectionEnabled}
			if err := space.Create(installing, hr); err != nil {
				return err
			}
		}
		if _, err := awaitSettled(installing, space, o.releases); err != nil {
			return err
		}
		if err := fillRecords(installing, space); err != nil {
			return err
		}
		fmt.Fprintf(out, "%d settled releases with drift correction, over two intervals of %s.\n",
			o.releases, o.interval)
		missed := b.judgeRest(installing, space, o, "The controller that installed them", out)
		if err := b.restart(installing); err != nil {
			return errors.Join(missed, err)
		}
		return errors.Join(missed, b.judgeRest(installing, space, o, "A controller that has just started", out))
	})
}

// judgeRest watches the controller, prints what it did, and fails if that misses a target.
func (b *bench) judgeRest(ctx context.Context, space *rig.Space, o options, who string, out io.Writer) error {
	r, err := b.watchRest(ctx, space, o)
	if err != nil {
		return err
	}
	records, err := countRecords(ctx, space)
	if err != nil {
		return err
	} else if want := o.releases * releaserun.Kept; records != want {
		return fmt.Errorf("the releases have %d ReleaseRuns, and the load is meant to have %d", records, want)
	}
	fmt.Fprintf(out, "%s, with %d ReleaseRuns:\n", who, records)
	fmt.Fprintf(out, "  runs    %d (target 0)\n", r.runs)
	fmt.Fprintf(out, "  writes  %d (target 0) %v\n", sum(r.writes), r.writes)
	fmt.Fprintf(out, "  memory  %.0f MiB resident at most (target %d)\n", r.memory/mebibyte, idleMemoryLimit/mebibyte)
	fmt.Fprintf(out, "  load    %.2f cores\n", r.cores)
	if r.runs > 0 || len(r.writes) > 0 || r.memory >= idleMemoryLimit {
		return errors.New("the settled releases miss a target")
	}
	return nil
}

// awaitSettled waits until that many releases are settled, and returns how many runs they have had.
func awaitSettled(ctx context.Context, space *rig.Space, releases int) (attempts int, err error) {
	unsettled := func(hr *helmv2.HelmRelease) bool { return !settled(hr) }
	seen, err := space.Await(ctx, func(seen rig.Releases) bool {
		return len(seen) == releases && !slices.ContainsFunc(slices.Collect(maps.Values(seen)), unsettled)
	})
	for _, hr := range seen {
		attempts += releasetest.LastRun(hr).Attempt
	}
	return attempts, err
}

func (b *bench) watchRest(ctx context.Context, space *rig.Space, o options) (r calm, err error) {
	before, err := awaitSettled(ctx, space, o.releases)
	if err == nil {
		err = pause(ctx, aftermath)
	}
	if err != nil {
		return r, err
	}
	written, err := b.writes(ctx)
	if err != nil {
		return r, err
	}
	first, err := b.controllerUsage(ctx)
	last, began := first, time.Now()
	for err == nil && time.Since(began) < 2*o.interval {
		if err = pause(ctx, samplePeriod); err == nil {
			last, err = b.controllerUsage(ctx)
			r.memory = max(r.memory, last.memory)
		}
	}
	if err != nil {
		return r, err
	}
	r.cores = (last.cpu - first.cpu) / time.Since(began).Seconds()
	if r.writes, err = b.writes(ctx); err != nil {
		return r, err
	}
	for kind, count := range written {
		if r.writes[kind] -= count; r.writes[kind] == 0 {
			delete(r.writes, kind)
		}
	}
	after, err := awaitSettled(ctx, space, o.releases)
	r.runs = after - before
	return r, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

func sum[N int | float64](counts map[string]N) (total N) {
	for _, count := range counts {
		total += count
	}
	return total
}
