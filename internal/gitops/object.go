package gitops

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/gitops/decode"
	"github.com/helmrun/helmrun/internal/gitops/kustomize"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

// object is what has become of one document. It does not change once it is made.
type object struct {
	// id is zero for one that turned out to have no bearing on releases.
	id     ID
	places decode.Locations
	// value is nil for an object that its problems make unusable, and for a Secret that is only to be produced.
	value client.Object
	// digest covers the content, without the labels that name its Kustomization.
	digest digest
	// passed covers all that was checked. It is zero if that had a problem.
	passed digest
	hiding Hiding
	// keys are those that a produced Secret is known to get.
	keys []string
	// path is a Kustomization's spec.path, which is known even if it has problems.
	path string
	// secrets are the values of Secrets that were substituted into it, and what they became.
	secrets            []string
	problems, warnings []Problem
}

func (o *object) failed() bool { return o.value == nil && o.hiding != Produced }

func (o *object) position() decode.Position { return o.places[0].Position() }

func (o *object) kustomization() *kustomizev1.Kustomization {
	k, _ := o.value.(*kustomizev1.Kustomization)
	return k
}

// gitRepository returns nil for any other object, and for none.
func (o *object) gitRepository() *sourcev1.GitRepositorySpec {
	if o == nil {
		return nil
	}
	if git, ok := o.value.(*sourcev1.GitRepository); ok {
		return &git.Spec
	}
	return nil
}

// applier is what happens to objects between a build and the cluster.
type applier struct {
	*walk
	dialect decode.Dialect
	// owner is nil for objects that no Kustomization applies, and variables if there is no substitution.
	owner     *kustomizev1.Kustomization
	variables *variables
}

func (a *applier) apply(built kustomize.Object) *object {
	o := &object{places: built.Places}
	value, err := a.dialect.Value(built.Node)
	content, _ := value.(map[string]any)
	if err != nil {
		o.id = ID{
			decode.Text(built.Node, "kind"),
			cmp.Or(decode.Text(built.Node, "metadata", "namespace"), a.Namespace),
			decode.Text(built.Node, "metadata", "name"),
		}
		o.fail(o.position(), true, "%v", err)
		return o
	}
	if standIn(content) {
		o.hiding = Encrypted
	}
	a.identify(o, content)
	if a.variables != nil {
		if content = a.variables.substitute(o, content); content == nil {
			return o
		}
		a.identify(o, content)
	}
	if head := (unstructured.Unstructured{Object: content}); produces(head.GetAPIVersion(), head.GetKind()) {
		describeProduct(o, head)
	} else {
		a.admit(o, content)
	}
	return o
}

func (a *applier) identify(o *object, content map[string]any) {
	head := unstructured.Unstructured{Object: content}
	o.id = ID{head.GetKind(), cmp.Or(head.GetNamespace(), a.Namespace), head.GetName()}
	if o.id.Kind == kustomizev1.KustomizationKind {
		path, _, _ := unstructured.NestedString(content, "spec", "path")
		o.path = kustomize.Folder(path)
	}
}

// fail adds a problem of the object's. It hides others if the object leads to them, or may not have its real name.
func (o *object) fail(at decode.Position, hides bool, format string, args ...any) {
	problem := problemAt(at, o.id, "%s %s: %s", o.id.Kind, o.id.Name, fmt.Sprintf(format, args...))
	problem.Hides = hides
	o.problems = append(o.problems, problem)
}

func (a *applier) admit(o *object, content map[string]any) {
	head := unstructured.Unstructured{Object: content}
	homeless := head.GetNamespace() == ""
	if a.owner != nil && a.owner.Spec.CommonMetadata != nil {
		addMetadata(content, "labels", a.owner.Spec.CommonMetadata.Labels)
		addMetadata(content, "annotations", a.owner.Spec.CommonMetadata.Annotations)
	}
	text, _ := json.Marshal([]any{a.Namespace, content})
	o.digest = sha256.Sum256(text)
	if a.owner != nil {
		group := kustomizev1.GroupVersion.Group
		addMetadata(content, "labels", map[string]string{
			group + "/name":      a.owner.Name,
			group + "/namespace": a.owner.Namespace,
		})
		text = fmt.Append(text, a.owner.Namespace, "/", a.owner.Name)
	}
	checked := sha256.Sum256(text)
	admit := func() decode.Admission {
		return decode.Draft{
			Content: runtime.DeepCopyJSON(content),
			Places:  o.places,
			Passed:  a.passed[checked],
		}.Admit(a.Namespace)
	}
	admission := a.Cache.admitted.Get(checked, admit)
	if len(admission.Problems) > 0 || admission.Removed != nil {
		// The positions may be those of a twin.
		admission = admit()
	} else {
		o.passed = checked
	}
	if o.value = admission.Object; o.value == nil && len(admission.Problems) == 0 {
		o.id = ID{}
		return
	}
	hides := !slices.Contains(
		[]string{"HelmRelease", secretKind, configMapKind, "HelmRepository", "HelmChart", "ServiceAccount"},
		o.id.Kind,
	)
	for _, diagnostic := range admission.Problems {
		o.problems = append(o.problems, Problem{
			Diagnostic: diagnostic,
			Object:     o.id,
			Hides:      o.failed() && (hides || admission.BadName),
		})
	}
	if admission.Removed != nil && a.AllowRemovedAPIs {
		o.warnings = append(o.warnings, Problem{Diagnostic: *admission.Removed, Object: o.id})
	} else if admission.Removed != nil {
		o.problems = append(
			o.problems,
			problemAt(admission.Removed.Position, o.id, "%s, or pass --allow-removed-apis", admission.Removed.Message),
		)
	}
	if homeless && a.owner != nil {
		o.warnings = append(
			o.warnings,
			problemAt(o.position(), o.id, "%s %s has no namespace, so %s is assumed. Flux would refuse it: "+
				"give it one, or give Kustomization %s a "+
				"targetNamespace", o.id.Kind, o.id.Name, a.Namespace, a.owner.Name),
		)
	}
}

// addMetadata leaves alone what is malformed, for Admit to report.
func addMetadata(content map[string]any, field string, pairs map[string]string) {
	metadata, ok := content["metadata"].(map[string]any)
	old, isMap := metadata[field].(map[string]any)
	if !ok || len(pairs) == 0 || !isMap && metadata[field] != nil {
		return
	}
	all := map[string]any{}
	maps.Copy(all, old)
	for key, value := range pairs {
		all[key] = value
	}
	metadata[field] = all
}
