package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmrun/helmrun/internal/cli/logs"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/describe"
)

func (a *app) logs() *cobra.Command {
	var opts logs.Options
	command := &cobra.Command{
		Use:   "logs NAME",
		Short: "Show the log of a HelmRelease's latest run, step by step",
		Long: `Show the log of a HelmRelease's latest run, step by step.

The log is in the run's ReleaseRun, which the view role may read. If you may also read the run's pods in helmrun's
namespace, you get their whole log, with that of your own Tasks. With neither, you get the HelmRelease's events.`,
		Args: oneName,
		RunE: func(command *cobra.Command, args []string) error {
			return a.runLogs(command.Context(), args[0], opts)
		},
	}
	command.Flags().
		BoolVarP(&opts.Follow, "follow", "f", false, "wait for a run that is about to start, and go on until it ends")
	command.Flags().StringVar(&opts.Run, "run", "", "`name` of an earlier run, as helmrun history lists them")
	addHelmrunNamespace(command.Flags(), &opts.Namespace)
	return command
}

func (a *app) runLogs(ctx context.Context, name string, opts logs.Options) error {
	var err error
	if opts.Release, err = a.key(name); err != nil {
		return err
	}
	cluster, err := a.connect()
	if err != nil {
		return err
	}
	switch err := logs.Show(ctx, cluster, opts, console.New(a.Out)); {
	case ctx.Err() != nil && opts.Follow:
		// An interrupt is the usual way to stop following.
		return nil
	case errors.Is(err, logs.ErrUnknownRun):
		return inputError{err}
	case errors.Is(err, logs.ErrNoLog):
		return a.eventsInstead(ctx, name, err.Error())
	case apierrors.IsForbidden(err):
		why := "you may not read runs' logs. That takes the permission to list releaseruns in namespace "
		return a.eventsInstead(ctx, name, why+opts.Release.Namespace)
	default:
		return err
	}
}

func (a *app) eventsInstead(ctx context.Context, name, why string) error {
	cluster, hr, err := a.release(ctx, name)
	if err != nil {
		return err
	}
	a.notef("helmrun: %s", why)
	events, err := describe.Events(ctx, cluster.Client, hr)
	if err != nil {
		return err
	}
	out, brief := console.New(a.Out), describe.Brief(hr)
	out.Heading("HelmRelease %s/%s is Ready=%s", hr.Namespace, hr.Name, brief.Ready)
	out.Printf("%s", brief.Message)
	if len(events) > 0 {
		out.Printf("")
		describe.PrintEvents(out, events)
	}
	return nil
}
