package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/metriccheck"
	"github.com/helmrun/helmrun/internal/release/metriccheck/prometheus"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/step"
)

// maxServerText bounds what a reading quotes of the server: an error, a warning, or a series' labels.
const maxServerText = 250

// errCheckFailed ends the other checks when one has failed.
var errCheckFailed = errors.New("a check has failed")

// readings are those of a release's checks, which run side by side.
type readings struct {
	*step.Step
	checks []metriccheck.Check
	began  time.Time

	mu sync.Mutex
	// taken has the readings of each check, already masked.
	taken [][]v1alpha1.Reading
}

func newReadings(s *step.Step, checks []metriccheck.Check, began time.Time) *readings {
	return &readings{Step: s, checks: checks, began: began, taken: make([][]v1alpha1.Reading, len(checks))}
}

// take returns when all checks have passed, one has failed, or ctx has ended.
func (r *readings) take(ctx context.Context) (action.Verdict, error) {
	r.record()
	group, running := errgroup.WithContext(ctx)
	for i := range r.checks {
		group.Go(func() error { return r.follow(running, i) })
	}
	if err := group.Wait(); err != nil && !errors.Is(err, errCheckFailed) {
		return action.Verdict{}, err
	}
	var passed []string
	for i, check := range r.checks {
		if check.Verdict(r.taken[i]) == v1alpha1.CheckFailed {
			return action.Verdict{Result: decide.ChecksFailed, Why: check.Explain(r.taken[i])}, nil
		}
		passed = append(passed, fmt.Sprintf("check %s passed with %d reading(s)", check.Name, check.Count))
	}
	return action.Verdict{Result: decide.ChecksPassed, Why: strings.Join(passed, ", ")}, nil
}

// follow takes the readings of one check. It returns nil only if that has passed.
func (r *readings) follow(ctx context.Context, index int) error {
	check := r.checks[index]
	server, err := prometheus.New(check)
	if err != nil {
		return fmt.Errorf("check %s: %w", check.Name, err)
	}
	defer server.Close()
	for due := r.began.Add(check.InitialDelay); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Until(due)):
		}
		answer := server.Ask(ctx)
		if ctx.Err() != nil {
			// A query that was cut short says nothing of the release.
			return context.Cause(ctx)
		}
		switch r.add(index, check.Range.Judge(answer)) {
		case v1alpha1.CheckPassed:
			return nil
		case v1alpha1.CheckFailed:
			return errCheckFailed
		default:
			// Readings that a slow answer has delayed must not bunch up.
			due = answer.Time.Add(check.Interval)
		}
	}
}

// add notes a reading, and returns its check's verdict so far.
func (r *readings) add(index int, reading v1alpha1.Reading) v1alpha1.CheckVerdict {
	r.mu.Lock()
	defer r.mu.Unlock()
	check := r.checks[index]
	reading.Problem, reading.Series = r.quote(reading.Problem), r.quote(reading.Series)
	r.taken[index] = append(r.taken[index], reading)
	r.Log.Infof("reading", "%s, %d of %d: %s",
		check.Name, len(r.taken[index]), check.Count, metriccheck.Describe(reading))
	r.record()
	return check.Verdict(r.taken[index])
}

// quote masks before it cuts, since a part of a secret would not be found.
func (r *readings) quote(text string) string {
	return status.Truncate(r.Mask.String(text), maxServerText)
}

// record puts the readings so far in the run's ReleaseRun.
func (r *readings) record() {
	records := make([]v1alpha1.RunCheck, len(r.checks))
	for i, check := range r.checks {
		records[i] = check.Record(r.began, r.taken[i])
		records[i].Query = r.Mask.String(check.Query)
	}
	r.Recorder.Add(v1alpha1.ReleaseRunStatus{Checks: records})
}
