package web

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/ui/web/access"
	"github.com/helmrun/helmrun/internal/ui/web/watches"
)

// sight is the part of the shared cache that a visitor may list. It is the only way for a page to read the cache.
type sight struct {
	// everywhere says that the visitor may list the kind in all namespaces.
	everywhere bool
	// namespaces are sorted, and each has its watch in watches.
	namespaces []string
	watches    map[string]*watches.Watch
}

func objectsIn[T any](s sight, namespaces ...string) []T {
	var objects []T
	for _, namespace := range namespaces {
		if watch := s.watches[namespace]; watch != nil {
			for _, object := range watch.In(namespace) {
				objects = append(objects, object.(T))
			}
		}
	}
	return objects
}

func allObjects[T any](s sight) []T { return objectsIn[T](s, s.namespaces...) }

func (s sight) covers(namespace string) bool { return s.everywhere || s.watches[namespace] != nil }

func listing(kind *watches.Kind, namespace string) access.Permission {
	return access.Permission{Verb: "list", Resource: kind.Resource, Namespace: namespace}
}

// sharedWatch returns a watch that covers a namespace, or for "" all. It is nil if the server may have none.
func (s *server) sharedWatch(ctx context.Context, kind *watches.Kind, namespace string) (*watches.Watch, error) {
	for _, scope := range slices.Compact([]string{"", namespace}) {
		allowed, err := s.own.May(ctx, listing(kind, scope))
		if allowed {
			allowed, err = s.own.May(ctx, access.Permission{Verb: "watch", Resource: kind.Resource, Namespace: scope})
		}
		if err != nil {
			return nil, err
		} else if allowed {
			return s.cache.Watch(kind, scope), nil
		}
	}
	return nil, nil
}

// sight finds the namespaces in which the visitor may list a kind.
func (v *visit) sight(kind *watches.Kind) (sight, error) {
	found := sight{watches: map[string]*watches.Watch{}}
	whole, err := v.server.sharedWatch(v.ctx, kind, "")
	if err != nil {
		return found, err
	}
	var candidates []string
	if whole == nil {
		candidates, err = v.likelyNamespaces()
	} else if err = whole.Await(v.ctx); err == nil {
		candidates = whole.Namespaces()
		found.everywhere, err = v.May(v.ctx, listing(kind, ""))
	}
	if err != nil {
		return found, err
	}
	for _, named := range []string{v.query("namespace"), v.key().Namespace} {
		if isNamespace(named) {
			candidates = append(candidates, named)
		}
	}
	slices.Sort(candidates)
	candidates = slices.Compact(candidates)
	if !found.everywhere {
		if candidates, err = v.Where(v.ctx, listing(kind, ""), candidates); err != nil {
			return found, err
		}
	}
	for _, namespace := range candidates {
		watch := whole
		if whole == nil {
			if watch, err = v.server.sharedWatch(v.ctx, kind, namespace); err != nil {
				return found, err
			}
		}
		if watch != nil {
			found.namespaces, found.watches[namespace] = append(found.namespaces, namespace), watch
		}
	}
	for _, watch := range found.watches {
		if err := watch.Await(v.ctx); err != nil {
			return found, err
		}
	}
	return found, nil
}

// likelyNamespaces returns those in which to look if the server may not watch them all.
func (v *visit) likelyNamespaces() ([]string, error) {
	likely := v.server.cache.Namespaces()
	if v.server.Namespace != "" {
		likely = append(likely, v.server.Namespace)
	}
	namespaces, err := v.server.sharedWatch(v.ctx, watches.Namespaces, "")
	if namespaces == nil {
		return likely, err
	}
	err = namespaces.Await(v.ctx)
	for _, namespace := range namespaces.In("") {
		likely = append(likely, namespace.(metav1.Object).GetName())
	}
	return likely, err
}
