package helmrelease

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// cacheMapper remembers each mapping that it has found. A cache of chosen namespaces asks for a kind's scope at every
// read, and to search all API groups for that costs several times as much as the read itself.
// It is only for the cache, whose watch on a kind keeps the mapping that it began with anyway.
type cacheMapper struct {
	meta.RESTMapper
	// found holds a *meta.RESTMapping for each kind and list of versions.
	found sync.Map
}

func (m *cacheMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	key := kind.WithVersion(strings.Join(versions, ","))
	if mapping, ok := m.found.Load(key); ok {
		return mapping.(*meta.RESTMapping), nil
	}
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if err == nil {
		m.found.Store(key, mapping)
	}
	return mapping, err
}
