// Command status writes a run's outcome to its HelmRelease, and sets the run's exit code.
package main

import (
	"github.com/helmrun/helmrun/internal/step"
	"github.com/helmrun/helmrun/internal/step/statusstep"
)

const help = `Writes the run's outcome to the HelmRelease as conditions, history and events, frees the lock, and writes the results.
It comes last, and exits with 1 if any step has failed.`

func main() {
	var opts statusstep.Options
	step.Main(step.Command{Name: "status", Help: help, Flags: opts.AddFlags, Run: opts.Run, Last: true})
}
