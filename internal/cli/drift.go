package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

func (a *app) drift() *cobra.Command {
	var (
		which    selection
		output   format
		exitCode bool
	)
	command := &cobra.Command{
		Use:   "drift [NAME]",
		Short: "Show how a release's objects differ from its last revision",
		Long: `Show how a release's objects differ from its last revision.

It obeys spec.driftDetection.ignore whatever the mode is, acts with your own permissions, and writes nothing.`,
		Args: which.nameOrFlags,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.runDrifts(command.Context(), which, output, exitCode)
			}
			return a.runDrift(command.Context(), args[0], output, exitCode)
		},
	}
	which.addFlags(command.Flags())
	output.addFlag(command.Flags())
	command.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 1 if there is drift")
	return command
}

func (a *app) runDrift(ctx context.Context, name string, output format, exitCode bool) error {
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	found, err := describe.DriftOf(ctx, cluster, hr)
	if err != nil && len(found.Unchecked) == 0 {
		return err
	}
	if found.Revision > 0 && found.State != decide.Deployed {
		a.notef("Revision %d is %s, so it may never have been applied in full", found.Revision, found.State)
	}
	var printErr error
	if output.structured() {
		printErr = output.write(a.Out, found)
	} else {
		printErr = found.Print(console.New(a.Out))
	}
	switch {
	case printErr != nil:
		return printErr
	case err == nil && exitCode && found.Drifted:
		return fmt.Errorf("HelmRelease %s/%s has drifted", hr.Namespace, hr.Name)
	}
	return err
}

// runDrifts is runDrift for several. One that can't be compared hides no other.
func (a *app) runDrifts(ctx context.Context, which selection, output format, exitCode bool) error {
	cluster, releases, err := a.releases(ctx, which)
	if err != nil {
		return err
	}
	all, drifted := []describe.Drift{}, 0
	var errs []error
	for i := range releases {
		found, err := describe.DriftOf(ctx, cluster, &releases[i])
		if err != nil {
			errs = append(errs, fmt.Errorf("HelmRelease %s/%s: %w", found.Namespace, found.Name, err))
			if len(found.Unchecked) == 0 {
				continue
			}
		}
		if all = append(all, found); found.Drifted {
			drifted++
		}
		if !output.structured() {
			errs = append(errs, found.Print(console.New(a.Out)))
		}
	}
	if exitCode && drifted > 0 {
		errs = append(errs, fmt.Errorf("%d of %d HelmReleases have drifted", drifted, len(releases)))
	}
	return errors.Join(append(errs, a.document(output, releaseList[describe.Drift]{all}))...)
}
