package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

func (a *app) history() *cobra.Command {
	var output format
	command := &cobra.Command{
		Use:   "history NAME",
		Short: "List the Helm revisions of a HelmRelease, with why and by whom each was made",
		Args:  oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return a.runHistory(command.Context(), args[0], output)
		},
	}
	output.addFlag(command.Flags())
	return command
}

func (a *app) runHistory(ctx context.Context, name string, output format) error {
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	history, err := describe.HistoryOf(ctx, cluster, hr)
	if err != nil {
		return err
	}
	if history.Obstacle != nil {
		a.notef(
			"This is the shorter history in the HelmRelease's status and ReleaseRuns, "+
				"as Helm's records can't be read: %v",
			history.Obstacle,
		)
	}
	if history.RunsObstacle != nil {
		a.notef("Why each revision was made is not known: %v", history.RunsObstacle)
	}
	switch {
	case output.structured():
		return output.write(a.Out, history)
	case len(history.Revisions) == 0:
		a.notef("HelmRelease %s/%s has no revisions", hr.Namespace, hr.Name)
	default:
		history.Print(console.New(a.Out))
	}
	return nil
}
