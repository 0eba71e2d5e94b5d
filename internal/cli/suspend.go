package cli

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/request"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

func (a *app) suspend() *cobra.Command {
	var flags asking
	command := &cobra.Command{
		Use:   "suspend [NAME]",
		Short: "Stop the controller from starting work on a HelmRelease",
		Long:  "Stop the controller from starting work on a HelmRelease.\n\n" + setHelp + "\nA set stops where it is.",
		Args:  flags.which.nameOrFlags,
		RunE: func(command *cobra.Command, args []string) error {
			return a.askEachOrSet(command.Context(), args, flags, askToSuspend,
				func(set sets.Set) error { return a.suspendSet(command.Context(), set, flags) })
		},
	}
	flags.addFlags(command)
	return command
}

func askToSuspend(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, out *console.Console) (bool, error) {
	if err := request.Suspend(ctx, c, hr); err != nil {
		return false, err
	}
	out.Printf("HelmRelease %s/%s is suspended", hr.Namespace, hr.Name)
	if status.LastRun(hr).Phase.Open() {
		out.Printf("A run is already under way, and goes on to its end")
	}
	return true, nil
}
