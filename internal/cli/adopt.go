package cli

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/internal/cli/adopt"
	"github.com/helmrun/helmrun/internal/install/audit"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/ui/console"
)

type adoptFlags struct {
	selection
	dryRun           bool
	helmrunNamespace string
	output           format
	limits           source.Limits
	render           deploy.Render
}

// adoptList is adopt's output.
type adoptList struct {
	releaseList[adopt.Forecast]
	Trust audit.Report `json:"trust"`
}

func (a *app) adopt() *cobra.Command {
	var flags adoptFlags
	command := &cobra.Command{
		Use:   "adopt --dry-run [NAME]",
		Short: "Show what helmrun's controller would do with the HelmReleases in a cluster",
		Long: `Show what helmrun's controller would do with the HelmReleases in a cluster, such as Flux's.

It fetches and renders each chart from this machine, and writes nothing.`,
		Example: "  helmrun adopt --dry-run -A",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.runAdopt(command.Context(), args, flags)
		},
	}
	fs := command.Flags()
	fs.BoolVar(&flags.dryRun, "dry-run", false, "only show what would happen (required)")
	flags.addFlags(fs)
	addHelmrunNamespace(fs, &flags.helmrunNamespace)
	flags.output.addFlag(fs)
	flags.limits.AddFlags(fs)
	flags.render.AddFlags(fs)
	return command
}

func (a *app) runAdopt(ctx context.Context, args []string, flags adoptFlags) error {
	if !flags.dryRun {
		return badInput("adopt needs --dry-run. Adoption itself takes no command: helmrun's controller adopts " +
			"every HelmRelease that its --watch-label-selector matches. See docs/guides/move-from-flux.md")
	}
	cluster, releases, err := a.namedOrSelected(ctx, args, flags.selection)
	if err != nil {
		return err
	}
	opts := adopt.Options{Limits: flags.limits, MaxValues: flags.render.MaxValues}
	if opts.Policy, _, err = a.policy(ctx, cluster, flags.helmrunNamespace); err != nil {
		return err
	}
	opts.Policy.Home = flags.helmrunNamespace
	needs, err := audit.Run(ctx, cluster.Client, releases, opts.Policy)
	if err != nil {
		return err
	}
	// The forecasts are for a policy that gives all that. To look as a confined identity would take its RoleBinding.
	opts.Policy.Home = ""
	forecasts := adopt.DryRun(ctx, cluster, releases, opts)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("stopped: %w", context.Cause(ctx))
	case flags.output.structured():
		return flags.output.write(a.Out, adoptList{releaseList[adopt.Forecast]{forecasts}, needs})
	case len(forecasts) > 0:
		adopt.Print(console.New(a.Out), forecasts)
	}
	if len(needs.Needs) > 0 {
		a.notef("Before helmrun can change these releases, %s", needs)
	}
	return nil
}

func (a *app) namedOrSelected(
	ctx context.Context,
	args []string,
	which selection,
) (*kube.Cluster, []helmv2.HelmRelease, error) {
	if err := which.check(args); err != nil {
		return nil, nil, err
	}
	if len(args) == 0 {
		return a.releases(ctx, which)
	}
	cluster, hr, err := a.release(ctx, args[0])
	if err != nil {
		return nil, nil, err
	}
	return cluster, []helmv2.HelmRelease{*hr}, nil
}

// policy returns the installed policy, or the default where there is none to see. One that is damaged is an error.
func (a *app) policy(
	ctx context.Context,
	cluster *kube.Cluster,
	namespace string,
) (rules policy.Policy, installed bool, err error) {
	rules, err = policy.Load(ctx, cluster.Client, namespace)
	switch {
	case apierrors.IsNotFound(err):
		a.notef("Assuming the default policy, as helmrun is not installed in namespace %s", namespace)
	case apierrors.IsForbidden(err):
		a.notef("Assuming the default policy, as you may not read the one in namespace %s", namespace)
	default:
		return rules, true, err
	}
	return policy.Default(), false, nil
}
