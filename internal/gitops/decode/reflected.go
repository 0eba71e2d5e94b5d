package decode

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const durationPattern = `^([0-9]+(\.[0-9]+)?` + durationUnits + `|h))+$`

// reflectedKind describes a kind whose CRD helmrun does not carry by its Go type, which gives its fields and their
// types.
func reflectedKind[T any, P interface {
	*T
	client.Object
}](version schema.GroupVersion, required ...string) kind {
	t := reflect.TypeFor[T]()
	return kind{
		version.WithKind(t.Name()),
		func() client.Object { return P(new(T)) },
		sync.OnceValues(func() (*rules, error) {
			root := propsOf(t)
			for _, path := range required {
				require(&root, strings.Split(path, "."))
			}
			return compileObject(&root)
		}),
	}
}

func require(at *props, path []string) {
	if at.Items != nil {
		at = at.Items.Schema
	}
	if len(path) == 1 {
		at.Required = append(at.Required, path[0])
		return
	}
	inner := at.Properties[path[0]]
	require(&inner, path[1:])
	at.Properties[path[0]] = inner
}

func propsOf(t reflect.Type) props {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[metav1.Duration]():
		return props{Type: "string", Pattern: durationPattern}
	case kind == reflect.Pointer:
		return propsOf(t.Elem())
	case kind == reflect.String:
		return textProps
	case kind == reflect.Bool:
		return props{Type: "boolean"}
	case kind == reflect.Slice:
		return props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(propsOf(t.Elem()))}}
	case kind == reflect.Map:
		return props{
			Type:                 "object",
			AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(propsOf(t.Elem()))},
		}
	case kind == reflect.Struct:
		return propsOfStruct(t)
	case reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint():
		return props{Type: "integer"}
	default:
		return props{XPreserveUnknownFields: new(true)}
	}
}

func propsOfStruct(t reflect.Type) props {
	object := props{Type: "object", Properties: map[string]props{}}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(object.Properties, propsOf(field.Type).Properties)
		case field.IsExported() && name != "" && name != "-":
			object.Properties[name] = propsOf(field.Type)
		}
	}
	return object
}

// Errors explains why a document can't be decoded into a T: its fields that T lacks, and its values of the wrong
// type. It changes content. subject begins each message.
func Errors[T any](subject string, content map[string]any, place Location) []Diagnostic {
	r, err := compile(new(propsOf(reflect.TypeFor[T]())))
	if err != nil {
		return nil
	}
	c := &candidate{subject: subject, places: Locations{place}, content: content, schema: r.structure}
	c.dropNulls()
	c.checkShape(validation.ValidateCustomResource(nil, content, r.values))
	slices.SortStableFunc(c.problems, compareDiagnostics)
	return c.problems
}
