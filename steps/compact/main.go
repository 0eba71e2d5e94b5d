// Command compact runs all the steps of a run in one container.
package main

import (
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Runs all the steps of a built-in Pipeline in one process, and exits with 1 if any has failed.
Each line of its log begins with the name of its step. It has no StepAction: the controller uses it for a compact run.`

func main() {
	var opts run.Compact
	step.Main(step.Command{Name: names.CompactStep, Help: help, Flags: opts.AddFlags, RunAll: opts.Run, Last: true})
}
