// Package statusstep is the last step of every run: it writes the outcome to the HelmRelease, frees the lock,
// emits the results, and fails if the run has.
package statusstep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/helmrun/helmrun/internal/status"
	"github.com/helmrun/helmrun/internal/step"
)

// writeTimeout fits in the 30 s that a pod has after SIGTERM.
const writeTimeout = 25 * time.Second

// Options configures the step.
type Options struct {
	// Results holds NAME=PATH for each result to write.
	Results []string
}

// AddFlags defines the step's flags.
func (o *Options) AddFlags(fs *pflag.FlagSet) {
	fs.StringArrayVar(&o.Results, "result", nil, "write a result to a file, as `NAME=PATH`; may be repeated. The names: "+resultNames())
}

// Run is the step.
func (o *Options) Run(ctx context.Context, s *step.Step) error {
	// The outcome of an interrupted run matters most of all.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	err := errors.Join(publish(ctx, s), o.writeResults(s.Report))
	s.Unlock(ctx)
	if err != nil {
		return err
	}
	return s.Outcome()
}

func publish(ctx context.Context, s *step.Step) error {
	switch {
	case s.Release == nil && s.Report.Problem() == "":
		return errors.New("the work folder is empty. Run the fetch or uninstall step first, with the same --work-dir")
	case s.Release == nil:
		return nil
	case s.Standalone:
		status.Conclude(s.Release, s.State.Run, s.Report)
		return nil
	}
	written, events, err := status.Publish(ctx, s.Home.Client, s.Release, s.State.Run, s.Report)
	if errors.Is(err, status.ErrGone) {
		s.Log.Warnf("%v", err)
		return nil
	} else if err != nil {
		return err
	}
	if err := status.Record(ctx, s.Home.Client, written, events...); err != nil {
		s.Log.Warnf("recording events: %v", err)
	}
	if ready := status.Ready(written); !s.Report.Declined {
		s.Log.Infof("status", "HelmRelease %s/%s is Ready=%s (%s)", written.Namespace, written.Name, ready.Status, ready.Reason)
	}
	return nil
}

// Results returns a run's results by name. Each is there, if only as "".
func Results(r status.Report) map[string]string {
	results := map[string]string{
		"revision":      "",
		"chart-version": "",
		"chart-digest":  r.ChartDigest,
		"changed":       strconv.FormatBool(r.Changed()),
		"action":        string(r.Action()),
	}
	if r.Chart != nil {
		results["chart-version"] = r.Chart.Version
	}
	if r.Observed != nil && r.Observed.History.Installed() {
		results["revision"] = strconv.Itoa(r.Observed.History.Last().Number)
	}
	return results
}

func resultNames() string {
	return strings.Join(slices.Sorted(maps.Keys(Results(status.Report{}))), ", ")
}

func (o *Options) writeResults(r status.Report) error {
	results := Results(r)
	var errs []error
	for _, request := range o.Results {
		name, path, _ := strings.Cut(request, "=")
		value, known := results[name]
		if !known || path == "" {
			errs = append(errs, fmt.Errorf("--result is %q, but must be NAME=PATH with one of these names: %s", request, resultNames()))
			continue
		}
		// The engine's own container reads it, perhaps as another user.
		if err := os.WriteFile(path, []byte(value), 0o644); err != nil {
			errs = append(errs, fmt.Errorf("writing the result %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}
