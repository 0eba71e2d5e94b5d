// Package objectwatch says at once when an object that a release has made changes.
// It shares one watch on metadata among all the objects of a kind, and keeps none of them.
package objectwatch

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/helmrun/helmrun/internal/kube/health"
)

// Watcher follows the objects of many releases.
type Watcher struct {
	client metadata.Interface
	mapper meta.RESTMapper
	// narrow watches single namespaces, for a controller that may have no rights beyond them.
	narrow bool
	wake   func(release types.NamespacedName)

	ctx  context.Context
	stop context.CancelFunc

	mu       sync.Mutex
	watches  map[scope]*watch
	releases map[types.NamespacedName]*follower
}

// scope is what one watch covers.
type scope struct {
	resource  schema.GroupVersionResource
	namespace string
}

type follower struct {
	release types.NamespacedName
	scopes  map[health.Ref]scope
	changed map[health.Ref]bool
}

// New returns a lookout that calls wake for a release when one of its objects changes.
func New(client metadata.Interface, mapper meta.RESTMapper, narrow bool, wake func(types.NamespacedName)) *Watcher {
	l := &Watcher{
		client:   client,
		mapper:   mapper,
		narrow:   narrow,
		wake:     wake,
		watches:  map[scope]*watch{},
		releases: map[types.NamespacedName]*follower{},
	}
	l.ctx, l.stop = context.WithCancel(context.Background())
	return l
}

// Start ends every watch when ctx ends.
func (l *Watcher) Start(ctx context.Context) error {
	<-ctx.Done()
	l.stop()
	return nil
}

// Follow replaces the objects that are followed for a release. No change after it returns is missed.
func (l *Watcher) Follow(ctx context.Context, release types.NamespacedName, refs []health.Ref) {
	f := &follower{release: release, scopes: map[health.Ref]scope{}, changed: map[health.Ref]bool{}}
	for _, ref := range refs {
		f.scopes[ref] = l.scopeOf(ref)
	}
	var watches []*watch
	l.mu.Lock()
	old := l.releases[release]
	l.releases[release] = f
	for ref, s := range f.scopes {
		if s == (scope{}) {
			continue
		}
		w := l.watches[s]
		if w == nil {
			w = l.open(s)
			l.watches[s] = w
		}
		w.objects[keyOf(ref)] = append(w.objects[keyOf(ref)], interest{f, ref})
		watches = append(watches, w)
	}
	l.drop(old)
	l.mu.Unlock()

	for _, w := range watches {
		select {
		case <-w.tried:
		case <-ctx.Done():
		}
	}
}

// scopeOf is zero for a kind that the cluster does not serve.
func (l *Watcher) scopeOf(ref health.Ref) scope {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := l.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	switch {
	case err != nil:
		return scope{}
	case l.narrow:
		return scope{mapping.Resource, ref.Namespace}
	}
	return scope{resource: mapping.Resource}
}

// Forget stops following a release's objects.
func (l *Watcher) Forget(release types.NamespacedName) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop(l.releases[release])
	delete(l.releases, release)
}

func (l *Watcher) drop(f *follower) {
	if f == nil {
		return
	}
	for ref, s := range f.scopes {
		w, key := l.watches[s], keyOf(ref)
		if w == nil {
			continue
		}
		if w.objects[key] = slices.DeleteFunc(
			w.objects[key],
			func(i interest) bool { return i.follower == f },
		); len(
			w.objects[key],
		) == 0 {
			delete(w.objects, key)
		}
		if len(w.objects) == 0 {
			w.stop()
			delete(l.watches, s)
		}
	}
}

// Changed returns the release's objects that may have changed since it was last asked. Those that no watch covers
// always may have, and blind says that there are some: they must be polled.
func (l *Watcher) Changed(release types.NamespacedName) (changed map[health.Ref]bool, blind bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.releases[release]
	if f == nil {
		return nil, true
	}
	changed, f.changed = f.changed, map[health.Ref]bool{}
	for ref, s := range f.scopes {
		if w := l.watches[s]; w == nil || !w.live {
			changed[ref], blind = true, true
		}
	}
	return changed, blind
}

func keyOf(ref health.Ref) types.NamespacedName {
	return types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
}
