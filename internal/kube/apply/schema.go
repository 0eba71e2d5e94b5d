package apply

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	forkedjson "k8s.io/apimachinery/third_party/forked/golang/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// fieldSchema says how a field is merged. It comes from the tags of Kubernetes' Go types.
// It is zero for a field that has no Go type, as in the spec of a custom resource.
type fieldSchema struct {
	goType reflect.Type
	// mergesItems is set for a list whose items are matched by mergeKey, or by their value if that is empty.
	mergesItems bool
	mergeKey    string
	// isUnion is set for a struct whose fields exclude each other, as the sources of a volume do.
	isUnion bool
}

func schemaOf(object *unstructured.Unstructured) fieldSchema {
	if goType, builtIn := scheme.Scheme.AllKnownTypes()[object.GroupVersionKind()]; builtIn {
		return fieldSchema{goType: goType}
	}
	return fieldSchema{goType: reflect.TypeFor[metav1.PartialObjectMetadata]()}
}

// isBuiltIn says whether an object's kind has a Go type.
func isBuiltIn(object *unstructured.Unstructured) bool {
	return scheme.Scheme.Recognizes(object.GroupVersionKind())
}

func (s fieldSchema) is(kind reflect.Kind) bool { return s.goType != nil && s.goType.Kind() == kind }

// hasFreeKeys says whether the field is a map of texts, such as labels or a Secret's data.
func (s fieldSchema) hasFreeKeys() bool {
	return s.goType == reflect.TypeFor[map[string]string]() || s.goType == reflect.TypeFor[map[string][]byte]()
}

// field returns the schema of a struct's field, or of a map's entry.
func (s fieldSchema) field(name string) fieldSchema {
	if s.is(reflect.Map) {
		return fieldSchema{goType: withoutPointer(s.goType.Elem())}
	}
	if !s.is(reflect.Struct) {
		return fieldSchema{}
	}
	goType, strategies, mergeKey, err := forkedjson.LookupPatchMetadataForStruct(s.goType, name)
	if err != nil {
		return fieldSchema{}
	}
	return fieldSchema{
		goType:      withoutPointer(goType),
		mergesItems: slices.Contains(strategies, "merge"),
		mergeKey:    mergeKey,
		// A StatefulSet's and a DaemonSet's updateStrategy lack the tag that a Deployment's strategy has.
		isUnion: slices.Contains(strategies, "retainKeys") || name == "updateStrategy",
	}
}

// item returns the schema of a list's items.
func (s fieldSchema) item() fieldSchema {
	if !s.is(reflect.Slice) {
		return fieldSchema{}
	}
	return fieldSchema{goType: withoutPointer(s.goType.Elem()), isUnion: s.isUnion}
}

func withoutPointer(goType reflect.Type) reflect.Type {
	if goType.Kind() == reflect.Pointer {
		return goType.Elem()
	}
	return goType
}
