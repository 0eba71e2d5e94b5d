package cli

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/request"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

func (a *app) resume() *cobra.Command {
	var flags asking
	command := &cobra.Command{
		Use:   "resume [NAME]",
		Short: "Let the controller work on a HelmRelease again, after a suspension or a rollback",
		Long:  "Let the controller work on a HelmRelease again, after a suspension or a rollback.\n\n" + setHelp,
		Args:  cobra.MatchAll(flags.nameOrAll, flags.wait.check),
		RunE: func(command *cobra.Command, args []string) error {
			if flags.all {
				return a.askAll(command.Context(), flags, askToResume(false), askToResumeSet)
			}
			return a.askEachOrSet(command.Context(), args, flags, askToResume(len(args) > 0),
				func(set sets.Set) error { return a.resumeSet(command.Context(), set, flags) })
		},
	}
	flags.wait.addFlags(command.Flags())
	flags.addFlags(command)
	flags.addAllFlag(command)
	return command
}

// askToResume lifts a hold only by name: the release would go back to what someone has rolled it away from.
func askToResume(named bool) ask {
	return func(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, out *console.Console) (bool, error) {
		done := "is resumed"
		switch held := status.Held(hr); {
		case held && !named:
			out.Printf(
				"HelmRelease %s/%s is left out, as it is held after a rollback. To lift that: "+
					"helmrun resume %[2]s -n %[1]s",
				hr.Namespace, hr.Name,
			)
			return false, nil
		case held:
			done = "is resumed, which lifts its hold: it will be upgraded to what its spec asks for"
		case !hr.Spec.Suspend:
			done = "was not suspended, and will be reconciled"
		}
		if err := request.Resume(ctx, c, hr); err != nil {
			return false, err
		}
		out.Printf("HelmRelease %s/%s %s", hr.Namespace, hr.Name, done)
		return true, nil
	}
}

// askToResumeSet is for --all, and so lifts no hold.
func askToResumeSet(ctx context.Context, set sets.Set, out *console.Console) (bool, error) {
	if _, held := releaseset.HoldOf(set.HelmReleaseSet); held {
		out.Printf("%s is left out, as it is held after a rollback. To lift that: helmrun resume hrset/%s -n %s",
			set, set.Name, set.Namespace)
		return false, nil
	}
	done, err := set.Resume(ctx)
	if err != nil {
		return false, err
	}
	out.Printf("%s %s", set, done)
	return true, nil
}
