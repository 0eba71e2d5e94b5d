// Command plan stores what a run would change as a ReleasePlan.
package main

import (
	"github.com/helmrun/helmrun/internal/run/approve"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Stores the digests and the diff that render has found as a ReleasePlan beside the HelmRelease, and writes
the results.
It comes last, after fetch and render. If one of them has failed, it writes that to the HelmRelease and exits with 1.`

func main() {
	var opts approve.Plan
	step.Main(step.Command{Name: "plan", Help: help, Flags: opts.AddFlags, Run: opts.Run, Last: true})
}
