package notify

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// capacity bounds the memory that a receiver's outage costs.
const capacity = 1000

var errFull = errors.New("dropping an event, as --events-addr has not taken the last 1000")

// Queue posts events in order, in the background.
type Queue struct {
	report func(*corev1.Event, Outcome, error)
	cancel context.CancelFunc
	done   chan struct{}

	mu     sync.Mutex
	events chan *corev1.Event
	closed bool
}

// NewQueue starts a queue, which calls report with the outcome of each event. It must be closed.
func NewQueue(poster *Poster, report func(*corev1.Event, Outcome, error)) *Queue {
	ctx, cancel := context.WithCancel(context.Background())
	q := &Queue{report: report, cancel: cancel, done: make(chan struct{}), events: make(chan *corev1.Event, capacity)}
	go func() {
		defer close(q.done)
		for event := range q.events {
			outcome, err := poster.Post(ctx, event)
			report(event, outcome, err)
		}
	}()
	return q
}

// Add queues events, and never waits. A nil queue ignores them.
func (q *Queue) Add(events ...*corev1.Event) {
	if q == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	for _, event := range events {
		select {
		case q.events <- event:
		default:
			q.report(event, Dropped, errFull)
		}
	}
}

// Close gives the waiting events some time to be delivered, and reports the rest as failed.
func (q *Queue) Close(patience time.Duration) {
	if q == nil {
		return
	}
	q.mu.Lock()
	q.closed = true
	close(q.events)
	q.mu.Unlock()
	defer q.cancel()
	defer time.AfterFunc(patience, q.cancel).Stop()
	<-q.done
}
