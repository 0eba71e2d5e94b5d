// Package rollbackrequest reads and edits the annotations that ask for a rollback.
//
// A request that someone makes by hand is carried out in helmrun.dev/rollback itself. One that comes from a manifest
// is written again by every apply, and a GitOps tool would undo any edit of it. So Accept notes its value as handled,
// and copies it to helmrun.dev/rollback-request, where it is carried out once.
package rollbackrequest

import (
	"fmt"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/platform/names"
)

// FieldManager must write what Accept changes, and nothing else. Whoever else owns Notes has copied them.
const FieldManager = "helmrun-rollback-notes"

const (
	// handledAnnotation is the value of the last request that came from a manifest.
	handledAnnotation = "helmrun.dev/rollback-handled"
	// appliedAnnotation is MANAGER@TIME: who applies that manifest, and their last apply while it had the request.
	appliedAnnotation = "helmrun.dev/rollback-applied"
)

// Request is a request that has yet to be carried out, or is under way.
type Request struct {
	// Annotation is the key that holds it.
	Annotation string
	// Revision is a number or "previous", unless it is a mistake.
	Revision string
	// Run is the one that the controller has named for it. It is empty until the controller has taken it up.
	Run string
}

// Value is the annotation's value.
func (r Request) Value() string {
	if r.Run == "" {
		return r.Revision
	}
	return r.Revision + "@" + r.Run
}

// Open returns the object's request, if it has one.
func Open(object metav1.Object) (Request, bool) {
	if request, found := read(object, names.RollbackRequestAnnotation); found {
		return request, true
	}
	if isHandled(object) && len(manifestManagers(object)) > 0 {
		return Request{}, false
	}
	return read(object, names.RollbackAnnotation)
}

// Annotation returns the key in which to make a new request, out of the way of a manifest that has one.
func Annotation(object metav1.Object) string {
	if _, noted := object.GetAnnotations()[handledAnnotation]; noted {
		return names.RollbackRequestAnnotation
	}
	return names.RollbackAnnotation
}

// Accept edits the object's annotations so that Open returns a manifest's request once. The object must have its
// managed fields. If known is false, the object has just been created or restored, and came with what it bears.
//
// It reports whether it has passed over a request that an apply has just written.
func Accept(object metav1.Object, known bool) (skipped bool) {
	annotations := object.GetAnnotations()
	request, asked := read(object, names.RollbackAnnotation)
	noteEarlierRequest(object)
	managers := manifestManagers(object)
	switch {
	case len(managers) > 0:
		return acceptManifest(object, managers, known)
	case !asked:
		if droppedFromManifest(object) {
			// Should it come back, that is a new request.
			delete(annotations, handledAnnotation)
			delete(annotations, appliedAnnotation)
		}
		return false
	}
	// A request by hand hides whether the manifest still has its own, so take it that it does.
	if applier, found := notedApplier(object); found {
		annotations[appliedAnnotation] = applyMark(applier)
	}
	// Of two requests, the newer stands.
	if _, queued := annotations[names.RollbackRequestAnnotation]; queued && request.Run != "" {
		delete(annotations, names.RollbackAnnotation)
	} else {
		delete(annotations, names.RollbackRequestAnnotation)
	}
	return false
}

func acceptManifest(object metav1.Object, managers []metav1.ManagedFieldsEntry, known bool) (skipped bool) {
	annotations := object.GetAnnotations()
	value := annotations[names.RollbackAnnotation]
	_, noted := annotations[handledAnnotation]
	isNew := !isHandled(object) && (known || noted)
	annotations[handledAnnotation] = value
	if isNew {
		annotations[names.RollbackRequestAnnotation] = value
	}

	appliedAgain, stays := false, false
	for _, manager := range managers {
		if !owns(manager, handledAnnotation) {
			appliedAgain = annotations[appliedAnnotation] != applyMark(manager)
			annotations[appliedAnnotation] = applyMark(manager)
			if stays = reappliesByItself(manager); stays {
				break
			}
		}
	}
	// While the annotation stays, kubectl annotate can't ask for the same value. So it goes unless it would come back.
	if _, open := annotations[names.RollbackRequestAnnotation]; !open && !stays {
		delete(annotations, names.RollbackAnnotation)
	}
	return appliedAgain && !isNew
}

// noteEarlierRequest notes a request that a client-side apply wrote, and that a controller which kept no notes has
// taken up since.
func noteEarlierRequest(object metav1.Object) {
	annotations := object.GetAnnotations()
	if _, noted := annotations[handledAnnotation]; noted {
		return
	}
	value, applied := lastApplied(object)[names.RollbackAnnotation]
	if live, asked := annotations[names.RollbackAnnotation]; !applied || asked && live == value {
		return
	}
	annotations[handledAnnotation] = value
	if managers := owners(object, lastAppliedAnnotation); len(managers) > 0 {
		annotations[appliedAnnotation] = applyMark(managers[0])
	}
}

// Notes returns the annotations in which Accept remembers a manifest's request.
func Notes(object metav1.Object) map[string]string {
	notes := maps.Clone(object.GetAnnotations())
	maps.DeleteFunc(notes, func(key, _ string) bool { return key != handledAnnotation && key != appliedAnnotation })
	return notes
}

// RestoreNotes puts back what Notes last returned, if the object has none left.
// kubectl replace drops every annotation that its manifest lacks.
func RestoreNotes(object *metav1.ObjectMeta, notes map[string]string) {
	if len(Notes(object)) > 0 {
		return
	}
	for key, note := range notes {
		metav1.SetMetaDataAnnotation(object, key, note)
	}
}

// SkippedMessage explains a request that Accept has passed over. The name is as helmrun rollback takes it.
func SkippedMessage(value, name, namespace string) string {
	return fmt.Sprintf("The manifest has %s: %q, which is not a new request, so nothing is rolled back. "+
		"Remove it from the manifest. To roll back, run: helmrun rollback %s -n %s",
		names.RollbackAnnotation, value, name, namespace)
}

func read(object metav1.Object, annotation string) (Request, bool) {
	value, found := object.GetAnnotations()[annotation]
	revision, run, _ := strings.Cut(value, "@")
	return Request{Annotation: annotation, Revision: revision, Run: run}, found
}

// isHandled says whether helmrun.dev/rollback has the value that a manifest has already asked for.
func isHandled(object metav1.Object) bool {
	value, asked := object.GetAnnotations()[names.RollbackAnnotation]
	handled, noted := object.GetAnnotations()[handledAnnotation]
	return asked && noted && value == handled
}
