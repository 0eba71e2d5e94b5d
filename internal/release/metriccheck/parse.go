package metriccheck

import (
	"encoding/json"
	"errors"

	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

// ParseSpec reads a MetricCheck's spec from YAML.
// An unknown field is an error, since a misspelt limit must not pass for none.
func ParseSpec(text string) (v1alpha1.MetricCheckSpec, error) {
	var parsed struct {
		v1alpha1.MetricCheckSpec
		// These take a number with or without quotes.
		Min json.Number `json:"min"`
		Max json.Number `json:"max"`
	}
	encoded, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return v1alpha1.MetricCheckSpec{}, err
	}
	unknown, err := kjson.UnmarshalStrict(encoded, &parsed)
	spec := parsed.MetricCheckSpec
	spec.Min, spec.Max = parsed.Min.String(), parsed.Max.String()
	return spec, errors.Join(append(unknown, err)...)
}
