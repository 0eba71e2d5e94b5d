package report

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/helmrun/helmrun/internal/release/notify"
	"github.com/helmrun/helmrun/internal/run/step"
)

// postGrace is how long the step waits for its events to be taken, once the status is written and the lock is free.
const postGrace = 3 * time.Second

// startPosting lets the step post its events in the background. Nothing that goes wrong there fails the run.
func (o *Options) startPosting(s *step.Step) (finish func()) {
	if o.EventsAddr == "" {
		return func() {}
	}
	if err := notify.CheckAddress(o.EventsAddr); err != nil {
		s.Log.Warnf("no events are posted: %v", err)
		return func() {}
	}
	// A run has far fewer events than the queue holds, so only the queue's goroutine reports.
	var failed error
	queue := notify.NewQueue(notify.NewPoster(o.EventsAddr), func(_ *corev1.Event, _ notify.Outcome, err error) {
		if failed == nil {
			failed = err
		}
	})
	s.Post = queue.Add
	return func() {
		if queue.Close(postGrace); failed != nil {
			s.Log.Warnf("%v", failed)
		}
	}
}
