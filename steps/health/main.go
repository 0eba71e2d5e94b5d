// Command health shows the state of a release's objects, and runs its tests.
package main

import (
	"github.com/helmrun/helmrun/internal/step"
	"github.com/helmrun/helmrun/internal/step/helmstep"
)

const help = `Shows the state of each of the release's objects, and runs its Helm tests if the HelmRelease enables them.
It comes after install.`

func main() {
	step.Main(step.Command{Name: "health", Help: help, Run: helmstep.Health})
}
