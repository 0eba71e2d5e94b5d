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

// idle installs many releases, and then watches the controller for two of their intervals.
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
		r, err := b.watchRest(installing, space, o)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%d settled releases with drift correction, over two intervals of %s:\n",
			o.releases, o.interval)
		fmt.Fprintf(out,
			"  runs    %d (target 0)\n  writes  %d (target 0) %v\n  memory  %.0f MiB resident at most (target %d)\n  "+
				"load    %.2f cores\n",
			r.runs, sum(r.writes), r.writes, r.memory/mebibyte, idleMemoryLimit/mebibyte, r.cores)
		if r.runs > 0 || len(r.writes) > 0 || r.memory >= idleMemoryLimit {
			return errors.New("the settled releases miss a target")
		}
		return nil
	})
}

func (b *bench) watchRest(ctx context.Context, space *rig.Space, o options) (r calm, err error) {
	attempts := func() (total int, err error) {
		seen, err := space.Await(ctx, func(seen rig.Releases) bool {
			return len(seen) == o.releases &&
				!slices.ContainsFunc(slices.Collect(maps.Values(seen)), func(hr *helmv2.HelmRelease) bool {
					return !settled(hr)
				})
		})
		for _, hr := range seen {
			total += releasetest.LastRun(hr).Attempt
		}
		return total, err
	}
	before, err := attempts()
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
	after, err := attempts()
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

func sum(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}
