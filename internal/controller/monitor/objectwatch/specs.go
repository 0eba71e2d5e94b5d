package objectwatch

import (
	"fmt"
	"hash/fnv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

// specVersions tells an edit of a spec from a write of a status, which an autoscaler gets every few seconds.
type specVersions map[types.UID]uint64

// changed notes an event, and says whether it may be more than a new status.
func (v specVersions) changed(event apiwatch.EventType, object *metav1.PartialObjectMetadata) bool {
	if event == apiwatch.Deleted {
		delete(v, object.UID)
		return true
	}
	before, known := v[object.UID]
	v[object.UID] = specVersion(object)
	return !known || before != v[object.UID]
}

func specVersion(object *metav1.PartialObjectMetadata) uint64 {
	if object.Generation > 0 {
		return uint64(object.Generation)
	}
	// A HorizontalPodAutoscaler may have no generation.
	sum := fnv.New64a()
	for _, write := range object.ManagedFields {
		if write.Subresource == "" {
			fmt.Fprintln(sum, write.Manager, write.Time, write.FieldsV1)
		}
	}
	return sum.Sum64()
}
