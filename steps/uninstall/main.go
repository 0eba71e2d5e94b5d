// Command uninstall removes the release of a HelmRelease.
package main

import (
	"github.com/helmrun/helmrun/internal/step"
	"github.com/helmrun/helmrun/internal/step/helmstep"
)

const help = `Removes the release of a HelmRelease that is deleted or suspended, or finishes an interrupted removal.
It is the first step of its run. The release's lock is held until the status step.
With --release it removes a release that has no HelmRelease.`

func main() {
	var opts helmstep.Uninstall
	step.Main(step.Command{Name: "uninstall", Help: help, Flags: opts.AddFlags, Run: opts.Run})
}
