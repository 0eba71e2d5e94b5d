// Command install installs or upgrades a release, and waits until it is ready.
package main

import (
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Takes the release's lock, then installs, upgrades or adopts the release if that is needed, and waits
until it is ready.
It comes after render. The lock is held until the status step.`

func main() {
	var opts deploy.Planned
	step.Main(step.Command{Name: "install", Help: help, Flags: opts.AddFlags, Run: opts.Run})
}
