// Package schedule decides when a release may start a run. It reads nothing from a cluster.
//
// Admit asks, in this order, whether the release must wait:
//   - for the back-off after a failed run;
//   - for a Hold of the caller's, such as the release's lock;
//   - because it has had many runs in a short time;
//   - for a slot.
//
// All that a Scheduler knows is in memory. Losing that costs a retry, and nothing more.
package schedule

import (
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

const (
	// A release may start runBurst runs at once, and then one in each runInterval.
	// Only a release that something keeps changing should reach that limit.
	runBurst    = 20
	runInterval = 10 * time.Second
)

// Limits are the operator's settings.
type Limits struct {
	// MaxRuns limits the runs that are Busy or Waiting, and MaxBusyRuns those that are Busy.
	MaxRuns, MaxBusyRuns         int
	MinRetryDelay, MaxRetryDelay time.Duration
}

// Request is a release's wish for a run.
type Request struct {
	Release  types.NamespacedName
	Pipeline string
	// Inputs is a digest of all that the run's findings would rest on. It may be empty.
	Inputs string
	// Urgent puts the release at the head of the queue.
	Urgent bool
	// Holds are the caller's own reasons to wait. The first is reported.
	Holds []Hold
	Last  LastRun
}

// LastRun is what the release's status says of its last run.
type LastRun struct {
	Phase v1alpha1.RunPhase
	Ended time.Time
	// Failures counts the runs in a row that have failed.
	Failures int64
	// Stalled says that the run has stalled the release.
	Stalled bool
	// RetryInterval is set under the strategy RetryOnFailure, and replaces the back-off after a failure in Helm.
	RetryInterval *time.Duration
}

// Reason says what a release waits for. A Hold may bring one of its own.
type Reason string

// The scheduler's reasons.
const (
	BackingOff  Reason = "BackingOff"
	RateLimited Reason = "RateLimited"
	Queued      Reason = "Queued"
)

// Wait tells a release not to start yet.
type Wait struct {
	Reason Reason
	// For is when to ask again at the latest.
	For time.Duration
	// Message is for the release's status. If it is empty, what the status says already matters more.
	Message string
}

// Hold is a reason to wait that the scheduler does not know of. A release that is held takes no place in the queue.
type Hold struct {
	Wait
	// Minor leaves out the message before a retry, so that the status goes on telling of the failure.
	Minor bool
}

// Scheduler paces the runs of all releases. It is safe for concurrent use.
type Scheduler struct {
	limits Limits
	clock  clock.PassiveClock
	wake   func(types.NamespacedName)
	// obstacles counts the reconciles in a row that have met an obstacle.
	obstacles workqueue.TypedRateLimiter[types.NamespacedName]

	mu       sync.Mutex
	releases map[types.NamespacedName]*release
	// runs has the releases whose run is live.
	runs map[types.NamespacedName]RunState
	// queue has the releases that wait for a slot, in order.
	queue []types.NamespacedName
}

// release is what the scheduler remembers of one.
type release struct {
	limiter *rate.Limiter
	// pipeline is the last that was asked for.
	pipeline string
	// inputs are those of the last run, for as long as the status tells what that run has found.
	inputs string
	// skipBackoff lasts until the next run starts, or none is needed.
	skipBackoff bool
}

// New returns a Scheduler that calls wake for a queued release whose turn has come. wake must not call the Scheduler.
func New(limits Limits, clock clock.PassiveClock, wake func(types.NamespacedName)) *Scheduler {
	obstacles := workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](quickRetry, MaxObstacleDelay)
	return &Scheduler{
		limits:    limits,
		clock:     clock,
		wake:      wake,
		obstacles: obstacles,
		releases:  map[types.NamespacedName]*release{},
		runs:      map[types.NamespacedName]RunState{},
	}
}

// Admit says why the release must wait, or gives it a slot and returns nil.
// The caller then reports the run as Started, or gives the slot back with SetRunState.
func (s *Scheduler) Admit(request Request) *Wait {
	s.mu.Lock()
	defer s.mu.Unlock()
	key, now := request.Release, s.clock.Now()
	known := s.release(key)
	known.skipBackoff = known.skipBackoff || known.mayEndOtherwise(request)
	known.pipeline = request.Pipeline

	isRetry := request.Last.Failures > 0 && !known.skipBackoff
	if left := request.Last.Ended.Add(s.limits.backoff(request.Last)).Sub(now); isRetry && left > 0 {
		wait := &Wait{Reason: BackingOff, For: left}
		if s.obstacles.NumRequeues(key) > 0 {
			// The obstacle that the status names has gone.
			s.obstacles.Forget(key)
			wait.Message = "Waiting to try again"
		}
		return wait
	}
	if len(request.Holds) > 0 {
		hold := request.Holds[0]
		if hold.Minor && isRetry {
			hold.Message = ""
		}
		return &hold.Wait
	}
	if known.limiter.TokensAt(now) < 1 {
		const message = "Pausing, as the release has needed many runs in a short time. Is another tool changing it?"
		return &Wait{Reason: RateLimited, For: runInterval, Message: message}
	}
	if !s.takeSlot(key, request.Urgent) {
		message := fmt.Sprintf("Waiting for a turn, as at most %d runs may be live at once (--max-runs), "+
			"and %d at work (--max-busy-runs)", s.limits.MaxRuns, s.limits.MaxBusyRuns)
		return &Wait{Reason: Queued, For: s.queueRecheck(), Message: message}
	}
	return nil
}

// Started counts a run that was admitted with these inputs.
func (s *Scheduler) Started(key types.NamespacedName, inputs string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.release(key)
	known.limiter.AllowN(s.clock.Now(), 1)
	known.inputs = inputs
	s.resetBackoff(key)
}

// Tried says whether the release's last run had these inputs, and the status still tells what it has found.
func (s *Scheduler) Tried(key types.NamespacedName, inputs string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.release(key).inputs == inputs
}

// Forget drops all that is known of a release, with its slot and its place in the queue.
func (s *Scheduler) Forget(key types.NamespacedName) {
	s.Dequeue(key)
	s.SetRunState(key, NoRun)
	s.obstacles.Forget(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.releases, key)
}

func (s *Scheduler) release(key types.NamespacedName) *release {
	if s.releases[key] == nil {
		s.releases[key] = &release{limiter: rate.NewLimiter(rate.Every(runInterval), runBurst)}
	}
	return s.releases[key]
}
