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

func (a *app) reconcile() *cobra.Command {
	var (
		extras request.Extras
		flags  asking
	)
	command := &cobra.Command{
		Use:   "reconcile [NAME]",
		Short: "Have the controller poll a HelmRelease's source and act on it now",
		Long: "Have the controller poll a HelmRelease's source and act " +
			"on it now.\n\n" + setHelp + "\nFor a set, --force and --reset go to its failed HelmReleases only.",
		Args: cobra.MatchAll(flags.which.nameOrFlags, flags.wait.check),
		RunE: func(command *cobra.Command, args []string) error {
			return a.askEachOrSet(command.Context(), args, flags, askToReconcile(extras, len(args) > 0),
				func(set sets.Set) error { return a.reconcileSet(command.Context(), set, extras, flags) })
		},
	}
	command.Flags().
		BoolVar(&extras.Force, "force", false, "install or upgrade once, even if nothing has changed or "+
			"retries have run out")
	command.Flags().BoolVar(&extras.Reset, "reset", false, "zero the counts of failures, so that retries begin again")
	flags.wait.addFlags(command.Flags())
	flags.addFlags(command)
	return command
}

func askToReconcile(extras request.Extras, named bool) ask {
	return func(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, out *console.Console) (bool, error) {
		switch {
		case hr.Spec.Suspend && named:
			return false, badInput(
				"HelmRelease %s/%s is suspended. Resume it first: helmrun resume %[2]s -n %[1]s",
				hr.Namespace, hr.Name,
			)
		case hr.Spec.Suspend:
			out.Printf("HelmRelease %s/%s is left out, as it is suspended", hr.Namespace, hr.Name)
			return false, nil
		case status.Held(hr) && !named:
			out.Printf("HelmRelease %s/%s is left out, as it is held after a rollback", hr.Namespace, hr.Name)
			return false, nil
		}
		if err := request.Reconcile(ctx, c, hr, extras); err != nil {
			return false, err
		}
		out.Printf("Asked for HelmRelease %s/%s to be reconciled", hr.Namespace, hr.Name)
		return true, nil
	}
}
