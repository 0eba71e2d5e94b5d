// Package watches is the cache that all open pages share. It has one watch for each kind, or, if the server may not
// watch all namespaces, one for each kind and namespace. It does not check who reads it.
package watches

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// counters is how many counts of changes are kept. Things that share one only refresh more often than they must.
const counters = 1 << 14

// ErrOutOfDate is in the error of a watch that does not follow the cluster.
var ErrOutOfDate = errors.New("is out of date")

// Cache starts each watch when it is first asked for, and keeps it.
type Cache struct {
	ctx    context.Context
	client client.WithWatch

	mu      sync.Mutex
	watches map[scope]*Watch

	seed    maphash.Seed
	changes [counters]atomic.Uint64
}

type scope struct {
	kind            *Kind
	namespace, name string
}

// New returns a cache whose watches end with ctx.
func New(ctx context.Context, c client.WithWatch) *Cache {
	return &Cache{ctx: ctx, client: c, watches: map[scope]*Watch{}, seed: maphash.MakeSeed()}
}

// Changes returns a number that grows when an object of a kind changes: anywhere, in a namespace, or for one name.
func (c *Cache) Changes(kind *Kind, namespace, name string) uint64 {
	return c.counter(scope{kind, namespace, name}).Load()
}

func (c *Cache) counter(of scope) *atomic.Uint64 {
	return &c.changes[maphash.Comparable(c.seed, of)%counters]
}

func (c *Cache) noteChange(kind *Kind, item any) {
	if deleted, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = deleted.Obj
	}
	if object, ok := item.(client.Object); ok {
		c.counter(scope{kind: kind}).Add(1)
		c.counter(scope{kind: kind, namespace: object.GetNamespace()}).Add(1)
		c.counter(scope{kind, object.GetNamespace(), subject(object)}).Add(1)
	}
}

// Namespaces returns those that have a watch of their own.
func (c *Cache) Namespaces() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var namespaces []string
	for watched := range c.watches {
		if watched.namespace != "" {
			namespaces = append(namespaces, watched.namespace)
		}
	}
	return namespaces
}

// Watch returns the watch of a kind in one namespace, or for "" in all.
func (c *Cache) Watch(kind *Kind, namespace string) *Watch {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := scope{kind: kind, namespace: namespace}
	if c.watches[key] == nil {
		c.watches[key] = c.start(kind, namespace)
	}
	return c.watches[key]
}

func (c *Cache) start(kind *Kind, namespace string) *Watch {
	w := &Watch{kind: kind, failed: make(chan struct{})}
	options := func(raw metav1.ListOptions) *client.ListOptions {
		return &client.ListOptions{Namespace: namespace, Limit: raw.Limit, Continue: raw.Continue, Raw: &raw}
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
			list := kind.newList()
			return list, w.note(c.client.List(ctx, list, options(raw)))
		},
		WatchFuncWithContext: func(ctx context.Context, raw metav1.ListOptions) (watch.Interface, error) {
			events, err := c.client.Watch(ctx, kind.newList(), options(raw))
			if raw.SendInitialEvents != nil && err != nil {
				// An API server that can't stream a list refuses this, and is then asked for a plain one.
				return nil, w.noteUnlessRefused(err)
			}
			return events, w.note(err)
		},
	}
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	w.informer = cache.NewSharedIndexInformer(source, kind.example, 0, indexers)
	changed := func(item any) { c.noteChange(kind, item) }
	// Both fail only for an informer that has been started.
	_ = w.informer.SetTransform(slim)
	_, _ = w.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    changed,
		UpdateFunc: func(_, item any) { changed(item) },
		DeleteFunc: changed,
	})
	go w.informer.RunWithContext(c.ctx)
	return w
}

// Watch holds the objects of one kind. They are shared, and must not be changed.
type Watch struct {
	kind     *Kind
	informer cache.SharedIndexInformer
	// err is the outcome of the last request, and failed is closed at the first that fails.
	err       atomic.Pointer[error]
	failed    chan struct{}
	firstFail sync.Once
}

func (w *Watch) note(err error) error {
	w.err.Store(&err)
	if err != nil {
		w.firstFail.Do(func() { close(w.failed) })
	}
	return err
}

func (w *Watch) noteUnlessRefused(err error) error {
	if apierrors.ReasonForError(err) != metav1.StatusReasonUnknown {
		return err
	}
	return w.note(err)
}

// Err says why the objects may be out of date, or returns nil.
func (w *Watch) Err() error {
	if err := w.err.Load(); err != nil && *err != nil {
		return fmt.Errorf("the list of %s %w: %w", w.kind.Resource, ErrOutOfDate, *err)
	} else if !w.informer.HasSynced() {
		return fmt.Errorf("the list of %s %w, as it is still being read", w.kind.Resource, ErrOutOfDate)
	}
	return nil
}

// Await waits until the objects have been read for the first time, or that has failed. It returns Err.
func (w *Watch) Await(ctx context.Context) error {
	select {
	case <-w.informer.HasSyncedChecker().Done():
	case <-w.failed:
	case <-ctx.Done():
	}
	return w.Err()
}

// Namespaces returns those that have objects.
func (w *Watch) Namespaces() []string {
	return w.informer.GetIndexer().ListIndexFuncValues(cache.NamespaceIndex)
}

// In returns the objects in a namespace.
func (w *Watch) In(namespace string) []any {
	// The index exists.
	objects, _ := w.informer.GetIndexer().ByIndex(cache.NamespaceIndex, namespace)
	return objects
}
