package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/helmrun/helmrun/internal/cli/rollback"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/ui/request"
	"github.com/helmrun/helmrun/internal/ui/sets"
)

type rollbackFlags struct {
	local            bool
	timeout          time.Duration
	helmrunNamespace string
	output           format
}

func (a *app) rollback() *cobra.Command {
	var flags rollbackFlags
	command := &cobra.Command{
		Use:   "rollback NAME [REVISION]",
		Short: "Roll a HelmRelease back, and hold it there",
		Long: `Roll a HelmRelease back to REVISION, or to the last good revision before the current, and hold it there.

It needs no source, and interrupts a rollout that is only waiting. The hold lasts until a fix arrives, or until
helmrun resume. A fix is another chart, an edit of the HelmRelease's values or post-renderers, or a change of the
ConfigMap or Secret that was at fault.

` + setHelp + `
A set goes back to a revision that was ready in every wave, named by its ID or its chart's version.`,
		Example: `  helmrun rollback web -n shop
  helmrun rollback web 7 -n shop --local`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return fmt.Errorf(
					"rollback takes the name of one HelmRelease and perhaps a revision, but got %d arguments",
					len(args),
				)
			} else if flags.timeout <= 0 {
				return errors.New("--timeout must be above zero")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			return a.releaseOrSet(command.Context(), args[0],
				func() error { return a.runRollback(command.Context(), args[0], append(args, "")[1], flags) },
				func(set sets.Set) error { return a.rollBackSet(command.Context(), set, append(args, "")[1], flags) })
		},
	}
	fs := command.Flags()
	fs.BoolVar(&flags.local, "local", false,
		"do the work in this process, with your permissions, for when the controller or Tekton is down")
	fs.DurationVar(&flags.timeout, "timeout", defaultTimeout, "how long to wait for the outcome")
	addHelmrunNamespace(fs, &flags.helmrunNamespace)
	flags.output.addFlag(fs)
	return command
}

func (a *app) runRollback(ctx context.Context, name, revisionText string, flags rollbackFlags) error {
	revision, err := decide.ParseRevision(revisionText)
	if err != nil {
		return inputError{err}
	}
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	if !hr.DeletionTimestamp.IsZero() {
		return badInput("HelmRelease %s/%s is being deleted, so it can't be rolled back", hr.Namespace, hr.Name)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, flags.timeout, fmt.Errorf("--timeout is %s", flags.timeout))
	defer cancel()
	out := a.narrator(flags.output)
	defer out.Close()

	var hold string
	if flags.local {
		opts := rollback.Options{Revision: revision}
		if _, installed, err := a.policy(ctx, cluster, flags.helmrunNamespace); err != nil {
			return err
		} else if installed {
			opts.PolicyNamespace = flags.helmrunNamespace
		}
		hold, err = rollback.Do(ctx, cluster, hr, opts, out)
	} else {
		hold, err = request.Rollback(ctx, cluster.Client, hr, revision, func(state string) {
			out.Entry(step.Entry{Level: step.Progress, Topic: "waiting", Message: state})
		})
	}
	if errors.Is(err, request.ErrRefused) {
		return inputError{err}
	} else if err != nil {
		return err
	}
	out.Entry(step.Entry{Level: step.Info, Topic: "held", Message: hold})
	if flags.output.structured() {
		return a.writeBriefs(ctx, cluster, flags.output, hr)
	}
	return nil
}
