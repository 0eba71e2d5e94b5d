// Command uninstall removes the release of a HelmRelease.
package main

import (
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Removes the release of a HelmRelease that is deleted or suspended, or finishes an interrupted removal.
It is the first step of its run. The release's lock is held until the status step.
With --release it removes a release that has no HelmRelease.`

func main() {
	var opts deploy.Uninstall
	step.Main(step.Command{Name: "uninstall", Help: help, Flags: opts.AddFlags, Run: opts.Run})
}
