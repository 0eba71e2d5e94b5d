package apply

import (
	"cmp"
	"encoding/base64"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// serversMetadata is what the API server writes. A chart has it if it copies an object that lookup has read.
var serversMetadata = []string{"resourceVersion", "uid", "generation", "creationTimestamp", "managedFields"}

// normalize returns a copy of a manifest's object that names each field as the API server stores it.
// Otherwise, dropping the field from the manifest would leave the stored one behind.
func normalize(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	for _, field := range serversMetadata {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	if object.GroupVersionKind() == corev1.SchemeGroupVersion.WithKind("Secret") {
		foldStringData(object.Object)
	}
	visitMaps(object.Object, schemaOf(object), func(fields map[string]any, s fieldSchema) {
		fillNullStrings(fields, s)
		// The server copies each of these two to the other.
		name, _ := fields["serviceAccountName"].(string)
		alias, _ := fields["serviceAccount"].(string)
		if name = cmp.Or(name, alias); name != "" && s.goType == reflect.TypeFor[corev1.PodSpec]() {
			fields["serviceAccountName"], fields["serviceAccount"] = name, name
		}
	})
	return object
}

func foldStringData(secret map[string]any) {
	texts, _ := secret["stringData"].(map[string]any)
	data, isMap := secret["data"].(map[string]any)
	if len(texts) == 0 || !isMap && secret["data"] != nil {
		return
	}
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range texts {
		// Anything but a string stays where it is, for the API server to refuse.
		if text, isText := value.(string); isText || value == nil {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			delete(texts, key)
		}
	}
	secret["data"] = data
	if len(texts) == 0 {
		delete(secret, "stringData")
	}
}

// fillNullStrings makes an empty string of a label or a data key that has no value, as creating the object does.
func fillNullStrings(fields map[string]any, s fieldSchema) {
	if !s.hasFreeKeys() {
		return
	}
	for key, value := range fields {
		if value == nil {
			fields[key] = ""
		}
	}
}

// withoutNulls returns a copy of an object without the nulls that mean nothing. In a custom resource, one may.
func withoutNulls(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	visitMaps(object.Object, schemaOf(object), func(fields map[string]any, s fieldSchema) {
		for key, value := range fields {
			if value == nil && s.goType != nil {
				delete(fields, key)
			}
		}
	})
	return object
}

// visitMaps calls visit for each map in a value, from the top down.
func visitMaps(value any, s fieldSchema, visit func(map[string]any, fieldSchema)) {
	switch value := value.(type) {
	case map[string]any:
		visit(value, s)
		for key, child := range value {
			visitMaps(child, s.field(key), visit)
		}
	case []any:
		for _, item := range value {
			visitMaps(item, s.item(), visit)
		}
	}
}
