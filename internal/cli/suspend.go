package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/cli/console"
	"github.com/helmrun/helmrun/internal/cli/request"
	"github.com/helmrun/helmrun/internal/status"
)

func (a *app) suspend() *cobra.Command {
	return &cobra.Command{
		Use:   "suspend NAME",
		Short: "Stop the controller from starting work on a HelmRelease",
		Args:  oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return a.runSuspend(command.Context(), args[0])
		},
	}
}

func (a *app) runSuspend(ctx context.Context, name string) error {
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	if err := request.Suspend(ctx, cluster.Client, hr); err != nil {
		return err
	}
	out := console.New(a.Out)
	out.Printf("HelmRelease %s/%s is suspended", hr.Namespace, hr.Name)
	if run := status.LastRun(hr); run.Phase.Open() {
		out.Printf("Run %s is already under way, and goes on to its end", run.Name)
	}
	return nil
}
