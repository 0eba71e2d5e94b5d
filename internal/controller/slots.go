package controller

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/engine"
)

// slots limits how many runs are live. Releases that wait get a slot in the order in which they asked.
type slots struct {
	limit int
	wake  engine.Wake

	mu      sync.Mutex
	live    map[types.NamespacedName]bool
	waiting []types.NamespacedName
}

func newSlots(limit int, wake engine.Wake) *slots {
	return &slots{limit: limit, wake: wake, live: map[types.NamespacedName]bool{}}
}

// take gives the release a slot, or a place in the queue.
func (s *slots) take(key types.NamespacedName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	place := slices.Index(s.waiting, key)
	if place < 0 {
		place, s.waiting = len(s.waiting), append(s.waiting, key)
	}
	// A release that is ahead but whose own run is still live can't use a slot yet.
	ahead := slices.DeleteFunc(slices.Clone(s.waiting[:place]), func(other types.NamespacedName) bool { return s.live[other] })
	if len(ahead) >= s.limit-len(s.live) {
		return false
	}
	s.waiting, s.live[key] = slices.Delete(s.waiting, place, place+1), true
	return true
}

// hurry puts the release at the head of the queue: a fix or a rollback must not wait behind routine work.
func (s *slots) hurry(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = slices.Insert(slices.DeleteFunc(s.waiting, func(other types.NamespacedName) bool { return other == key }), 0, key)
}

// occupy counts a run that is live already.
func (s *slots) occupy(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live[key] = true
}

// vacate frees the release's slot, and its place in the queue too unless it still wants one.
func (s *slots) vacate(key types.NamespacedName, keepPlace bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.live) + len(s.waiting)
	delete(s.live, key)
	if !keepPlace {
		s.waiting = slices.DeleteFunc(s.waiting, func(other types.NamespacedName) bool { return other == key })
	}
	if len(s.live)+len(s.waiting) == before {
		return
	}
	free := s.limit - len(s.live)
	for _, next := range s.waiting {
		if free > 0 && !s.live[next] {
			free--
			s.wake(next)
		}
	}
}

// count returns how many releases have a slot, and how many wait for one.
func (s *slots) count() (live, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.live), len(s.waiting)
}
