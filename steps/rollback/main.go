// Command rollback remediates a failed release.
package main

import (
	"github.com/helmrun/helmrun/internal/step"
	"github.com/helmrun/helmrun/internal/step/helmstep"
)

const help = `Rolls back or uninstalls a release that has failed, as the HelmRelease's remediation says. Otherwise it does nothing.
It comes after health.`

func main() {
	step.Main(step.Command{Name: "rollback", Help: help, Run: helmstep.Rollback})
}
