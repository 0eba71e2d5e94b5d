package decode

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// Draft is an object of a Flux repository as it would be sent to a cluster.
type Draft struct {
	Content map[string]any
	Places  Locations
	// Passed says that this build has found no problem in the same content and namespace, so it needs only its
	// defaults.
	Passed bool
	// Subject begins each message. It is the kind and name if empty.
	Subject string
}

// Admission is what a cluster would make of a Draft.
type Admission struct {
	// Object is nil if the kind has no bearing on releases, or if there are problems other than those that leave
	// its meaning clear: a missing interval, or a targetPath with a character that Flux's API refuses.
	Object   client.Object
	Problems []Diagnostic
	// BadName means that one of the problems is in its name or namespace, so it may be meant for another object.
	BadName bool
	// Removed is set for an API version that Flux has removed. The draft was then read as the present version.
	Removed *Diagnostic
}

// Concerns reports whether Admit has anything to say about a kind.
func Concerns(apiVersion, kindName string) bool {
	if strings.HasPrefix(apiVersion, v1alpha1.GroupVersion.Group+"/") {
		// A misspelt set must not pass for one that was removed.
		return kindName != "ReleasePlan"
	}
	return strings.Contains(apiVersion, "toolkit."+fluxDomain) ||
		slices.ContainsFunc(repositoryKinds, func(k kind) bool { return strings.EqualFold(k.Kind, kindName) })
}

// Prepare compiles the rules of some kinds, which Admit would otherwise do when it first meets each.
func Prepare(kindNames ...string) {
	for _, k := range repositoryKinds {
		if !slices.Contains(kindNames, k.Kind) {
			continue
		}
		// Admit reports an error.
		if r, err := k.rules(); err == nil {
			r.expressions()
		}
	}
}

// Admit checks a draft and gives it its defaults, as Read does.
// It knows Flux's Kustomization and ArtifactGenerator too, and ServiceAccount. It changes the draft's content.
func (d Draft) Admit(namespace string) Admission {
	var admission Admission
	head := &unstructured.Unstructured{Object: d.Content}
	k, wrong := identify(head, repositoryKinds)
	if wrong != nil {
		diagnostic := Diagnostic{d.Places[:1].At(wrong.field), wrong.message}
		if k == nil {
			return Admission{Problems: []Diagnostic{diagnostic}}
		}
		admission.Removed = &diagnostic
		head.SetAPIVersion(k.GroupVersion().String())
	}
	if k == nil {
		return admission
	}
	c := &candidate{
		kind: *k, places: d.Places, content: d.Content, subject: d.Subject, tolerant: true, passed: d.Passed,
	}
	object, err := c.admit(namespace)
	if err != nil {
		c.problem("", "loading the schema: %v", err)
	}
	admission.Object, admission.Problems = object, slices.Concat(c.problems, c.tolerated)
	admission.BadName = c.badName
	slices.SortStableFunc(admission.Problems, compareDiagnostics)
	return admission
}

// NewSet returns a set of admitted objects, for its Reader.
func NewSet(objects []client.Object) *Set {
	set := &Set{objects: make(map[identity]located, len(objects))}
	for _, object := range objects {
		id := identity{object.GetObjectKind().GroupVersionKind().Kind, client.ObjectKeyFromObject(object)}
		set.objects[id] = located{object: object}
	}
	return set
}
