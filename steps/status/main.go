// Command status writes a run's outcome to its HelmRelease, and sets the run's exit code.
package main

import (
	"github.com/helmrun/helmrun/internal/run/report"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Writes the run's outcome to the HelmRelease as conditions, history and events, frees the lock, and writes
the results.
It comes last, and exits with 1 if any step has failed.`

func main() {
	var opts report.Options
	step.Main(step.Command{Name: "status", Help: help, Flags: opts.AddFlags, Run: opts.Run, Last: true})
}
