package objectwatch

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

func TestAWriteOfAStatusIsNoChange(t *testing.T) {
	object := func(generation, specWritten, statusWritten int64) *metav1.PartialObjectMetadata {
		return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			UID: "a", Generation: generation,
			ManagedFields: []metav1.ManagedFieldsEntry{
				{Manager: "editor", Time: new(metav1.Unix(specWritten, 0))},
				{Manager: "controller", Time: new(metav1.Unix(statusWritten, 0)), Subresource: "status"},
			},
		}}
	}
	versions := specVersions{}
	for i, step := range []struct {
		event  apiwatch.EventType
		object *metav1.PartialObjectMetadata
		want   bool
	}{
		{apiwatch.Modified, object(0, 1, 1), true},
		{apiwatch.Modified, object(0, 1, 2), false},
		{apiwatch.Modified, object(0, 3, 2), true},
		{apiwatch.Deleted, object(0, 3, 2), true},
		{apiwatch.Added, object(1, 4, 4), true},
		{apiwatch.Modified, object(1, 5, 5), false},
		{apiwatch.Modified, object(2, 5, 5), true},
	} {
		if got := versions.changed(step.event, step.object); got != step.want {
			t.Errorf("event %d: changed is %t", i, got)
		}
	}
}
