// Command request asks the controller to reconcile the HelmReleases that a push affects, or to roll one back.
package main

import (
	"github.com/helmrun/helmrun/internal/run/request"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Asks the controller to reconcile now the HelmReleases whose chart comes from one of --urls, or to
reconcile or roll back --helmrelease. It only annotates them, and does not wait for the outcome.`

func main() {
	var opts request.Options
	step.Main(step.Command{Name: "request", Help: help, Flags: opts.AddFlags, Run: opts.Run, Last: true})
}
