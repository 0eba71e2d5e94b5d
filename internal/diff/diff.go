// Package diff compares two manifests object by object and field by field, and never holds a Secret's values.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helmrun/helmrun/internal/manifest"
)

// Action is what happens to an object, a field or a line.
type Action string

// The actions. Only a line can be Unchanged.
const (
	Added     Action = "added"
	Changed   Action = "changed"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
)

// Change is what happens to one object.
type Change struct {
	Action     Action `json:"action"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Fields is set for a changed object only.
	Fields []Field `json:"fields,omitempty"`
	// Protection is set for a removed object that stays in the cluster, or that holds data.
	Protection *Protection `json:"protection,omitempty"`

	random bool
}

// Field is what happens to one field of an object.
type Field struct {
	// Path is like spec.containers[app].args[0] or metadata.labels["app.kubernetes.io/name"].
	Path   string `json:"path"`
	Action Action `json:"action"`
	Before any    `json:"before,omitempty"`
	After  any    `json:"after,omitempty"`
	// Lines takes the place of Before and After for text of several lines: those that differ, and their neighbours.
	Lines []Line `json:"lines,omitempty"`
	// Reordered means that the list's items moved. Before and After are then their names.
	Reordered bool `json:"reordered,omitempty"`
	// Hidden means that the values are a Secret's, and left out.
	Hidden bool `json:"hidden,omitempty"`
}

// Line is a line of a text field.
type Line struct {
	Action Action `json:"action"`
	// Number counts from 1, in the old text for a removed line and in the new text for others.
	Number int `json:"number"`
	// Text includes the newline, if the line has one.
	Text string `json:"text"`
}

// Manifests returns the changes from one manifest to another, sorted by kind, namespace and name.
// namespace is that of objects which name none. A null field counts as absent.
func Manifests(before, after string, namespace string) ([]Change, error) {
	olds, news, err := parseSides(before, after)
	if err != nil {
		return nil, err
	}
	return Objects(olds, news, namespace), nil
}

func parseSides(before, after string) (olds, news []*unstructured.Unstructured, err error) {
	if olds, err = manifest.Objects(before); err != nil {
		return nil, nil, fmt.Errorf("reading the old manifest: %w", err)
	}
	if news, err = manifest.Objects(after); err != nil {
		return nil, nil, fmt.Errorf("reading the new manifest: %w", err)
	}
	return olds, news, nil
}

// Objects is Manifests for objects, which it does not change.
func Objects(before, after []*unstructured.Unstructured, namespace string) []Change {
	return compare(before, after, namespace, false)
}

// AgainstApplied is Objects where before is what was once applied: whatever it has in the place of Random is no change.
func AgainstApplied(before, after []*unstructured.Unstructured, namespace string) []Change {
	return compare(before, after, namespace, true)
}

func compare(olds, news []*unstructured.Unstructured, namespace string, applied bool) []Change {
	scopes := manifest.ScopesOf(slices.Concat(olds, news))
	return compareIndexed(index(olds, namespace, scopes), index(news, namespace, scopes), applied)
}

func compareIndexed(oldByID, newByID map[identity]*unstructured.Unstructured, applied bool) []Change {
	if applied {
		pairRandomNames(oldByID, newByID)
	}

	var changes []Change
	record := func(action Action, id identity, object *unstructured.Unstructured, c comparison) {
		changes = append(changes, Change{
			Action: action, APIVersion: object.GetAPIVersion(), Kind: id.kind.Kind, Namespace: Untag(id.namespace), Name: Untag(id.name),
			Fields: c.fields, random: c.random || action != Changed && strings.Contains(id.name, Random),
		})
	}
	for id, object := range newByID {
		if old, ok := oldByID[id]; !ok {
			record(Added, id, object, comparison{})
		} else if c := compareObjects(old, object, applied); len(c.fields) > 0 {
			record(Changed, id, object, c)
		}
	}
	for id, object := range oldByID {
		if _, ok := newByID[id]; !ok {
			record(Removed, id, object, comparison{})
		}
	}
	sortChanges(changes)
	return changes
}

func sortChanges(changes []Change) {
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.APIVersion, b.APIVersion))
	})
}

// pairRandomNames files each old object whose name a new one's could have been under that one's identity.
func pairRandomNames(olds, news map[identity]*unstructured.Unstructured) {
	byName := func(a, b identity) int { return cmp.Or(cmp.Compare(a.name, b.name), a.nth-b.nth) }
	for _, id := range slices.SortedFunc(maps.Keys(news), byName) {
		if !strings.Contains(id.name, Random) {
			continue
		}
		for _, old := range slices.SortedFunc(maps.Keys(olds), byName) {
			if old.kind == id.kind && old.namespace == id.namespace && news[old] == nil && fits(old.name, id.name) {
				olds[id] = olds[old]
				delete(olds, old)
				break
			}
		}
	}
}

// Summary counts changes, as in "1 added, 2 changed, 0 removed". It ends in ", 1 kept" if a dropped object stays.
func Summary(changes []Change) string {
	count, kept := map[Action]int{}, 0
	for _, change := range changes {
		if change.Stays() {
			kept++
		} else {
			count[change.Action]++
		}
	}
	summary := fmt.Sprintf("%d added, %d changed, %d removed", count[Added], count[Changed], count[Removed])
	if kept > 0 {
		summary += fmt.Sprintf(", %d kept", kept)
	}
	return summary
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
	// nth tells apart objects whose names are Random.
	nth int
}

// index keeps the last of objects that are given twice, as that is the one that the cluster ends up with.
func index(objects []*unstructured.Unstructured, namespace string, scopes manifest.Scopes) map[identity]*unstructured.Unstructured {
	byID := make(map[identity]*unstructured.Unstructured, len(objects))
	for _, object := range objects {
		id := identity{kind: object.GroupVersionKind().GroupKind(), name: cmp.Or(object.GetName(), object.GetGenerateName())}
		if scopes.Namespaced(id.kind) {
			id.namespace = cmp.Or(object.GetNamespace(), namespace)
		}
		for byID[id] != nil && strings.Contains(id.name, Random) {
			id.nth++
		}
		object = object.DeepCopy()
		// Spelling out the release's namespace changes nothing.
		unstructured.RemoveNestedField(object.Object, "metadata", "namespace")
		byID[id] = object
	}
	return byID
}
