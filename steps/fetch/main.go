// Command fetch reads a HelmRelease or a Task's parameters, and downloads and verifies its chart.
package main

import (
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/source/cloud"
)

const help = `Reads a HelmRelease, and downloads its chart into the work folder, verified as its source and the policy
ask.
It is the first step of a release, and refuses one that is suspended or whose dependencies are not ready.
With --purpose it needs no HelmRelease: flags and folders give the chart, its values and the release.`

func main() {
	var opts fetch.Command
	var clouds cloud.Cache
	step.Main(step.Command{Name: "fetch", Help: help, Flags: opts.AddFlags, Run: opts.Run, Login: clouds.Login})
}
