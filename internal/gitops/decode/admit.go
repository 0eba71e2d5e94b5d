package decode

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// candidate is an object on its way through what an API server does when it creates one.
type candidate struct {
	kind
	// subject begins each message. It is the kind and name if empty.
	subject  string
	places   Locations
	content  map[string]any
	schema   *structural.Structural
	problems Problems
	// tolerant keeps problems that leave an object's meaning clear apart, in tolerated.
	tolerant  bool
	tolerated Problems
	// passed is Draft.Passed.
	passed bool
	// badName is Admission.BadName.
	badName bool
}

func (c *candidate) problem(path, format string, args ...any) {
	c.badName = c.badName || path == "metadata.name" || path == "metadata.namespace"
	name, _, _ := unstructured.NestedString(c.content, "metadata", "name")
	subject := cmp.Or(c.subject, strings.TrimSpace(c.Kind+" "+name))
	c.problems = append(c.problems, Diagnostic{c.places.At(path), subject + ": " + fmt.Sprintf(format, args...)})
}

// admit returns the object, or nil if it has problems. Each check runs only on what the ones before it have passed,
// so that one mistake is reported once.
func (c *candidate) admit(namespace string) (client.Object, error) {
	r, err := c.rules()
	if err != nil {
		return nil, err
	}
	c.schema = r.structure
	delete(c.content, "status")
	c.dropNulls()
	defaulting.Default(c.content, c.schema)
	if c.passed {
		c.checkMetadata(namespace)
		return c.typed(), nil
	}
	errs := validation.ValidateCustomResource(nil, c.content, r.values)
	for _, check := range []func(){
		c.checkData,
		func() { c.checkShape(errs) },
		func() { c.checkValues(append(errs, listtype.ValidateListSetsAndMaps(nil, c.schema, c.content)...)) },
		func() {
			c.checkMetadata(namespace)
			errs, _ := r.expressions().Validate(context.Background(), nil, c.schema, c.content, nil,
				celconfig.RuntimeCELCostBudget)
			c.invalid(errs)
		},
	} {
		if check(); len(c.problems) > 0 {
			return nil, nil
		}
	}
	return c.typed(), nil
}

func (c *candidate) dropNulls() { defaulting.PruneNonNullableNullsWithoutDefaults(c.content, c.schema) }

// checkShape reports values of the wrong type among errs, and fields that don't exist.
func (c *candidate) checkShape(errs field.ErrorList) {
	mistyped := slices.DeleteFunc(slices.Clone(errs), func(err *field.Error) bool {
		return err.Type != field.ErrorTypeTypeInvalid
	})
	c.invalid(mistyped)
	unknown := pruning.PruneWithOptions(
		c.content, c.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true},
	)
	_, _, inMetadata, _ := objectmeta.GetObjectMetaWithOptions(c.content, objectmeta.ObjectMetaOptions{
		DropMalformedFields: true, ReturnUnknownFieldPaths: true,
	})
	for _, path := range append(unknown, inMetadata...) {
		within := func(err *field.Error) bool {
			return strings.HasPrefix(path, err.Field+".") || strings.HasPrefix(path, err.Field+"[")
		}
		if !slices.ContainsFunc(mistyped, within) {
			c.unknown(path)
		}
	}
}

func (c *candidate) checkValues(errs field.ErrorList) {
	c.invalid(errs)
	unclear := func(err *field.Error) bool {
		return (err.Type != field.ErrorTypeRequired || err.Field != "spec.interval") &&
			!strings.HasSuffix(err.Field, ".targetPath")
	}
	if c.tolerant && !slices.ContainsFunc(errs, unclear) {
		c.tolerated, c.problems = c.problems, nil
	}
}

// checkData checks what the schema of a ConfigMap or Secret can't say.
func (c *candidate) checkData() {
	encoded := map[string]string{secretKind: "data", configMapKind: "binaryData"}[c.Kind]
	for _, name := range []string{"data", "stringData", "binaryData"} {
		entries, _ := c.content[name].(map[string]any)
		for key, value := range entries {
			text, _ := value.(string)
			path := name + "." + key
			if len(utilvalidation.IsConfigMapKey(key)) > 0 {
				c.problem(path, "a key of %s may hold only letters, digits and - _ . Check the indentation, "+
					"and that a space follows the colon",
					name)
			} else if _, err := base64.StdEncoding.DecodeString(text); err != nil && name == encoded {
				plain := map[string]string{secretKind: "stringData", configMapKind: "data"}[c.Kind]
				c.problem(path, "%s is not base64. Encode it, or move it to %s", path, plain)
			}
		}
	}
}

// checkMetadata also drops what a server would set, which is in a file that came from kubectl get.
func (c *candidate) checkMetadata(namespace string) {
	object := unstructured.Unstructured{Object: c.content}
	kept := &metav1.ObjectMeta{
		Name: object.GetName(), Namespace: cmp.Or(object.GetNamespace(), namespace), Generation: 1,
		Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
	}
	c.invalid(apivalidation.ValidateObjectMeta(kept, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")))
	if err := objectmeta.SetObjectMeta(c.content, kept); err != nil {
		c.problem("metadata", "its metadata can't be read")
	}
}

func (c *candidate) typed() client.Object {
	object := c.empty()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(c.content, object); err != nil {
		if c.Kind == secretKind {
			c.problem("", "its data can't be read")
		} else {
			c.problem("", "a value is out of range: %v", err)
		}
		return nil
	}
	if secret, ok := object.(*corev1.Secret); ok {
		foldStringData(secret)
	}
	return object
}

func foldStringData(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	secret.StringData, secret.Type = nil, cmp.Or(secret.Type, corev1.SecretTypeOpaque)
}
