package unknownfields

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"

	"github.com/helmrun/helmrun/internal/kube"
)

// fieldSchema is the part of an OpenAPI schema that says what the defaults are.
type fieldSchema struct {
	Default    any                       `json:"default"`
	Properties map[string]*fieldSchema   `json:"properties"`
	Items      *fieldSchema              `json:"items"`
	Kinds      []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
}

// publishedSchema reads the cluster's OpenAPI document. Unlike the CRD itself, that needs no permission.
func publishedSchema(ctx context.Context, cluster *kube.Cluster, kind schema.GroupVersionKind) (*fieldSchema, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(cluster.Config, cluster.HTTP)
	if err != nil {
		return nil, err
	}
	data, err := discoverer.RESTClient().Get().AbsPath("/openapi/v3/apis", kind.Group, kind.Version).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's OpenAPI document: %w", err)
	}
	var document struct {
		Components struct {
			Schemas map[string]*fieldSchema `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(data, &document); err != nil {
		return nil, fmt.Errorf("decoding the cluster's OpenAPI document: %w", err)
	}
	for _, candidate := range document.Components.Schemas {
		if slices.Contains(candidate.Kinds, metav1.GroupVersionKind(kind)) {
			return candidate, nil
		}
	}
	return nil, fmt.Errorf("the cluster's OpenAPI document lacks the kind %s", kind.Kind)
}

// removeField deletes the field at a path such as spec.valuesFrom[0].mode, and says whether it had its default.
func (s *fieldSchema) removeField(content map[string]any, path string) (wasDefault bool, err error) {
	step, rest, nested := strings.Cut(path, ".")
	name, index, inList := strings.Cut(strings.TrimSuffix(step, "]"), "[")
	value, field := content[name], s.Properties[name]
	if field == nil {
		// The document follows a change of the CRD after a moment.
		return false, fmt.Errorf("the cluster's OpenAPI document doesn't describe the field %s yet", name)
	}
	if !nested {
		delete(content, name)
		return field.Default != nil && reflect.DeepEqual(value, field.complete(field.Default)), nil
	}
	if inList {
		i, _ := strconv.Atoi(index)
		value, field = value.([]any)[i], field.Items
	}
	return field.removeField(value.(map[string]any), rest)
}

// complete returns value with the defaults of its own fields, as the API server stores it.
func (s *fieldSchema) complete(value any) any {
	fields, isObject := value.(map[string]any)
	if !isObject {
		return value
	}
	fields = maps.Clone(fields)
	for name, field := range s.Properties {
		if given, has := fields[name]; has {
			fields[name] = field.complete(given)
		} else if field.Default != nil {
			fields[name] = field.complete(field.Default)
		}
	}
	return fields
}
