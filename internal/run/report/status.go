// Package report is the last step of every run: it writes the outcome to the HelmRelease, frees the lock,
// emits the results, and fails if the run has.
package report

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/run/step/workdir"
)

// writeTimeout fits in the 30 s that a pod has after SIGTERM.
const writeTimeout = 25 * time.Second

// Options configures the step.
type Options struct {
	Results step.ResultFiles
	// EventsAddr is where a step that has a process of its own posts its events.
	EventsAddr string
}

// AddFlags defines the step's flags.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	o.Results.AddFlag(fs, results(workdir.State{}))
	fs.StringVar(&o.EventsAddr, "events-addr", "",
		"`URL` to post the run's events to, as Flux's notification-controller takes them")
}

// Run is the step.
func (o *Options) Run(ctx context.Context, s *step.Step) error {
	// The outcome of an interrupted run matters most of all.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	defer o.startPosting(s)()
	unpublished := publish(ctx, s)
	err := errors.Join(unpublished, o.Results.Write(results(s.State)))
	s.Unlock(ctx)
	record(s, unpublished == nil)
	if err != nil {
		return err
	}
	return s.Outcome()
}

func publish(ctx context.Context, s *step.Step) error {
	switch {
	case s.Release == nil && s.Report.Problem() == "":
		return errors.New("the work folder is empty. Run the fetch or uninstall step first, with the same --work-dir")
	case s.Release == nil, s.TaskParams != nil:
		return nil
	case s.Standalone:
		status.Conclude(s.Release, s.AsRun(), s.Report)
		return nil
	}
	written, events, err := status.Publish(ctx, s.Home.Client, s.Release, s.AsRun(), s.Report)
	if errors.Is(err, status.ErrGone) {
		s.Log.Warnf("%v", err)
		return nil
	} else if err != nil {
		return err
	}
	if s.Post != nil {
		s.Post(status.KubeEvents(written, events...)...)
	}
	if err := status.Record(ctx, s.Home.Client, written, events...); err != nil {
		s.Log.Warnf("recording events: %v", err)
	}
	if ready := status.Ready(written); !s.Report.Declined {
		s.Log.Infof(
			"status",
			"HelmRelease %s/%s is Ready=%s (%s)",
			written.Namespace, written.Name, ready.Status, ready.Reason,
		)
	}
	return nil
}
