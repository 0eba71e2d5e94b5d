package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/install"
)

func (a *app) uninstall() *cobra.Command {
	var (
		opts   install.UninstallOptions
		yes    bool
		output format
	)
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove helmrun itself from the cluster, and leave every release in place",
		Long: `Remove helmrun's controller, Pipelines, runs and finalizers from the cluster.
On a terminal, it asks first.

It deletes no release, HelmRelease, HelmReleaseSet, CRD or namespace. To remove one release, delete its HelmRelease.`,
		Args: cobra.MatchAll(cobra.NoArgs, positiveTimeout(&opts.Timeout)),
		RunE: func(command *cobra.Command, _ []string) error {
			cluster, err := a.connectToOwn()
			if err != nil {
				return err
			}
			opts.From, opts.Confirm = a.namespace, func(question string) bool {
				return yes || a.agrees(command.Context(), question)
			}
			out := a.narrator(output)
			result, err := install.Uninstall(command.Context(), cluster, opts, out.Entry)
			out.Close()
			if err != nil {
				return refusalAsInput(err)
			}
			return a.document(output, result)
		},
	}
	fs := command.Flags()
	a.addOwnNamespace(command)
	fs.BoolVarP(&yes, "yes", "y", false, "do not ask")
	fs.BoolVar(&opts.DryRun, "dry-run", false, "say what would be removed, and change nothing")
	fs.BoolVar(&opts.Force, "force", false, "interrupt the runs that are under way, in place of waiting for them")
	fs.DurationVar(&opts.Timeout, "timeout", 5*time.Minute,
		"how long to wait for runs to end, and for the controller to stop")
	output.addFlag(fs)
	return command
}
