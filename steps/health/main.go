// Command health shows the state of a release's objects, runs its tests, and checks its metrics.
package main

import (
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Shows the state of each of the release's objects, runs its Helm tests if the HelmRelease enables them,
and takes the readings of its MetricChecks. It comes after install. As the first step of a run, it waits for the
release of --release, and fails unless that is healthy.`

func main() {
	var opts deploy.Check
	step.Main(step.Command{Name: "health", Help: help, Flags: opts.AddFlags, Run: opts.Run})
}
