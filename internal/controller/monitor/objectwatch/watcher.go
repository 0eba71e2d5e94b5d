// Package objectwatch says at once when an object that a release has made changes.
// It shares one watch on metadata among all the objects of a kind, and keeps none of them.
package objectwatch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"

	"github.com/helmrun/helmrun/internal/kube/health"
)

// unservedFor is how long a related kind is taken not to be served. Each look costs a discovery.
const unservedFor = time.Minute

// Watcher follows the objects of many releases.
type Watcher struct {
	client metadata.Interface
	mapper meta.RESTMapper
	// narrow watches single namespaces, for a controller that may have no rights beyond them.
	narrow bool
	wake   func(release types.NamespacedName)

	ctx  context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	watches map[scope]*watch
	// releases follow their own objects, and related what else matters to them.
	releases, related map[types.NamespacedName]*follower
	// unserved holds when each related kind was last found not to be served.
	unserved map[schema.GroupVersionKind]time.Time
}

// scope is what one watch covers.
type scope struct {
	resource  schema.GroupVersionResource
	namespace string
	// whole is for every object of the kind, and not only for Helm's.
	whole bool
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
		related:  map[types.NamespacedName]*follower{},
		unserved: map[schema.GroupVersionKind]time.Time{},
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
	scopes, _ := ow.scopesOf(refs)
	ow.follow(ctx, ow.releases, release, scopes)
}

// FollowRelated is Follow for objects that bear on a release, and are not its own. A ref with no name stands for all
// the objects of its kind and namespace, whose status is then ignored. Kinds that are not served are left out.
// What was not followed before counts as changed.
func (ow *Watcher) FollowRelated(ctx context.Context, release types.NamespacedName, refs []health.Ref) {
	ow.mu.Lock()
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref health.Ref) bool {
		return time.Since(ow.unserved[ref.GroupVersionKind()]) < unservedFor
	})
	ow.mu.Unlock()
	scopes, unserved := ow.scopesOf(refs)

	var added []health.Ref
	ow.mu.Lock()
	for ref, s := range scopes {
		if unserved[ref.GroupVersionKind()] {
			ow.unserved[ref.GroupVersionKind()] = time.Now()
			delete(scopes, ref)
		} else if old := ow.related[release]; old == nil || old.scopes[ref] != s {
			added = append(added, ref)
		}
	}
	ow.mu.Unlock()

	f := ow.follow(ctx, ow.related, release, scopes)
	ow.mu.Lock()
	defer ow.mu.Unlock()
	for _, ref := range added {
		ow.notify([]interest{{f, ref}})
	}
}

func (ow *Watcher) follow(
	ctx context.Context,
	followers map[types.NamespacedName]*follower,
	release types.NamespacedName,
	scopes map[health.Ref]scope,
) *follower {
	f := &follower{release: release, scopes: scopes, changed: map[health.Ref]bool{}}
	watches := map[*watch]bool{}
	ow.mu.Lock()
	old := followers[release]
	if old != nil {
		maps.Copy(f.changed, old.changed)
	}
	followers[release] = f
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
		watches[w] = true
	}
	ow.drop(old)
	ow.mu.Unlock()

	for w := range watches {
		select {
		case <-w.tried:
		case <-ctx.Done():
		}
	}
	return f
}

// scopesOf gives a zero scope for a kind that can't be watched: the cluster does not serve it, or has failed to say.
func (ow *Watcher) scopesOf(
	refs []health.Ref,
) (scopes map[health.Ref]scope, unserved map[schema.GroupVersionKind]bool) {
	scopes, unserved = make(map[health.Ref]scope, len(refs)), map[schema.GroupVersionKind]bool{}
	mappings := map[schema.GroupVersionKind]*meta.RESTMapping{}
	for _, ref := range refs {
		kind := ref.GroupVersionKind()
		mapping, asked := mappings[kind]
		if !asked {
			var err error
			mapping, err = ow.mapper.RESTMapping(kind.GroupKind(), kind.Version)
			mappings[kind], unserved[kind] = mapping, meta.IsNoMatchError(err)
		}
		switch {
		case mapping == nil:
			scopes[ref] = scope{}
		case ow.narrow:
			scopes[ref] = scope{resource: mapping.Resource, namespace: ref.Namespace, whole: ref.Name == ""}
		default:
			scopes[ref] = scope{resource: mapping.Resource, whole: ref.Name == ""}
		}
	}
	return scopes, unserved
}

// Forget stops following a release's objects, and those that are related.
func (ow *Watcher) Forget(release types.NamespacedName) {
	ow.forget(ow.releases, release)
	ow.ForgetRelated(release)
}

// ForgetRelated stops following the objects that are related to a release.
func (ow *Watcher) ForgetRelated(release types.NamespacedName) { ow.forget(ow.related, release) }

func (ow *Watcher) forget(followers map[types.NamespacedName]*follower, release types.NamespacedName) {
	ow.mu.Lock()
	defer ow.mu.Unlock()
	ow.drop(followers[release])
	delete(followers, release)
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

// Changed returns the release's objects that may have changed since it was last asked, and those that no watch covers,
// which must be polled.
func (ow *Watcher) Changed(release types.NamespacedName) (changed, unwatched map[health.Ref]bool) {
	return ow.changed(ow.releases, release)
}

// RelatedChanged is Changed for the refs of FollowRelated.
func (ow *Watcher) RelatedChanged(release types.NamespacedName) (changed, unwatched map[health.Ref]bool) {
	return ow.changed(ow.related, release)
}

func (ow *Watcher) changed(
	followers map[types.NamespacedName]*follower,
	release types.NamespacedName,
) (changed, unwatched map[health.Ref]bool) {
	ow.mu.Lock()
	defer ow.mu.Unlock()
	f := followers[release]
	if f == nil {
		return nil, nil
	}
	changed, f.changed = f.changed, map[health.Ref]bool{}
	unwatched = map[health.Ref]bool{}
	for ref, s := range f.scopes {
		if w := ow.watches[s]; w == nil || !w.live {
			unwatched[ref] = true
		}
	}
	return changed, unwatched
}

func keyOf(ref health.Ref) types.NamespacedName {
	return types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
}
