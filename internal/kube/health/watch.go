package health

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Watch follows objects, and remembers the last state of those that get deleted.
type Watch struct {
	checker  *Checker
	trackers []*tracker
	changed  chan struct{}
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func (c *Checker) newWatch(refs []Ref) *Watch {
	w := &Watch{checker: c, changed: make(chan struct{}, 1), cancel: func() {}}
	seen := map[Ref]bool{}
	for _, ref := range refs {
		if !seen[ref] {
			seen[ref] = true
			w.trackers = append(w.trackers, &tracker{checker: c, ref: ref, changed: w.changed})
		}
	}
	return w
}

// Watch starts to follow objects that are about to be written, until Stop is called or ctx ends. It misses nothing that
// happens after it returns, so it learns the outcome even of a Job that is deleted the moment it finishes.
func (c *Checker) Watch(ctx context.Context, refs []Ref) (*Watch, error) {
	w := c.newWatch(refs)
	err := each(len(w.trackers), func(i int) error {
		if err := w.trackers[i].refresh(ctx, true); err != nil {
			return fmt.Errorf("reading %s: %w", w.trackers[i].ref, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	w.start(ctx, w.trackers)
	return w, nil
}

func (w *Watch) start(ctx context.Context, trackers []*tracker) {
	ctx, w.cancel = context.WithCancel(ctx)
	for _, t := range trackers {
		w.running.Go(func() { t.follow(ctx) })
	}
}

// Stop ends the watch. It may be called more than once.
func (w *Watch) Stop() {
	w.cancel()
	w.running.Wait()
}

// Expect says what was written to one of the watch's objects, so that Wait takes no earlier object or generation for
// it.
func (w *Watch) Expect(ref Ref, uid types.UID, generation int64) {
	for _, t := range w.trackers {
		if t.ref == ref {
			t.update(func(h *history) { h.uid, h.generation = uid, generation })
		}
	}
}

// Wait is like Checker.Wait. Where Expect was not called, it waits for the object that is there now, or if there is
// none, goes by the last that it saw. Only one Wait may run at a time.
func (w *Watch) Wait(ctx context.Context, opts Options) error {
	trackers := slices.DeleteFunc(slices.Clone(w.trackers), func(t *tracker) bool { return opts.skips(t.ref) })
	_ = each(len(trackers), func(i int) error {
		if t := trackers[i]; t.expected() == "" {
			// If this fails, so does the tracker, which reports it.
			if object, _ := w.checker.get(ctx, t.ref); object != nil {
				w.Expect(t.ref, object.GetUID(), object.GetGeneration())
			}
		}
		return nil
	})
	return w.await(ctx, trackers, opts.Progress, func(ref Ref, h *history) (verdict, *unstructured.Unstructured) {
		return w.checker.judgeHistory(ctx, ref, h, opts)
	})
}

// judgeHistory returns a verdict, and the object that it is about.
func (c *Checker) judgeHistory(
	ctx context.Context,
	ref Ref,
	h *history,
	opts Options,
) (verdict, *unstructured.Unstructured) {
	uid := h.uid
	if uid == "" && h.current == nil {
		uid = h.last
	}
	last, gone := h.gone[uid]
	switch {
	case gone && opts.runsOnce(ref.GroupVersionKind().GroupKind()):
		return c.outcome(ctx, last, opts), last.object
	case h.current == nil:
		return notFound, nil
	case h.uid != "" && !gone && (h.current.GetUID() != h.uid || h.current.GetGeneration() < h.generation):
		return verdict{status.InProgressStatus, "was written, but the change has not been seen yet"}, nil
	}
	return c.judge(ctx, h.current, opts), h.current
}

var outcomeUnknown = verdict{
	status.FailedStatus,
	"was deleted before its outcome could be read: let the release's identity list and watch it, " +
		"or raise its ttlSecondsAfterFinished",
}

// outcome judges a Job or a hook's Pod that is gone. One that must succeed is never assumed to have.
func (c *Checker) outcome(ctx context.Context, last tombstone, opts Options) verdict {
	if last.object != nil {
		if v := c.judge(ctx, last.object, opts); v.final() {
			return v
		}
	}
	switch {
	case !opts.Jobs && !opts.Hook:
		return notAwaited
	case last.final:
		return verdict{status.FailedStatus, "was deleted before it finished"}
	}
	return outcomeUnknown
}
