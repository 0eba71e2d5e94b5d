// Package worker runs untrusted jobs in child processes, under limits of time and memory.
// Go can neither stop a goroutine nor survive a stack overflow, so nothing less than a process will do.
//
// A worker is another instance of the running binary. It does one job at a time, and stays for the next.
package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
)

const (
	// idleTimeout is how long a worker waits for another job.
	idleTimeout = 30 * time.Second
	// slowAfter is when a job gives up its slot, so that jobs that never end hold up no others.
	slowAfter = time.Second
	// slotMemory is the part of the pool's memory that each slot stands for.
	slotMemory = 128 << 20
)

var (
	errEvicted = errors.New("the workers together ran out of memory")
	errDied    = errors.New("the worker process ended unexpectedly")
	errRetired = errors.New("the worker is no longer needed")
)

// Pool starts workers as they are needed. It is safe for concurrent use.
//
// When its workers together pass its memory, it kills the largest. That job runs again, and is then exempt.
// Only one job is exempt at a time, so a job fails only for what it needs itself.
type Pool struct {
	name   string
	memory int64
	// slots bounds the jobs that have just started. retrySlot is held by the exempt job.
	slots, retrySlot chan struct{}

	mu sync.Mutex
	// live holds the workers that have not been stopped, and idle those of them that have no job.
	live, idle []*process
}

// NewPool returns a pool whose workers share so many bytes of memory. The binary must call Serve with the same name.
func NewPool(name string, memory int64) *Pool {
	slots := max(1, min(int64(runtime.GOMAXPROCS(0)), memory/slotMemory))
	return &Pool{name: name, memory: memory, slots: make(chan struct{}, slots), retrySlot: make(chan struct{}, 1)}
}

// Warm starts a worker if the pool has none, so that it is ready by the time a job comes. It does not wait for that.
func (p *Pool) Warm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.live) > 0 {
		return
	}
	// The job will meet the same error, and report it.
	if worker, err := startProcess(p.name); err == nil {
		p.live = append(p.live, worker)
		p.park(worker)
	}
}

// Run has a worker do a job, and answers the worker's questions. An error from answer ends the job with that error,
// as the end of ctx does with its cause. A job may be started twice, so it must change nothing.
func Run[Result, Question, Answer any](
	ctx context.Context, pool *Pool, limits Limits, request any, answer func(context.Context, Question) (Answer, error),
) (result Result, err error) {
	answerEncoded := func(ctx context.Context, message cbor.RawMessage) (any, error) {
		var question Question
		if err := decoding.Unmarshal(message, &question); err != nil {
			return nil, err
		}
		return answer(ctx, question)
	}
	reply, err := pool.run(ctx, job[any]{limits, request}, answerEncoded)
	if err == nil {
		err = decoding.Unmarshal(reply, &result)
	}
	return result, err
}

func (p *Pool) run(ctx context.Context, next job[any], answer answerFunc) (cbor.RawMessage, error) {
	release, err := acquire(ctx, p.slots)
	if err != nil {
		return nil, err
	}
	slow := time.AfterFunc(slowAfter, release)
	result, err := p.attempt(ctx, next, answer, false)
	slow.Stop()
	release()
	// A worker may also have been killed from outside, even while it was idle.
	if !errors.Is(err, errEvicted) && !errors.Is(err, errDied) {
		return result, err
	}
	if release, err = acquire(ctx, p.retrySlot); err != nil {
		return nil, err
	}
	defer release()
	return p.attempt(ctx, next, answer, true)
}

// acquire waits for a slot. release may be called more than once.
func acquire(ctx context.Context, slots chan struct{}) (release func(), err error) {
	select {
	case slots <- struct{}{}:
		return sync.OnceFunc(func() { <-slots }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (p *Pool) attempt(ctx context.Context, next job[any], answer answerFunc, exempt bool) (cbor.RawMessage, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	worker, err := p.take(exempt)
	if err != nil {
		return nil, fmt.Errorf("starting a worker process: %w", err)
	}
	defer p.putBack(worker)
	stopChecks := checkRepeatedly(func() { p.checkMemory(worker, next.Limits) })
	defer stopChecks()
	return worker.run(ctx, next, answer)
}

// take returns the idle worker that worked last, or else a new one. An exempt job always gets a new one.
func (p *Pool) take(exempt bool) (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 && !exempt {
		worker := p.idle[last]
		p.idle = p.idle[:last]
		worker.idleTimer.Stop()
		return worker, nil
	}
	worker, err := startProcess(p.name)
	if err != nil {
		return nil, err
	}
	worker.exempt = exempt
	p.live = append(p.live, worker)
	return worker, nil
}

// putBack keeps a worker for the next job, unless it has ended, has grown large, or is one too many.
func (p *Pool) putBack(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	worker.exempt = false
	if worker.ended() || worker.memory > slotMemory || len(p.idle) >= cap(p.slots) {
		p.retire(worker)
		return
	}
	p.park(worker)
}

// park lets a worker wait for a job, for a while. The caller holds the mutex.
func (p *Pool) park(worker *process) {
	p.idle = append(p.idle, worker)
	worker.idleTimer = time.AfterFunc(idleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if slices.Contains(p.idle, worker) {
			p.retire(worker)
		}
	})
}

// retire ends a worker that has no job. The caller holds the mutex.
func (p *Pool) retire(worker *process) {
	p.live, p.idle = without(p.live, worker), without(p.idle, worker)
	worker.close(errRetired)
}

// checkMemory keeps a worker within its job's limit, and the sum over all workers within the pool's memory.
func (p *Pool) checkMemory(worker *process, limits Limits) {
	resident := worker.residentMemory()
	if resident > limits.Memory {
		worker.stop(&LimitError{Memory})
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	worker.memory = resident
	for p.memoryInUse() > p.memory {
		if len(p.idle) > 0 {
			p.retire(p.idle[0])
			continue
		}
		victim := p.largestEvictable()
		if victim == nil {
			return
		}
		p.live = without(p.live, victim)
		victim.stop(errEvicted)
	}
}

func (p *Pool) memoryInUse() (bytes int64) {
	for _, worker := range p.live {
		bytes += worker.memory
	}
	return bytes
}

func (p *Pool) largestEvictable() (largest *process) {
	for _, worker := range p.live {
		if !worker.exempt && (largest == nil || worker.memory > largest.memory) {
			largest = worker
		}
	}
	return largest
}

func without(workers []*process, unwanted *process) []*process {
	return slices.DeleteFunc(workers, func(worker *process) bool { return worker == unwanted })
}
