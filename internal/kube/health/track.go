package health

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/helmrun/helmrun/internal/kube"
)

// Pauses between attempts, and between the reads of an identity that may not watch.
const (
	firstPause = 25 * time.Millisecond
	lastPause  = time.Second
)

// tombstone is the last known state of an object that is gone.
type tombstone struct {
	// object is nil if it came and went unseen.
	object *unstructured.Unstructured
	// final is set if a watch reported the deletion, so that no change was missed.
	final bool
}

// history is what is known of the objects that have had one name.
type history struct {
	read    bool // whether any read has succeeded
	current *unstructured.Unstructured
	gone    map[types.UID]tombstone
	last    types.UID // the latest to go
	// uid and generation are of the write to wait for. The uid is empty if there is none.
	uid        types.UID
	generation int64
	err        error // of the latest attempt to read
}

// tracker keeps one object's history up to date. Each has a watch of its own, by name, so that nothing else in the
// namespace is downloaded, and a Role that lists resourceNames is enough.
type tracker struct {
	checker *Checker
	ref     Ref
	changed chan<- struct{}

	// Only the goroutine that reads uses these.
	resourceVersion string
	polling         bool

	mu    sync.Mutex
	known history
	dirty bool
}

func (t *tracker) update(change func(*history)) {
	t.mu.Lock()
	change(&t.known)
	t.dirty = true
	t.mu.Unlock()
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

func (t *tracker) expected() types.UID {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.known.uid
}

// see records the object that has the name now, or that none has.
func (h *history) see(object *unstructured.Unstructured) {
	if h.current != nil && (object == nil || object.GetUID() != h.current.GetUID()) {
		h.bury(h.current.GetUID(), tombstone{object: h.current})
	}
	h.current, h.read, h.err = object, true, nil
}

func (h *history) bury(uid types.UID, last tombstone) {
	if h.gone == nil {
		h.gone = map[types.UID]tombstone{}
	}
	h.gone[uid], h.last, h.current = last, uid, nil
}

// refresh reads the object afresh. If that is by a list, a watch can go on from there even when there is no object.
func (t *tracker) refresh(ctx context.Context, list bool) (err error) {
	written := t.expected()
	var object *unstructured.Unstructured
	if list && !t.polling {
		object, err = t.list(ctx)
		t.polling = unwatchable(err)
	}
	if !list || t.polling {
		if object, err = t.checker.get(ctx, t.ref); object != nil {
			t.resourceVersion = object.GetResourceVersion()
		}
	}
	if err != nil {
		t.fail(ctx, err)
		return err
	}
	t.update(func(h *history) {
		h.see(object)
		if _, buried := h.gone[written]; written != "" && !buried && (object == nil || object.GetUID() != written) {
			h.bury(written, tombstone{})
			h.current = object
		}
	})
	return nil
}

func (t *tracker) fail(ctx context.Context, err error) {
	if ctx.Err() == nil {
		t.update(func(h *history) { h.err = err })
	}
}

func (t *tracker) byName() metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", t.ref.Name).String()}
}

func (t *tracker) list(ctx context.Context) (*unstructured.Unstructured, error) {
	resource, err := t.checker.resource(t.ref)
	var list *unstructured.UnstructuredList
	if err == nil {
		list, err = resource.List(ctx, t.byName())
	}
	if kube.Missing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	t.resourceVersion = list.GetResourceVersion()
	for i := range list.Items {
		if list.Items[i].GetName() == t.ref.Name {
			return &list.Items[i], nil
		}
	}
	return nil, nil
}

// follow keeps the history up to date until ctx ends.
func (t *tracker) follow(ctx context.Context) {
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		if t.polling || t.resourceVersion == "" {
			_ = t.refresh(ctx, true) // The history has the error.
		}
		if !t.polling && t.resourceVersion != "" {
			from := t.resourceVersion
			switch err := t.watch(ctx); {
			case unwatchable(err):
				t.polling = true
			case apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || kube.Missing(err):
				t.resourceVersion = ""
			case err != nil:
				t.fail(ctx, err)
			case t.resourceVersion != from:
				pause = firstPause
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// watch applies events until the stream ends. The next watch goes on from the last of them, and so misses none.
func (t *tracker) watch(ctx context.Context) error {
	resource, err := t.checker.resource(t.ref)
	if err != nil {
		return err
	}
	opts := t.byName()
	opts.ResourceVersion, opts.AllowWatchBookmarks = t.resourceVersion, true
	stream, err := resource.Watch(ctx, opts)
	if err != nil {
		return err
	}
	defer stream.Stop()
	t.update(func(h *history) { h.err = nil })
	for event := range stream.ResultChan() {
		object, ok := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !ok {
			return apierrors.FromObject(event.Object)
		}
		t.resourceVersion = object.GetResourceVersion()
		switch {
		case event.Type == watch.Bookmark || object.GetName() != t.ref.Name:
		case event.Type == watch.Deleted:
			t.update(func(h *history) { h.bury(object.GetUID(), tombstone{object: object, final: true}) })
		default:
			t.update(func(h *history) { h.see(object) })
		}
	}
	return nil
}

// unwatchable reports whether a list or watch was refused where a get may yet work.
func unwatchable(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsBadRequest(err)
}

// hopeless reports whether reading again can't help.
func hopeless(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) }
