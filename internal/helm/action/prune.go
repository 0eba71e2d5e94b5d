package action

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/release/decide"
)

// source is a revision that a footprint was read from.
type source struct {
	decide.Revision
	objects     []*unstructured.Unstructured
	wentThrough bool
}

// spared returns the revisions whose records must outlast maxHistory. Helm would spare only a deployed one.
// It prunes before it acts, so the action itself may die with no record left to go on from.
func (r Release) spared(from footprint, how settings) []int {
	numbers := slices.Concat(from.adopters, from.indispensable(), []int{how.after.Fallback(r.Object)})
	if how.labels.Action == decide.Rollback {
		numbers = append(numbers, how.labels.RollbackTo, how.after.BadRevision().Number)
	}
	return numbers
}

// indispensable returns the revisions without which an object, or a field of one, would be forgotten in the cluster.
func (f footprint) indispensable() []int {
	var numbers []int
	var failed []source
	known := knownFields{}
	cleared := false
	for _, s := range f.sources {
		switch {
		case s.wentThrough:
			numbers = append(numbers, s.Number)
			if len(failed) > 0 {
				known.add(s.objects)
			}
		case !cleared && (!s.Labelled() || s.Labels.Written != decide.WrittenNot):
			failed, cleared = append(failed, s), s.Labelled() && s.Labels.Cleared
		}
	}
	for _, s := range failed {
		if known.add(s.objects) {
			numbers = append(numbers, s.Number)
		}
	}
	return numbers
}

// knownFields holds the paths of objects' fields.
type knownFields map[kube.ID]*fieldpath.Set

// add reports whether any of the objects, or any of their fields, is new.
func (known knownFields) add(objects []*unstructured.Unstructured) (grown bool) {
	for _, object := range objects {
		id, fields := kube.IDOf(object), fieldpath.SetFromValue(value.NewValueInterface(object.Object))
		if known[id] == nil {
			known[id] = fieldpath.NewSet()
		}
		if !fields.Difference(known[id]).Empty() {
			known[id], grown = known[id].Union(fields), true
		}
	}
	return grown
}
