package source

import (
	"errors"
	"slices"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/source/helmrepo/index"
	"github.com/helmrun/helmrun/internal/source/semver"
)

const (
	firstRetry = 250 * time.Millisecond
	// longestRetry keeps a source that fails for ever well within a registry's quota of pulls.
	longestRetry = 15 * time.Minute
	// longestReread is for a failure to read the cluster's objects, which costs no source anything.
	longestReread = 15 * time.Second
)

// backOff doubles with each failure.
func backOff(failures int, longest time.Duration) time.Duration {
	const enoughDoublings = 20
	return min(firstRetry<<min(failures-1, enoughDoublings), longest)
}

// notPublished are the errors of a source that works, and only lacks what is asked for.
func notPublished() []error {
	return []error{semver.ErrNoMatch, index.ErrNoChart, git.ErrRefNotFound, git.ErrNoTagMatches, errNoTag, errPin}
}

func isLacking(err error) bool {
	return slices.ContainsFunc(notPublished(), func(lack error) bool { return errors.Is(err, lack) })
}

// noteFailure sets the time of the entry's next retry. key is that of the chart, if only its download has failed.
func (e *entry) noteFailure(key string) {
	e.failures++
	e.failedKey = key
	pause := backOff(e.failures, longestRetry)
	e.retryAt = time.Now().Add(max(pause, e.watch.memory.throttle.Remaining()))
}

// isPaused says whether the entry has failed, and its retry is not yet due.
func (e *entry) isPaused() bool { return e.err != nil && time.Now().Before(e.retryAt) }

// awaitsDownload says whether the entry is paused although the source has listed its chart.
func (e *entry) awaitsDownload() bool { return e.isPaused() && e.failedKey != "" }

// skipsInterval says whether the source is to be left alone although its interval has passed.
// One that answers is still asked what is new, which costs what it always does, so that a fix is not held up.
func (e *entry) skipsInterval() bool {
	return e.isPaused() && !e.awaitsDownload() && !isLacking(e.err)
}

func (e *entry) worthRedoing() bool {
	return e.err != nil && !failure.Of(e.err, failure.SourceNotReady).Stalled && !errors.Is(e.err, errSuspended) &&
		(!e.want.suspended || e.chart == nil)
}

// scheduleRedo has one timer serve all the failed entries of a source, so that they share each request.
func (p *Poller) scheduleRedo(failed *entry) {
	w := failed.watch
	if !failed.worthRedoing() || w.entries[failed.key] != failed || w.redo != nil && !w.redoAt.After(failed.retryAt) {
		return
	}
	if w.redo != nil {
		w.redo.Stop()
	}
	w.redoAt = failed.retryAt
	w.redo = p.after(time.Until(w.redoAt), func() {
		w.redo = nil
		now := time.Now()
		for _, e := range w.entries {
			switch {
			case !e.worthRedoing() || e.running:
			case e.awaitsDownload():
				p.scheduleRedo(e)
			default:
				p.start(e, now)
			}
		}
	})
}
