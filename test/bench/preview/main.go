// Command preview times helmrun render and helmrun diff on generated repositories.
// docs/reference/performance.md has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
	"github.com/helmrun/helmrun/test/internal/rig"
)

// The sizes of the two repositories, and the targets.
const (
	few, many = 100, 1000

	leastSpeedUp = 5
	mostSeconds  = 0.5
	mostGrowth   = 12
	mostMiB      = 500
)

type options struct {
	helmrun, helm, chart string
	rounds               int
}

func main() {
	var o options
	pflag.StringVar(&o.helmrun, "helmrun", "bin/helmrun", "the `program` to time")
	pflag.StringVar(&o.helm, "helm", "", "the Helm `program` to compare with; by default the tests' Helm 3")
	pflag.StringVar(
		&o.chart, "chart", "examples/hello/chart", "`folder` or archive of a chart that renders with its defaults",
	)
	pflag.IntVar(&o.rounds, "rounds", 5, "how often each thing is timed")
	pflag.Parse()
	rig.Main("preview", func(ctx context.Context) error { return run(ctx, o, os.Stdout) })
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	if o.rounds < 1 {
		return errors.New("nothing to time: give at least one round")
	}
	if o.helm == "" {
		if o.helm, err = toolbox.Path(ctx, toolbox.Helm3); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", "helmrun-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	charts, err := serve(o.chart, dir)
	if err != nil {
		return err
	}
	defer charts.Close()
	fmt.Fprintf(out, "Releases of %s %s, on %s/%s with %d cores. Medians of %d rounds.\n\n",
		charts.name, charts.version, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.rounds)
	t, err := (&bench{options: o, dir: dir, charts: charts}).measure(ctx)
	if err != nil {
		return err
	}
	return t.judge(out)
}

func (t *timings) judge(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TIMED\tMEDIAN\tWORST\tCPU\tPEAK MEMORY")
	row := func(name string, s series) {
		fmt.Fprintf(table, "%s\t%.2f s\t%.2f s\t%.2f s\t%.0f MiB\n",
			name, s.median(wall), s.worst(wall), s.median(cpu), s.worst(memory))
	}
	row(fmt.Sprintf("helm template, %d times", few), t.loop)
	row(fmt.Sprintf("render of %d, cold", few), t.cold)
	row(fmt.Sprintf("render of %d, warm", few), t.warm)
	row(fmt.Sprintf("diff of one file in %d", few), t.diff)
	row("the same in a shared clone", t.shared)
	row(fmt.Sprintf("render of %d, cold", many), t.large)

	fmt.Fprintln(table, "\nTARGET\tMEASURED\tLIMIT\tRESULT")
	var missed []string
	target := func(name, format string, got, limit float64, met bool) {
		verdict := "met"
		if !met {
			verdict, missed = "MISSED", append(missed, name)
		}
		fmt.Fprintf(table, "%s\t"+format+"\t"+format+"\t%s\n", name, got, limit, verdict)
	}
	speedUp, growth := t.loop.median(wall)/t.cold.median(wall), t.large.median(wall)/t.cold.median(wall)
	target("cold, faster than Helm", "%.1f times", speedUp, leastSpeedUp, speedUp >= leastSpeedUp)
	target("warm", "%.2f s", t.warm.median(wall), mostSeconds, t.warm.median(wall) < mostSeconds)
	target("diff", "%.2f s", t.diff.median(wall), mostSeconds, t.diff.median(wall) < mostSeconds)
	target("diff in a shared clone", "%.2f s", t.shared.median(wall), mostSeconds, t.shared.median(wall) < mostSeconds)
	target("ten times the releases", "%.1f times", growth, mostGrowth, growth <= mostGrowth)
	target("their memory", "%.0f MiB", t.large.worst(memory), mostMiB, t.large.worst(memory) <= mostMiB)
	if err := table.Flush(); err != nil || len(missed) == 0 {
		return err
	}
	return fmt.Errorf("targets were missed: %s", strings.Join(missed, "; "))
}
