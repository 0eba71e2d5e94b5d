package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/cli/console"
	"github.com/helmrun/helmrun/internal/cli/request"
)

func (a *app) reconcile() *cobra.Command {
	var (
		extras request.Extras
		wait   waiting
	)
	command := &cobra.Command{
		Use:   "reconcile NAME",
		Short: "Have the controller poll a HelmRelease's source and act on it now",
		Args:  cobra.MatchAll(oneName, wait.check),
		RunE: func(command *cobra.Command, args []string) error {
			return a.runReconcile(command.Context(), args[0], extras, wait)
		},
	}
	command.Flags().BoolVar(&extras.Force, "force", false, "install or upgrade once, even if nothing has changed or retries have run out")
	command.Flags().BoolVar(&extras.Reset, "reset", false, "zero the counts of failures, so that retries begin again")
	wait.addFlags(command.Flags())
	return command
}

func (a *app) runReconcile(ctx context.Context, name string, extras request.Extras, wait waiting) error {
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	if hr.Spec.Suspend {
		return badInput("HelmRelease %s/%s is suspended. Resume it first: helmrun resume %[2]s -n %[1]s", hr.Namespace, hr.Name)
	}
	if err := request.Reconcile(ctx, cluster.Client, hr, extras); err != nil {
		return err
	}
	out := console.New(a.Out)
	out.Printf("Asked for HelmRelease %s/%s to be reconciled", hr.Namespace, hr.Name)
	return wait.run(ctx, cluster, hr, out)
}
