package schedule

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// minQueueRecheck is the safety net under the call that wakes a queued release.
const minQueueRecheck = time.Minute

// RunState says which limits a release's run counts towards.
type RunState int

// The states of a run.
const (
	// NoRun is the state of a release that has no live run.
	NoRun RunState = iota
	// Busy is a run at work. It counts towards both limits.
	Busy
	// Waiting is a run that waits for a rollout or a hook. It counts towards MaxRuns alone.
	Waiting
	// Parked is a run that holds no slot, such as one that waits for approval or only takes readings.
	// It goes on at once when it may.
	Parked
)

// SetRunState notes what the release's run is doing. A run that is Waiting does not become Busy again.
func (s *Scheduler) SetRunState(key types.NamespacedName, state RunState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.runs[key]
	if state == before || state == Busy && before == Waiting {
		return
	}
	s.runs[key] = state
	if state == NoRun {
		delete(s.runs, key)
	}
	s.wakeNext()
}

// RunState returns what the release's run was last noted to be doing.
func (s *Scheduler) RunState(key types.NamespacedName) RunState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[key]
}

// Prioritize puts the release at the head of the queue: a fix or a rollback must not wait behind routine work.
func (s *Scheduler) Prioritize(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moveToHead(key)
}

// Dequeue takes a release that wants no slot out of the queue.
func (s *Scheduler) Dequeue(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.remove(key) {
		s.wakeNext()
	}
}

// InQueue says whether the release has a place in the queue.
func (s *Scheduler) InQueue(key types.NamespacedName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.queue, key)
}

// AwaitsTurn says whether the release is in the queue and may not start yet, and when to ask again.
func (s *Scheduler) AwaitsTurn(key types.NamespacedName) (again time.Duration, waits bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queueRecheck(), slices.Contains(s.queue, key) && !slices.Contains(s.next(), key)
}

// Count returns how many releases have a slot, and how many wait for one.
func (s *Scheduler) Count() (live, queued int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count(Busy) + s.count(Waiting), len(s.queue)
}

// takeSlot gives the release a slot, or a place in the queue.
func (s *Scheduler) takeSlot(key types.NamespacedName, urgent bool) bool {
	if urgent {
		s.moveToHead(key)
	} else if !slices.Contains(s.queue, key) {
		s.queue = append(s.queue, key)
	}
	if !slices.Contains(s.next(), key) {
		return false
	}
	s.remove(key)
	s.runs[key] = Busy
	return true
}

// next returns the queued releases that may start now. One whose own run is still live can't use a slot yet.
func (s *Scheduler) next() (keys []types.NamespacedName) {
	free := min(s.limits.MaxRuns-s.count(Waiting), s.limits.MaxBusyRuns) - s.count(Busy)
	for _, key := range s.queue {
		if len(keys) >= free {
			break
		}
		if s.runs[key] == NoRun {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s *Scheduler) wakeNext() {
	for _, key := range s.next() {
		s.wake(key)
	}
}

func (s *Scheduler) count(state RunState) (n int) {
	for _, other := range s.runs {
		if other == state {
			n++
		}
	}
	return n
}

// queueRecheck grows with the queue, whose cost would otherwise be its length squared.
func (s *Scheduler) queueRecheck() time.Duration {
	return minQueueRecheck * time.Duration(1+len(s.queue)/s.limits.MaxBusyRuns)
}

func (s *Scheduler) moveToHead(key types.NamespacedName) {
	s.remove(key)
	s.queue = slices.Insert(s.queue, 0, key)
}

func (s *Scheduler) remove(key types.NamespacedName) (found bool) {
	i := slices.Index(s.queue, key)
	if i >= 0 {
		s.queue = slices.Delete(s.queue, i, i+1)
	}
	return i >= 0
}
