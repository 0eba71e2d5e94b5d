package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// load is a set of HelmReleases that are created at once.
type load struct {
	name, title string
	chart       string
	releases    int
	// chained makes each release depend on the one before.
	chained bool
	// waitsForPod makes the load's floor a bare Deployment.
	waitsForPod bool
	// stuck is how many rollouts that never end are begun stuckLead before the releases.
	stuck int
	// long loads are timed once by default, and cleared away after each round.
	long bool
	// flux stands in for Flux's time in a run without Flux. It was measured in a one-node cluster on 2 cores.
	flux time.Duration
	// targets are multiples of Flux's time, by engine.
	targets map[string]float64
	// floor is a second target for Tekton. The greater of the two counts.
	floor overFloor
	// shape, if set, is forced on the runs. Such a load is timed on Tekton alone.
	shape string
}

var loads = []load{
	{
		name:     "one",
		title:    "One release of three small objects",
		chart:    "small",
		releases: 1,
		flux:     1750 * time.Millisecond,
		targets:  multiples(0.15, 0),
		floor:    overFloor{load: "one", times: 1, plus: 1200 * time.Millisecond},
	},
	{
		name:     "compact",
		title:    "The same release, in a compact run",
		chart:    "small",
		releases: 1,
		shape:    names.CompactShape,
		floor:    overFloor{load: "one", times: 1, plus: 500 * time.Millisecond},
	},
	{
		name:        "pod",
		title:       "One release with a pod to wait for",
		chart:       "pod",
		waitsForPod: true,
		releases:    1,
		flux:        6800 * time.Millisecond,
		targets:     multiples(0.2, 0.65),
	},
	{
		name: "chain", title: "A chain of five by dependsOn", chart: "small", releases: 5, chained: true, long: true,
		flux: 16900 * time.Millisecond, targets: multiples(0.07, 0.75),
	},
	{
		name: "hundred", title: "100 releases at once", chart: "four", releases: 100, long: true,
		flux: 20300 * time.Millisecond, targets: multiples(0.3, 4),
		floor: overFloor{load: "hundred", times: 1.25},
	},
	{
		name:     "stuck",
		title:    "One release behind twelve stuck rollouts",
		chart:    "small",
		releases: 1,
		stuck:    12,
		long:     true,
		flux:     44 * time.Second,
		targets:  multiples(0.01, 0.1),
	},
}

func multiples(local, tekton float64) map[string]float64 {
	return map[string]float64{names.LocalEngine: local, names.TektonEngine: tekton}
}

// on returns those of the chosen loads that are timed on an engine.
func on(engine string, chosen []load) []load {
	if engine == floorEngine {
		return floorsOf(chosen)
	}
	return slices.DeleteFunc(slices.Clone(chosen), func(l load) bool {
		return l.shape != "" && engine != names.TektonEngine
	})
}

func findLoad(name string) (load, error) {
	i := slices.IndexFunc(loads, func(l load) bool { return l.name == name })
	if i < 0 {
		return load{}, fmt.Errorf("there is no load %q: choose from %v", name, choices())
	}
	return loads[i], nil
}

// duties measure helmrun alone, each in a way of its own.
var duties = map[string]func(*bench, context.Context, options, io.Writer) error{
	"timeline": (*bench).timeline,
	"steps":    (*bench).steps,
	"notice":   (*bench).notice,
	"thousand": (*bench).thousand,
	"idle":     (*bench).idle,
}

func choices() []string {
	var all []string
	for _, l := range loads {
		all = append(all, l.name)
	}
	return append(all, "timeline", "steps", "notice", "thousand", "idle")
}
