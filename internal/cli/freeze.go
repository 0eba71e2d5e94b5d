package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/window"
	"github.com/helmrun/helmrun/internal/ui/freeze"
)

var errNoWindows = errors.New(
	"this cluster does not serve DeployWindows. Install or upgrade helmrun in it, or choose another with --context",
)

// freezeFlags are those that freeze and thaw share.
type freezeFlags struct {
	which  selection
	output format
	// home is helmrun's namespace, if it is given.
	home string
}

func (f *freezeFlags) addTo(command *cobra.Command) {
	f.which.addFlags(command.Flags())
	f.output.addFlag(command.Flags())
	command.Flags().StringVar(&f.home, "helmrun-namespace", "",
		"`namespace` in which helmrun is installed; by default the one that the CRD names")
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("%s takes no name. Choose HelmReleases with --namespace, --selector or --all-namespaces",
				command.Name())
		}
		return nil
	}
}

// windowList is the JSON of freeze and thaw.
type windowList struct {
	Windows []freeze.Window `json:"windows"`
}

func (a *app) freeze() *cobra.Command {
	var (
		flags freezeFlags
		until string
		terms freeze.Terms
	)
	command := &cobra.Command{
		Use:   "freeze",
		Short: "Hold back changes to the HelmReleases of a namespace, a selector or the cluster",
		Long: `Hold back changes to the HelmReleases of a namespace, a selector or the cluster.

It makes a DeployWindow of the type Deny. Rollbacks, drift correction and health checks go on.
A second freeze of the same HelmReleases replaces the first one's end.`,
		Example: `  helmrun freeze -n shop --until 2h --reason "Incident 4711"
  helmrun freeze -A --until 2027-01-04T08:00:00+01:00 --reason Holidays --except shop/web`,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if command.Flags().Changed("until") {
				if terms.Until, err = parseUntil(until, time.Now()); err != nil {
					return err
				}
			}
			return a.runFreeze(command.Context(), flags, terms)
		},
	}
	flags.addTo(command)
	command.Flags().StringVar(&until, "until", "",
		"`time` at which the freeze ends, in RFC 3339 or as a duration from now; by default it lasts until thaw")
	command.Flags().StringVar(&terms.Reason, "reason", "", "`text` to show to whoever waits")
	command.Flags().StringSliceVar(&terms.Except, "except", nil,
		"`HelmReleases` that may deploy regardless, each as namespace/name")
	return command
}

func (a *app) runFreeze(ctx context.Context, flags freezeFlags, terms freeze.Terms) error {
	cluster, scope, err := a.freezeScope(ctx, flags)
	if err != nil {
		return err
	}
	made, replaced, err := freeze.Freeze(ctx, cluster.Client, scope, terms)
	if err != nil {
		return freezeError(err)
	}
	out := a.narrator(flags.output)
	out.Printf("Changes to %s are held back by %s", scope, made)
	if replaced != nil {
		out.Printf("That replaces %s", replaced)
	}
	out.Printf("An install or upgrade that is under way goes on to its end. To lift the freeze: %s", made.Thaw)
	return a.document(flags.output, windowList{[]freeze.Window{made}})
}

func (a *app) freezeScope(ctx context.Context, flags freezeFlags) (*kube.Cluster, freeze.Scope, error) {
	scope := freeze.Scope{Home: flags.home}
	if flags.which.all && a.namespace != "" {
		return nil, scope, badInput("--namespace can't be combined with --all-namespaces. Leave out one of the two")
	} else if !flags.which.all {
		scope.Namespace = a.defaultNamespace()
	}
	var err error
	if scope.Selector, err = freeze.ParseSelector(flags.which.selector); err != nil {
		return nil, scope, badInput("--selector: %w", err)
	}
	cluster, err := a.connect()
	if err == nil && scope.Home == "" {
		scope.Home, err = window.FindHome(ctx, cluster.Client)
	}
	return cluster, scope, err
}

func freezeError(err error) error {
	switch {
	case meta.IsNoMatchError(err):
		return errNoWindows
	case errors.Is(err, freeze.ErrRefused):
		return inputError{err}
	}
	return err
}
