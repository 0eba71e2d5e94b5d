// Command rollback remediates a failed release, or rolls one back on request.
package main

import (
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `After health, it rolls back or uninstalls a release that has failed, as the HelmRelease's remediation
says.
As the first step of a run, it prints the diff, rolls the release of --helmrelease back, and holds it there
until a fix arrives. That needs no source, and interrupts a rollout that is only waiting.
With --release it rolls back a release that has no HelmRelease.`

func main() {
	var opts deploy.Rollback
	step.Main(step.Command{Name: "rollback", Help: help, Flags: opts.AddFlags, Run: opts.Run})
}
