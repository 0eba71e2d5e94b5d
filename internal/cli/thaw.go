package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/ui/freeze"
)

func (a *app) thaw() *cobra.Command {
	var flags freezeFlags
	command := &cobra.Command{
		Use:   "thaw",
		Short: "Lift a freeze",
		Long: `Lift a freeze.

It deletes the DeployWindow that helmrun freeze has made with the same --namespace, --selector and --all-namespaces.
Other windows stay, and it names those that still deny changes.`,
		RunE: func(command *cobra.Command, _ []string) error { return a.runThaw(command.Context(), flags) },
	}
	flags.addTo(command)
	return command
}

func (a *app) runThaw(ctx context.Context, flags freezeFlags) error {
	cluster, scope, err := a.freezeScope(ctx, flags)
	if err != nil {
		return err
	}
	removed, err := freeze.Thaw(ctx, cluster.Client, scope)
	if err != nil {
		return freezeError(err)
	}
	out, result := a.narrator(flags.output), windowList{[]freeze.Window{}}
	if removed == nil {
		out.Printf("There is no freeze of %s", scope)
	} else {
		out.Printf("Deleted %s", removed)
		result.Windows = append(result.Windows, *removed)
	}
	denying, err := freeze.Denying(ctx, cluster.Client, scope)
	if err != nil {
		a.notef("Other windows may be closed: %v", err)
	}
	for _, other := range denying {
		out.Printf("Still in force: %s. To lift it: %s", other, other.Thaw)
	}
	if err := a.document(flags.output, result); err != nil {
		return err
	}
	if removed == nil && len(denying) > 0 {
		return fmt.Errorf("nothing was thawed, as no freeze was made for just %s", scope)
	}
	return nil
}
