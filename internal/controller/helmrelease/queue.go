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

func newSlots(maxLive, maxBusy int, wake engine.Wake) *runQueue {
	return &runQueue{
		maxLive: maxLive,
		maxBusy: maxBusy,
		wake:    wake,
		live:    map[types.NamespacedName]bool{},
		resting: map[types.NamespacedName]bool{},
	}
}

// next returns the queued releases that may start now. One whose own run is still live can't use a slot yet.
func (s *runQueue) next() (keys []types.NamespacedName) {
	free := min(s.maxLive, s.maxBusy+len(s.resting)) - len(s.live)
	for _, key := range s.queue {
		if len(keys) >= free {
			break
		} else if !s.live[key] {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s *runQueue) wakeNext() {
	for _, key := range s.next() {
		s.wake(key)
	}
}

func (s *runQueue) dequeue(key types.NamespacedName) {
	s.queue = slices.DeleteFunc(s.queue, func(other types.NamespacedName) bool { return other == key })
}

// take gives the release a slot, or a place in the queue.
func (s *runQueue) take(key types.NamespacedName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.queue, key) {
		s.queue = append(s.queue, key)
	}
	if !slices.Contains(s.next(), key) {
		return false
	}
	s.dequeue(key)
	s.live[key] = true
	return true
}

// queued says whether the release has a place in the queue.
func (s *runQueue) queued(key types.NamespacedName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.queue, key)
}

// held says whether the release is in the queue, and may not start yet.
func (s *runQueue) held(key types.NamespacedName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.queue, key) && !slices.Contains(s.next(), key)
}

// prioritize puts the release at the head of the queue: a fix or a rollback must not wait behind routine work.
func (s *runQueue) prioritize(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dequeue(key)
	s.queue = slices.Insert(s.queue, 0, key)
}

// occupy counts a run that is live already.
func (s *runQueue) occupy(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[key] = true
}

// busy says whether the release has a live run that counts as busy.
func (s *runQueue) busy(key types.NamespacedName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.live[key] && !s.resting[key]
}

// rest stops counting the release's run as busy, until it ends.
func (s *runQueue) rest(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live[key] {
		s.resting[key] = true
		s.wakeNext()
	}
}

// release frees the release's slot, and its place in the queue too unless it still wants one.
func (s *runQueue) release(key types.NamespacedName, keepPlace bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.live) + len(s.queue)
	delete(s.live, key)
	delete(s.resting, key)
	if !keepPlace {
		s.dequeue(key)
	}
	if len(s.live)+len(s.queue) < before {
		s.wakeNext()
	}
}

// count returns how many releases have a slot, and how many wait for one.
func (s *runQueue) count() (live, queued int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.live), len(s.queue)
}
