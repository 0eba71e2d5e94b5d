package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/cli/console"
	"github.com/helmrun/helmrun/internal/cli/request"
	"github.com/helmrun/helmrun/internal/status"
)

func (a *app) resume() *cobra.Command {
	var wait waiting
	command := &cobra.Command{
		Use:   "resume NAME",
		Short: "Let the controller work on a HelmRelease again, after a suspension or a rollback",
		Args:  cobra.MatchAll(oneName, wait.check),
		RunE: func(command *cobra.Command, args []string) error {
			return a.runResume(command.Context(), args[0], wait)
		},
	}
	wait.addFlags(command.Flags())
	return command
}

func (a *app) runResume(ctx context.Context, name string, wait waiting) error {
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	done := "is resumed"
	if status.Held(hr) {
		done = "is resumed, which lifts its hold: it will be upgraded to what its spec asks for"
	} else if !hr.Spec.Suspend {
		done = "was not suspended, and will be reconciled"
	}
	if err := request.Resume(ctx, cluster.Client, hr); err != nil {
		return err
	}
	out := console.New(a.Out)
	out.Printf("HelmRelease %s/%s %s", hr.Namespace, hr.Name, done)
	return wait.run(ctx, cluster, hr, out)
}
