package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/names"
	"github.com/helmrun/helmrun/internal/status"
	"github.com/helmrun/helmrun/test/internal/rig"
)

// roundTimeout ends a round that is stuck. It is far above every target.
const roundTimeout = 5 * time.Minute

// load is a set of HelmReleases that are created at once.
type load struct {
	name     string
	targets  map[string]time.Duration // by engine
	releases func(s *rig.Space, c *chart.Chart, engine string) []client.Object
}

var loads = []load{
	{
		name: "one", releases: chain(1),
		targets: map[string]time.Duration{names.TektonEngine: 7 * time.Second, names.LocalEngine: time.Second},
	},
	{
		name: "chain", releases: chain(5),
		targets: map[string]time.Duration{names.TektonEngine: 35 * time.Second, names.LocalEngine: 4 * time.Second},
	},
}

// chain makes releases of which each depends on the one before.
func chain(length int) func(*rig.Space, *chart.Chart, string) []client.Object {
	return func(s *rig.Space, c *chart.Chart, engine string) []client.Object {
		var releases []client.Object
		for i := range length {
			hr := s.Release(fmt.Sprintf("small-%d", i+1), c, engine)
			if i > 0 {
				hr.Spec.DependsOn = []helmv2.DependencyReference{{Name: releases[i-1].GetName()}}
			}
			releases = append(releases, hr)
		}
		return releases
	}
}

func findLoad(name string) (load, error) {
	i := slices.IndexFunc(loads, func(l load) bool { return l.name == name })
	if i < 0 {
		return load{}, fmt.Errorf("there is no load %q: choose from %v", name, choices())
	}
	return loads[i], nil
}

// duties measure what the controller does between runs, which no engine has a part in.
var duties = map[string]func(*bench, context.Context, options, io.Writer) error{"notice": (*bench).notice, "idle": (*bench).idle}

func choices() []string {
	var all []string
	for _, l := range loads {
		all = append(all, l.name)
	}
	// The largest load comes last, as a process keeps some of the memory that it has once needed.
	return append(all, "notice", "idle")
}

// round returns the time from the first request to create a HelmRelease until a watch sees all of them Ready.
func (b *bench) round(ctx context.Context, l load, engine string) (took time.Duration, err error) {
	err = b.inSpace(ctx, b.charts["small"], func(ctx context.Context, space *rig.Space) (err error) {
		took, err = timeToReady(ctx, space, l.releases(space, b.charts["small"], engine), engine)
		return err
	})
	return took, err
}

func timeToReady(ctx context.Context, space *rig.Space, releases []client.Object, engine string) (time.Duration, error) {
	timed, cancel := context.WithTimeoutCause(ctx, roundTimeout, fmt.Errorf("they are not all Ready after %s", roundTimeout))
	defer cancel()
	began := time.Now()
	if err := space.Create(timed, releases...); err != nil {
		return 0, err
	}
	seen, err := space.Await(timed, func(seen rig.Releases) bool {
		return !slices.ContainsFunc(releases, func(hr client.Object) bool {
			return seen[hr.GetName()] == nil || !rig.Ready(seen[hr.GetName()])
		})
	})
	took := time.Since(began)
	if err != nil {
		return 0, err
	}
	for name, hr := range seen {
		if ran := status.LastRun(hr).Engine; ran != engine {
			return 0, fmt.Errorf("HelmRelease %s/%s asked for engine %s, but its status names %q", space.Name, name, engine, ran)
		}
	}
	return took, nil
}
