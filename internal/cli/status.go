package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

func (a *app) status() *cobra.Command {
	var (
		which  selection
		output format
		look   describe.InspectOptions
		render deploy.Render
	)
	command := &cobra.Command{
		Use:   "status [NAME]",
		Short: "List HelmReleases, or show one with its conditions, events, and its objects' health and drift",
		Long: "List HelmReleases, or show one with its conditions, events, " +
			"and its objects' health and drift.\n\n" + setHelp + "\nA set is drawn as a grid of its " +
			"waves and clusters.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := which.check(args); err != nil {
				return err
			}
			if len(args) == 1 {
				look.MaxValues = render.MaxValues
				return a.releaseOrSet(command.Context(), args[0],
					func() error { return a.showRelease(command.Context(), args[0], output, look) },
					func(set sets.Set) error { return a.showSet(command.Context(), set, output) })
			}
			return a.listReleases(command.Context(), which, output)
		},
	}
	which.addFlags(command.Flags())
	output.addFlag(command.Flags())
	command.Flags().DurationVar(&look.Timeout, "timeout", 20*time.Second,
		"with a name, how long to look at the release's objects and its chart; 0 shows only the HelmRelease's status")
	addHelmrunNamespace(command.Flags(), &look.HelmrunNamespace)
	look.Limits.AddFlags(command.Flags())
	render.AddFlags(command.Flags())
	return command
}

func (a *app) listReleases(ctx context.Context, which selection, output format) error {
	cluster, releases, err := a.releases(ctx, which)
	if err != nil {
		return err
	}
	setBriefs, err := a.listSets(ctx, cluster, which)
	if err != nil {
		return err
	}
	briefs := make([]describe.Release, len(releases))
	for i := range releases {
		briefs[i] = describe.Brief(&releases[i])
	}
	if output.structured() {
		return output.write(a.Out, statusList{briefs, setBriefs})
	}
	out := console.New(a.Out)
	if len(briefs) > 0 {
		describe.PrintReleases(out, briefs, which.all)
	}
	if len(setBriefs) > 0 {
		if len(briefs) > 0 {
			out.Printf("")
		}
		sets.PrintList(out, setBriefs, which.all)
	}
	return nil
}

func (a *app) showRelease(ctx context.Context, name string, output format, look describe.InspectOptions) error {
	if look.Timeout < 0 {
		return badInput("--timeout must not be negative")
	}
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	events, err := describe.Events(ctx, cluster.Client, hr)
	if err != nil {
		a.notef("Events are left out: %v", err)
	}
	runs, runsErr := releaserun.List(ctx, cluster.Client, hr)
	detail := describe.Describe(hr, events, runs)
	if runsErr != nil {
		detail.Omissions = append(detail.Omissions, "The last run's name is not known: "+runsErr.Error())
	}
	detail.Inspect(ctx, cluster, hr, look)
	for _, omission := range detail.Omissions {
		a.notef("%s", omission)
	}
	if output.structured() {
		return output.write(a.Out, detail)
	}
	detail.Print(console.New(a.Out))
	return nil
}
