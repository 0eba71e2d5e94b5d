package helmrelease

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/run/engine"
)

// runQueue limits how many runs are live, and how many of those are busy: not just waiting for a rollout.
// Releases that are queued get a slot in the order in which they asked.
type runQueue struct {
	maxLive, maxBusy int
	wake             engine.Wake

	mu sync.Mutex
	// resting is the part of live that is not busy.
	live, resting map[types.NamespacedName]bool
	queue         []types.NamespacedName
}

func newRunQueue(maxLive, maxBusy int, wake engine.Wake) *runQueue {
	return &runQueue{
		maxLive: maxLive,
		maxBusy: maxBusy,
		wake:    wake,
		live:    map[types.NamespacedName]bool{},
		resting: map[types.NamespacedName]bool{},
	}
}

// next returns the queued releases that may start now. One whose own run is still live can't use a slot yet.
func (q *runQueue) next() (keys []types.NamespacedName) {
	free := min(q.maxLive, q.maxBusy+len(q.resting)) - len(q.live)
	for _, key := range q.queue {
		if len(keys) >= free {
			break
		} else if !q.live[key] {
			keys = append(keys, key)
		}
	}
	return keys
}

func (q *runQueue) wakeNext() {
	for _, key := range q.next() {
		q.wake(key)
	}
}

func (q *runQueue) dequeue(key types.NamespacedName) {
	q.queue = slices.DeleteFunc(q.queue, func(other types.NamespacedName) bool { return other == key })
}

// take gives the release a slot, or a place in the queue.
func (q *runQueue) take(key types.NamespacedName) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.queue, key) {
		q.queue = append(q.queue, key)
	}
	if !slices.Contains(q.next(), key) {
		return false
	}
	q.dequeue(key)
	q.live[key] = true
	return true
}

// queued says whether the release has a place in the queue.
func (q *runQueue) queued(key types.NamespacedName) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Contains(q.queue, key)
}

// held says whether the release is in the queue, and may not start yet.
func (q *runQueue) held(key types.NamespacedName) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Contains(q.queue, key) && !slices.Contains(q.next(), key)
}

// prioritize puts the release at the head of the queue: a fix or a rollback must not wait behind routine work.
func (q *runQueue) prioritize(key types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dequeue(key)
	q.queue = slices.Insert(q.queue, 0, key)
}

// occupy counts a run that is live already.
func (q *runQueue) occupy(key types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.live[key] = true
}

// busy says whether the release has a live run that counts as busy.
func (q *runQueue) busy(key types.NamespacedName) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.live[key] && !q.resting[key]
}

// rest stops counting the release's run as busy, until it ends.
func (q *runQueue) rest(key types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.live[key] {
		q.resting[key] = true
		q.wakeNext()
	}
}

// release frees the release's slot, and its place in the queue too unless it still wants one.
func (q *runQueue) release(key types.NamespacedName, keepPlace bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	before := len(q.live) + len(q.queue)
	delete(q.live, key)
	delete(q.resting, key)
	if !keepPlace {
		q.dequeue(key)
	}
	if len(q.live)+len(q.queue) < before {
		q.wakeNext()
	}
}

// count returns how many releases have a slot, and how many wait for one.
func (q *runQueue) count() (live, queued int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.live), len(q.queue)
}
