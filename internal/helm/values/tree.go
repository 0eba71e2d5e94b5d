package values

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/kube/manifest"
)

var errNotMap = errors.New("it is not a YAML map")

// parse reads a values file as Helm does, so that every number is a float64.
func parse(data string, limit int64) (map[string]any, error) {
	// Aliases share their strings here, but not once they are JSON: weigh them first.
	var shared any
	if err := yamlv2.Unmarshal([]byte(data), &shared); err != nil {
		return nil, fmt.Errorf("it %w", manifest.InvalidYAML(err))
	}
	if _, isMap := shared.(map[any]any); !isMap && shared != nil {
		return nil, fmt.Errorf("%w: to use it as one value, set targetPath", errNotMap)
	}
	if weigh(shared, limit) > limit {
		return nil, tooLarge(limit)
	}
	var parsed map[string]any
	if err := yaml.Unmarshal([]byte(data), &parsed); err != nil {
		return nil, errors.New(
			"it has a key or number that Helm can't store, such as a null key or .inf: put it in quotes",
		)
	}
	return parsed, nil
}

// weigh estimates a value's size as JSON. It stops counting once past limit.
func weigh(value any, limit int64) int64 {
	total := int64(2)
	fits := func(child any) bool {
		total += weigh(child, limit-total) + 1
		return total <= limit
	}
	switch value := value.(type) {
	case string:
		total += int64(len(value))
	case []any:
		for _, item := range value {
			if !fits(item) {
				break
			}
		}
	case map[string]any:
		for key, item := range value {
			if !fits(key) || !fits(item) {
				break
			}
		}
	case map[any]any:
		for key, item := range value {
			if !fits(key) || !fits(item) {
				break
			}
		}
	default:
		total = int64(len("null"))
	}
	return total
}

func cloneMap(values map[string]any) map[string]any {
	if values == nil {
		return map[string]any{}
	}
	return runtime.DeepCopyJSON(values)
}

// mergeBeneath merges src into dst, except where inline has a value. There dst keeps what it has: the inline value, or
// that of a targetPath. Maps merge; lists, scalars and nulls replace.
func mergeBeneath(dst, src, inline map[string]any) {
	for key, value := range src {
		from, fromMap := value.(map[string]any)
		into, intoMap := dst[key].(map[string]any)
		over, covered := inline[key]
		overMap, coveredByMap := over.(map[string]any)
		switch {
		case covered && !coveredByMap:
		case fromMap && intoMap:
			mergeBeneath(into, from, overMap)
		case !covered:
			dst[key] = value
		case !fromMap && intoMap:
			// The value wipes out what earlier entries put in this map, and the inline map then replaces it.
			dst[key] = cloneMap(overMap)
		}
	}
}

// scalars appends the strings and numbers in value, as a template might print them.
func scalars(found []string, value any) []string {
	switch value := value.(type) {
	case string:
		if strings.TrimSpace(value) != "" {
			found = append(found, value)
		}
	case int64:
		found = append(found, strconv.FormatInt(value, 10))
	case float64:
		found = append(found, fmt.Sprint(value), strconv.FormatFloat(value, 'f', -1, 64))
	case []any:
		for _, item := range value {
			found = scalars(found, item)
		}
	case map[string]any:
		for _, item := range value {
			found = scalars(found, item)
		}
	}
	return found
}
