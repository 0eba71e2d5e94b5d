package drift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube"
)

// How much of a report fits a condition or an event.
const (
	maxObjects = 10
	maxFields  = 5
)

// State is how an object has drifted.
type State string

// The states.
const (
	Modified State = "modified"
	Missing  State = "missing"
	// Orphaned is an object of an earlier revision that is still there.
	Orphaned State = "orphaned"
)

// Report is how the cluster differs from a revision. Its lists are sorted by kind, namespace and name.
type Report struct {
	Revision int      `json:"revision"`
	Objects  []Object `json:"objects"`
	// Unchecked holds the objects that could not be compared, or not in full.
	Unchecked []Unchecked `json:"unchecked"`
	// Intact holds the objects that were compared and have not drifted, in the manifest's order.
	Intact []Ref `json:"-"`
	// Dropped holds the objects of earlier revisions that were looked for, whether they were found or not.
	Dropped []Ref `json:"-"`
	// Influenced holds the objects whose outcome can change while they stay the same.
	Influenced []Influenced `json:"-"`
	// Versions holds the resourceVersion at which each object of the manifest was compared, or "" if it wasn't read.
	Versions map[Ref]string `json:"-"`
}

// Ref names an object.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

// Object is one that has drifted.
type Object struct {
	Ref
	State State `json:"state"`
	// Fields is empty unless the object is modified.
	Fields []Field `json:"fields"`
	// Obstacle says why a correction can't work, if that is known. It quotes no value.
	Obstacle string `json:"obstacle"`
}

// Field is one that differs from the manifest.
type Field struct {
	// Path is like spec.containers[app].args[0] or metadata.labels["app.kubernetes.io/name"].
	Path string `json:"path"`
	// Managers wrote the live value. Kubernetes does not record who removed a field.
	Managers []string `json:"managers"`
	// Removed means that the live object lacks the field.
	Removed bool `json:"removed"`
	// Hidden means that the values may be a Secret's, and are left out.
	Hidden bool `json:"hidden"`
	Want   any  `json:"want"`
	Live   any  `json:"live"`
}

// Unchecked is an object of which it is not known whether it has drifted.
type Unchecked struct {
	Ref
	// Reason quotes no value.
	Reason string `json:"reason"`
}

func refOf(object *unstructured.Unstructured) Ref {
	return Ref{
		APIVersion: object.GetAPIVersion(),
		Kind:       object.GetKind(),
		Namespace:  object.GetNamespace(),
		Name:       object.GetName(),
	}
}

// ID is the same for an object in every version of its kind.
func (r Ref) ID() kube.ID { return kube.Ref(r).ID() }

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

func (r Ref) compare(other Ref) int {
	return cmp.Or(
		cmp.Compare(r.Kind, other.Kind),
		cmp.Compare(r.Namespace, other.Namespace),
		cmp.Compare(r.Name, other.Name),
		cmp.Compare(r.APIVersion, other.APIVersion),
	)
}

// NewReport returns the report of a revision that has not drifted.
func NewReport(revision int) Report {
	return Report{Revision: revision, Objects: []Object{}, Unchecked: []Unchecked{}}
}

func (r Report) sort() {
	slices.SortFunc(r.Objects, func(a, b Object) int { return a.compare(b.Ref) })
	slices.SortFunc(r.Unchecked, func(a, b Unchecked) int { return a.compare(b.Ref) })
}

// Drifted says whether any object is modified, missing or orphaned.
func (r Report) Drifted() bool { return len(r.Objects) > 0 }

// Correctable says whether any object is modified or missing, with no known obstacle.
// A correction deletes nothing, so it leaves orphans.
func (r Report) Correctable() bool { return slices.ContainsFunc(r.Objects, Object.Correctable) }

// Correctable says whether the object is modified or missing, with no known obstacle.
func (o Object) Correctable() bool { return o.State != Orphaned && o.Obstacle == "" }

// Summary names the objects that have drifted, their fields and who changed them, a line for each object.
// It holds no values, and is the same for the same drift.
func (r Report) Summary() string {
	if !r.Drifted() {
		return "No drift"
	}
	return strings.Join(cut(r.Objects, maxObjects, Object.String), "\n")
}

// Err says which objects are unchecked, if any are.
func (r Report) Err() error {
	if len(r.Unchecked) == 0 {
		return nil
	}
	return errors.New(strings.Join(cut(r.Unchecked, maxObjects, Unchecked.String), "\n"))
}

func (u Unchecked) String() string {
	return fmt.Sprintf("%s can't be checked for drift: %s", u.Ref, u.Reason)
}

func (o Object) String() string {
	text := fmt.Sprintf("%s is %s", o.Ref, o.State)
	if len(o.Fields) > 0 {
		text += ": " + o.Paths()
	}
	if o.Obstacle != "" {
		text += ". It can't be corrected: " + o.Obstacle
	}
	return text
}

// Paths names the first of the object's fields, and who changed each.
func (o Object) Paths() string { return strings.Join(cut(o.Fields, maxFields, Field.String), ", ") }

func (f Field) String() string {
	switch {
	case f.Removed && len(f.Managers) > 0:
		return f.Path + " (removed by " + strings.Join(f.Managers, " and ") + ")"
	case f.Removed:
		return f.Path + " (removed)"
	case len(f.Managers) > 0:
		return f.Path + " (by " + strings.Join(f.Managers, " and ") + ")"
	}
	return f.Path
}

// cut describes the first items, and counts the rest.
func cut[T any](items []T, most int, describe func(T) string) []string {
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, describe(item))
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return texts
}
