package diff

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Counterparts returns the content of each object in another render of the same templates, or nil.
//
// It goes by kind and name. If each render has names of a kind that the other lacks, then names depend on what differs
// between the renders, and it goes by the order in which the templates made them.
func Counterparts(objects, others []*unstructured.Unstructured) []map[string]any {
	nameOf := func(object *unstructured.Unstructured) identity {
		kind := object.GroupVersionKind().GroupKind()
		return identity{kind: kind, namespace: object.GetNamespace(), name: object.GetName()}
	}
	// kindsBeyond returns the kinds in which one list has a name that the other lacks.
	kindsBeyond := func(list, other []*unstructured.Unstructured) map[schema.GroupKind]bool {
		known, kinds := map[identity]bool{}, map[schema.GroupKind]bool{}
		for _, object := range other {
			known[nameOf(object)] = true
		}
		for _, object := range list {
			if id := nameOf(object); !known[id] {
				kinds[id.kind] = true
			}
		}
		return kinds
	}
	ours, theirs := kindsBeyond(objects, others), kindsBeyond(others, objects)
	keyOf := func(object *unstructured.Unstructured) identity {
		id := nameOf(object)
		if ours[id.kind] && theirs[id.kind] {
			return identity{kind: id.kind}
		}
		return id
	}
	queues := map[identity][]map[string]any{}
	for _, object := range others {
		queues[keyOf(object)] = append(queues[keyOf(object)], object.Object)
	}
	counterparts := make([]map[string]any, len(objects))
	for i, object := range objects {
		if key := keyOf(object); len(queues[key]) > 0 {
			counterparts[i], queues[key] = queues[key][0], queues[key][1:]
		}
	}
	return counterparts
}
