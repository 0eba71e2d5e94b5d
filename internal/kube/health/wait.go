package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// explainTimeout is how long the search for causes may take, after the wait itself has ended.
	explainTimeout = 5 * time.Second
	// maxNamed is how many objects an error's message names.
	maxNamed = 5
)

// UnreadyError says why a wait ended. It wraps the context's cause, unless an object failed.
type UnreadyError struct {
	// Unready holds the objects that failed, or if none did, all that were not ready.
	Unready []State

	cause error
}

func (e *UnreadyError) Unwrap() error { return e.cause }

func (e *UnreadyError) Error() string {
	var parts []string
	for _, state := range e.Unready[:min(len(e.Unready), maxNamed)] {
		parts = append(parts, state.String()+" "+state.Message)
	}
	if more := len(e.Unready) - maxNamed; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	list := strings.Join(parts, "; ")
	if e.cause == nil {
		return list
	}
	if e.cause == context.DeadlineExceeded { //nolint:errorlint // A cause that wraps it has words of its own.
		return "timed out: " + list
	}
	return e.cause.Error() + ": " + list
}

// Wait returns once all the objects are ready, as soon as one has failed, or when ctx ends. Its error is an
// UnreadyError, unless an object may not be read. A Job that is gone when Wait starts counts as ready, unless it is a
// hook: use Watch to be sure of a Job's outcome.
func (c *Checker) Wait(ctx context.Context, refs []Ref, opts Options) error {
	w := c.newWatch(slices.DeleteFunc(slices.Clone(refs), opts.skips))
	judge := func(ref Ref, h *history) (verdict, *unstructured.Unstructured) {
		if neverSeen := h.read && h.current == nil && len(h.gone) == 0; neverSeen && opts.Hook {
			return outcomeUnknown, nil
		} else if neverSeen {
			return absent(ref), nil
		}
		return c.judgeHistory(ctx, ref, h, opts)
	}
	return w.readAndAwait(ctx, opts.Progress, judge)
}

// Deletion names an object that has been deleted, and may not be gone yet.
type Deletion struct {
	Ref
	// UID tells it from a successor of the same name, which may be there before the wait begins.
	UID types.UID
}

// WaitDeleted returns once all the objects are gone, or when ctx ends.
func (c *Checker) WaitDeleted(ctx context.Context, deletions []Deletion) error {
	refs, uids := make([]Ref, len(deletions)), map[Ref]types.UID{}
	for i, deletion := range deletions {
		refs[i], uids[deletion.Ref] = deletion.Ref, deletion.UID
	}
	return c.newWatch(refs).readAndAwait(ctx, nil, func(ref Ref, h *history) (verdict, *unstructured.Unstructured) {
		switch {
		case h.current == nil || h.current.GetUID() != uids[ref]:
			return verdict{status.CurrentStatus, "is gone"}, nil
		case h.current.GetDeletionTimestamp() == nil:
			return verdict{status.InProgressStatus, "still exists"}, nil
		}
		return verdict{status.TerminatingStatus, beingDeleted(h.current)}, nil
	})
}

// judgeFunc returns a verdict on an object, and the object if its cause should be looked for.
type judgeFunc func(Ref, *history) (verdict, *unstructured.Unstructured)

// readAndAwait gets each object, and opens watches only if there is something to wait for.
func (w *Watch) readAndAwait(ctx context.Context, progress func([]State), judge judgeFunc) error {
	_ = each(len(w.trackers), func(i int) error { return w.trackers[i].refresh(ctx, false) }) // Histories keep errors.
	var follow []*tracker
	settled := true
	for _, t := range w.trackers {
		found := t.assess(judge)
		settled = settled && found.state.Ready
		// An object that has a status may stop being ready while others are awaited.
		if !found.state.Ready || found.object != nil && found.object.Object["status"] != nil {
			follow = append(follow, t)
		}
	}
	if settled {
		return nil
	}
	w.start(ctx, follow)
	defer w.Stop()
	return w.await(ctx, w.trackers, progress, judge)
}

type finding struct {
	state  State
	object *unstructured.Unstructured
	err    error
}

func (t *tracker) assess(judge judgeFunc) finding {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dirty = false
	v, object := verdict{status.UnknownStatus, "has not been read"}, (*unstructured.Unstructured)(nil)
	if t.known.read {
		v, object = judge(t.ref, &t.known)
	}
	state := v.of(t.ref)
	if t.known.err != nil && !state.Ready {
		state.Message += " (reading it failed: " + t.known.err.Error() + ")"
	}
	return finding{state: state, object: object, err: t.known.err}
}

func (t *tracker) stale() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dirty
}

func (w *Watch) await(ctx context.Context, trackers []*tracker, progress func([]State), judge judgeFunc) error {
	findings := make([]finding, len(trackers))
	var reported []State
	for first := true; ; first = false {
		var unready, failed []finding
		var recheck <-chan time.Time
		for i, t := range trackers {
			isClaim := t.ref.ID().GroupKind == claimKind
			if first || t.stale() || isClaim && !findings[i].state.Ready {
				findings[i] = t.assess(judge)
			}
			if isClaim && !findings[i].state.Ready {
				recheck = time.After(claimRecheck)
			}
			switch found := findings[i]; {
			case found.state.Ready:
			case found.state.Status == string(status.FailedStatus):
				failed = append(failed, found)
			case hopeless(found.err):
				return fmt.Errorf("reading %s: %w", t.ref, found.err)
			default:
				unready = append(unready, found)
			}
		}
		if len(failed) > 0 {
			return &UnreadyError{Unready: w.checker.explainAll(ctx, failed)}
		}
		if len(unready) == 0 {
			return nil
		}
		if states := statesOf(unready); progress != nil && !slices.Equal(states, reported) {
			reported = states
			progress(slices.Clone(states))
		}
		select {
		case <-w.changed:
		case <-recheck:
		case <-ctx.Done():
			cause := context.Cause(ctx)
			if errors.Is(ctx.Err(), context.DeadlineExceeded) || errors.Is(cause, context.DeadlineExceeded) {
				return &UnreadyError{Unready: w.checker.explainAll(ctx, unready), cause: cause}
			}
			// Whoever cancelled wants to get on, and has no use for causes.
			return &UnreadyError{Unready: statesOf(unready), cause: cause}
		}
	}
}

func statesOf(findings []finding) []State {
	states := make([]State, len(findings))
	for i, found := range findings {
		states[i] = found.state
	}
	return states
}

func (c *Checker) explainAll(ctx context.Context, findings []finding) []State {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), explainTimeout)
	defer cancel()
	states := statesOf(findings)
	_ = each(len(findings), func(i int) error {
		states[i] = c.explained(ctx, states[i], findings[i].object)
		return nil
	})
	return states
}
