package cli

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

// asking holds the flags of a command that asks the controller for something, on one HelmRelease or on several.
type asking struct {
	which  selection
	output format
	wait   waiting
	// all takes every HelmRelease and every set that which selects.
	all bool
}

// ask makes the request on one HelmRelease, or says that it has left that one out.
type ask func(
	ctx context.Context, c client.Client, hr *helmv2.HelmRelease, out *console.Console,
) (asked bool, err error)

func (f *asking) addFlags(command *cobra.Command) {
	f.which.addFlags(command.Flags())
	f.output.addFlag(command.Flags())
}

// askEach makes every request before it waits for any, since one release may depend on another.
// A failure stops no other.
func (a *app) askEach(ctx context.Context, args []string, f asking, ask ask) error {
	cluster, releases, err := a.namedOrSelected(ctx, args, f.which)
	if err != nil {
		return err
	}
	out := a.narrator(f.output)
	asked, errs := ask.each(ctx, cluster.Client, releases, out)
	if len(args) > 0 && len(errs) > 0 {
		return errs[0]
	}
	errs = append(errs, f.wait.run(ctx, cluster, asked, out))
	if f.output.structured() {
		errs = append(errs, a.writeBriefs(ctx, cluster, f.output, asked...))
	}
	return errors.Join(errs...)
}

// each returns the HelmReleases on which the request was made, and an error for each on which it failed.
func (ask ask) each(
	ctx context.Context, c client.Client, releases []helmv2.HelmRelease, out *console.Console,
) (asked []*helmv2.HelmRelease, errs []error) {
	for i := range releases {
		if done, err := ask(ctx, c, &releases[i], out); err != nil {
			errs = append(errs, err)
		} else if done {
			asked = append(asked, &releases[i])
		}
	}
	return asked, errs
}

// writeBriefs prints HelmReleases as they are now, in the form of `helmrun status`.
func (a *app) writeBriefs(
	ctx context.Context,
	cluster *kube.Cluster,
	output format,
	releases ...*helmv2.HelmRelease,
) error {
	briefs, err := currentBriefs(ctx, cluster, releases)
	if err != nil {
		return err
	}
	return output.write(a.Out, releaseList[describe.Release]{briefs})
}

func currentBriefs(
	ctx context.Context, cluster *kube.Cluster, releases []*helmv2.HelmRelease,
) ([]describe.Release, error) {
	briefs := []describe.Release{}
	for _, hr := range releases {
		now := &helmv2.HelmRelease{}
		if err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(hr), now); err != nil {
			return nil, fmt.Errorf("reading HelmRelease %s/%s afterwards: %w", hr.Namespace, hr.Name, err)
		}
		briefs = append(briefs, describe.Brief(now))
	}
	return briefs, nil
}
