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

// New returns a Watcher that calls wake for a release when one of its objects changes.
func New(client metadata.Interface, mapper meta.RESTMapper, narrow bool, wake func(types.NamespacedName)) *Watcher {
	ow := &Watcher{
		client:   client,
		mapper:   mapper,
		narrow:   narrow,
		wake:     wake,
		watches:  map[scope]*watch{},
		releases: map[types.NamespacedName]*follower{},
	}
	ow.ctx, ow.stop = context.WithCancel(context.Background())
	return ow
}

// Start ends every watch when ctx ends.
func (ow *Watcher) Start(ctx context.Context) error {
	<-ctx.Done()
	ow.stop()
	return nil
}

// Follow replaces the objects that are followed for a release. No change after it returns is missed.
func (ow *Watcher) Follow(ctx context.Context, release types.NamespacedName, refs []health.Ref) {
	f := &follower{release: release, scopes: map[health.Ref]scope{}, changed: map[health.Ref]bool{}}
	for _, ref := range refs {
		f.scopes[ref] = ow.scopeOf(ref)
	}
	var watches []*watch
	ow.mu.Lock()
	old := ow.releases[release]
	ow.releases[release] = f
	for ref, s := range f.scopes {
		if s == (scope{}) {
			continue
		}
		w := ow.watches[s]
		if w == nil {
			w = ow.open(s)
			ow.watches[s] = w
		}
		w.objects[keyOf(ref)] = append(w.objects[keyOf(ref)], interest{f, ref})
		watches = append(watches, w)
	}
	ow.drop(old)
	ow.mu.Unlock()

	for _, w := range watches {
		select {
		case <-w.tried:
		case <-ctx.Done():
		}
	}
}

// scopeOf is zero for a kind that the cluster does not serve.
func (ow *Watcher) scopeOf(ref health.Ref) scope {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := ow.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	switch {
	case err != nil:
		return scope{}
	case ow.narrow:
		return scope{mapping.Resource, ref.Namespace}
	}
	return scope{resource: mapping.Resource}
}

// Forget stops following a release's objects.
func (ow *Watcher) Forget(release types.NamespacedName) {
	ow.mu.Lock()
	defer ow.mu.Unlock()
	ow.drop(ow.releases[release])
	delete(ow.releases, release)
}

func (ow *Watcher) drop(f *follower) {
	if f == nil {
		return
	}
	for ref, s := range f.scopes {
		w, key := ow.watches[s], keyOf(ref)
		if w == nil {
			continue
		}
		w.objects[key] = slices.DeleteFunc(w.objects[key], func(i interest) bool { return i.follower == f })
		if len(w.objects[key]) == 0 {
			delete(w.objects, key)
		}
		if len(w.objects) == 0 {
			w.stop()
			delete(ow.watches, s)
		}
	}
}

// Changed returns the release's objects that may have changed since it was last asked. Those that no watch covers
// always may have, and blind says that there are some: they must be polled.
func (ow *Watcher) Changed(release types.NamespacedName) (changed map[health.Ref]bool, blind bool) {
	ow.mu.Lock()
	defer ow.mu.Unlock()
	f := ow.releases[release]
	if f == nil {
		return nil, true
	}
	changed, f.changed = f.changed, map[health.Ref]bool{}
	for ref, s := range f.scopes {
		if w := ow.watches[s]; w == nil || !w.live {
			changed[ref], blind = true, true
		}
	}
	return changed, blind
}

func keyOf(ref health.Ref) types.NamespacedName {
	return types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
}
