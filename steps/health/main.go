// Command health shows the state of a release's objects, and runs its tests.
package main

import (
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Shows the state of each of the release's objects, and runs its Helm tests if the HelmRelease enables them.
It comes after install. As the first step of a run, it waits for the release of --release, and fails unless that is
healthy.`

func main() {
	var opts deploy.Check
	step.Main(step.Command{Name: "health", Help: help, Flags: opts.AddFlags, Run: opts.Run})
}
