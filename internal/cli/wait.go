package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/ui/console"
	"github.com/helmrun/helmrun/internal/ui/request"
)

// defaultTimeout outlasts a rollout that takes Flux's default five minutes to fail, and its rollback.
const defaultTimeout = 15 * time.Minute

// waiting holds the flags of a command that can wait for the controller's answer.
type waiting struct {
	enabled bool
	timeout time.Duration
}

func (w *waiting) addFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&w.enabled, "wait", false, "wait for the outcome, and exit 1 unless it is Ready")
	fs.DurationVar(&w.timeout, "timeout", defaultTimeout, "how long --wait waits")
}

func (w *waiting) check(command *cobra.Command, _ []string) error {
	switch {
	case w.timeout <= 0:
		return errors.New("--timeout must be above zero")
	case command.Flags().Changed("timeout") && !w.enabled:
		return errors.New("--timeout has no effect without --wait")
	}
	return nil
}

// run waits, if that is asked for, for the answers to the requests that the HelmReleases bear.
func (w *waiting) run(
	ctx context.Context,
	cluster *kube.Cluster,
	asked []*helmv2.HelmRelease,
	out *console.Console,
) error {
	if !w.enabled {
		return nil
	}
	defer out.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, w.timeout, fmt.Errorf("--timeout is %s", w.timeout))
	defer cancel()
	// All at once, or one that hangs would use up the time of the others.
	errs := make([]error, len(asked))
	var group sync.WaitGroup
	for i, hr := range asked {
		subject := ""
		if len(asked) > 1 {
			subject = hr.Namespace + "/" + hr.Name + ": "
		}
		group.Go(func() {
			var message string
			message, errs[i] = request.Wait(ctx, cluster.Client, hr, func(state string) {
				out.Entry(step.Entry{Level: step.Progress, Topic: "waiting", Message: subject + state})
			})
			if errs[i] == nil {
				out.Entry(step.Entry{Level: step.Info, Topic: "ready", Message: subject + message})
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}
