// Command approval waits for someone to approve a plan.
package main

import (
	"github.com/helmrun/helmrun/internal/run/approve"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Waits until someone approves a plan with helmrun approve.
It exits with 1 if the plan is rejected, withdrawn or replaced, or if nobody decides in time.`

func main() {
	var opts approve.Approval
	step.Main(step.Command{Name: "approval", Help: help, Flags: opts.AddFlags, Run: opts.Run, Last: true})
}
