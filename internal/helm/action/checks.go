package action

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Verdict is the outcome of a revision's checks.
type Verdict struct {
	// Result is empty if no check is meant for the revision any more.
	Result decide.CheckResult
	// Why is a phrase for people.
	Why string
}

// CheckMetrics has judge take the readings of the newest revision, and notes the verdict in its labels.
// judge returns an error if it came to none, as when its context ends because another run wants its turn.
// Without a stored verdict the checks stay due, and no retry is spent.
func (r Release) CheckMetrics(
	ctx context.Context, last decide.Revision, judge func(context.Context) (Verdict, error),
) status.ActionResult {
	began := time.Now()
	var verdict Verdict
	err := r.preemptibly(ctx, func(ctx context.Context) (err error) {
		verdict, err = judge(ctx)
		return err
	})
	if err == nil {
		err = r.storeVerdict(ctx, last, verdict)
	}
	result := status.ActionResult{
		Type:     decide.CheckMetrics,
		Release:  r.Target.String(),
		Revision: last.Number,
		Follows:  last.MadeBy(),
		Duration: time.Since(began),
	}
	switch {
	case err != nil:
		result.Error, result.Interrupted, result.Preempted = err.Error(), true, errors.Is(err, errPreempted)
	case verdict.Result == decide.ChecksFailed:
		result.Stored, result.Error = true, verdict.Why
	default:
		result.Stored, result.Detail, result.Skipped = true, verdict.Why, verdict.Result == ""
	}
	return result
}

// storeVerdict makes sure that the readings were of this revision. The Helm CLI knows nothing of the lock.
func (r Release) storeVerdict(ctx context.Context, last decide.Revision, verdict Verdict) error {
	history, err := r.Revisions(ctx)
	if err != nil {
		return fmt.Errorf("reading the release's history: %w", err)
	}
	now := history.Last()
	if now.UID != last.UID || now.State != decide.Deployed {
		return errors.New("someone else has changed the release meanwhile")
	}
	now.Labels.Checks = verdict.Result
	return r.relabel(ctx, now.Labels)
}
