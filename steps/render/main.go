// Command render composes a release's values, renders its chart and prints the diff.
package main

import (
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/step"
)

const help = `Composes the values, checks them against the chart's schema, renders the chart against the cluster,
and prints the diff from what is installed, with Secrets masked. It changes nothing. It comes after fetch.
With --as it writes the diff, or the manifest, to a file.`

func main() {
	var opts deploy.Show
	step.Main(step.Command{Name: "render", Help: help, Flags: opts.AddFlags, Run: opts.Run})
}
