// Package diff compares two manifests object by object and field by field, and never holds a Secret's values.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Action is what happens to an object, a field or a line.
type Action string

// The actions. Only a line or a hook can be Unchanged.
const (
	Added     Action = "added"
	Changed   Action = "changed"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
)

// Role is what an object is to its release.
type Role string

// The roles.
const (
	// InManifest is that of the objects which Helm applies, and deletes when the chart drops them.
	InManifest Role = ""
	// AsHook is that of a hook which will run. Its action compares it with the old side's, and is never Removed.
	AsHook Role = "hook"
	// InCRDs is that of a CRD from a chart's crds/ folder. Its action is never Removed.
	InCRDs Role = "crd"
)

// Change is what happens to one object.
type Change struct {
	Action     Action `json:"action"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	Role       Role   `json:"role,omitempty"`
	// Events are those at which a hook will run.
	Events []string `json:"events,omitempty"`
	// Fields are those that differ. For an added object they are its content, beside its kind and name.
	Fields []Field `json:"fields,omitempty"`
	// Protection is set for a removed object that stays in the cluster, or that holds data.
	Protection *Protection `json:"protection,omitempty"`
	// Hidden means that Fields is left out: any of it may have come from a Secret, or the old object may not be read.
	Hidden bool `json:"hidden,omitempty"`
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
	// Random means that Before and After read alike, as what changed went into a random value, such as a certificate.
	Random bool `json:"random,omitempty"`
}

// Line is a line of a text field.
type Line struct {
	Action Action `json:"action"`
	// Number counts from 1, in the old text for a removed line and in the new text for others.
	Number int `json:"number"`
	// Text includes the newline, if the line has one.
	Text string `json:"text"`
}

// Side is a release before or after an action.
type Side struct {
	Objects []*unstructured.Unstructured
	Hooks   []Hook
}

// Hook is an object that Helm creates at some events.
type Hook struct {
	*unstructured.Unstructured
	Events []string
	Weight int
}

// All returns the objects and then the hooks.
func (s Side) All() []*unstructured.Unstructured {
	all := slices.Clone(s.Objects)
	for _, hook := range s.Hooks {
		all = append(all, hook.Unstructured)
	}
	return all
}

// Scope is the action that leads from one side to the other.
type Scope struct {
	// Namespace is that of objects which name none.
	Namespace string
	// Events are those whose hooks it runs, in order.
	Events []string
}

// Compare returns the changes to objects, sorted by kind, namespace and name, and then the hooks in the order in which
// they will run. A null field counts as absent. It changes neither side.
func Compare(before, after Side, scope Scope) []Change {
	return changesOf(newMatcher(before, after, scope).match(before, after))
}

// Objects is Compare with no hooks.
func Objects(before, after []*unstructured.Unstructured, namespace string) []Change {
	return Compare(Side{Objects: before}, Side{Objects: after}, Scope{Namespace: namespace})
}

// CRDs is Objects for the CRDs of crds/, of which none is ever removed.
func CRDs(before, after []*unstructured.Unstructured) []Change {
	changes := slices.DeleteFunc(Objects(before, after, ""), func(c Change) bool { return c.Action == Removed })
	for i := range changes {
		changes[i].Role = InCRDs
	}
	return changes
}

func changesOf(pairs []pair) []Change {
	var changes []Change
	for _, p := range pairs {
		if change := p.change(); change.Action != Unchanged || change.Role == AsHook {
			changes = append(changes, change)
		}
	}
	sortChanges(changes)
	return changes
}

// sortChanges puts the CRDs first and the hooks last, and keeps the hooks' order.
func sortChanges(changes []Change) {
	order := []Role{InCRDs, InManifest, AsHook}
	slices.SortStableFunc(changes, func(a, b Change) int {
		if a.Role != b.Role || a.Role == AsHook {
			return slices.Index(order, a.Role) - slices.Index(order, b.Role)
		}
		return cmp.Or(
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.APIVersion, b.APIVersion),
		)
	})
}

// OnlyHooks says whether the changes leave every object and CRD as it is.
func OnlyHooks(changes []Change) bool {
	return !slices.ContainsFunc(changes, func(c Change) bool { return c.Role != AsHook })
}

// Summary is CountObjects and CountHooks.
func Summary(changes []Change) string { return CountObjects(changes) + CountHooks(changes) }

// CountObjects counts objects and CRDs, as in "1 added, 2 changed, 0 removed".
// It ends in ", 1 kept" if a dropped object stays.
func CountObjects(changes []Change) string {
	count, kept := map[Action]int{}, 0
	for _, change := range changes {
		if change.Stays() {
			kept++
		} else if change.Role != AsHook {
			count[change.Action]++
		}
	}
	summary := fmt.Sprintf("%d added, %d changed, %d removed", count[Added], count[Changed], count[Removed])
	if kept > 0 {
		summary += fmt.Sprintf(", %d kept", kept)
	}
	return summary
}

// CountHooks returns a clause such as "; 2 hooks will run (1 new or changed)", or "" if none will.
func CountHooks(changes []Change) string {
	hooks := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Role != AsHook })
	clause := fmt.Sprintf("; %d hooks will run", len(hooks))
	switch len(hooks) {
	case 0:
		return ""
	case 1:
		clause = "; 1 hook will run"
	}
	if changed := slices.DeleteFunc(hooks, func(c Change) bool { return c.Action == Unchanged }); len(changed) > 0 {
		clause += fmt.Sprintf(" (%d new or changed)", len(changed))
	}
	return clause
}
