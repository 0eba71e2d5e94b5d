package values

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// Composed is a release's values, without the chart's defaults.
type Composed struct {
	// Values holds numbers as Helm would: int64 from a targetPath, float64 from anywhere else.
	Values map[string]any `json:"values"`
	Digest string         `json:"digest"`
	// FromSecret is set if any Secret was used.
	FromSecret bool `json:"fromSecret,omitempty"`
	// Secrets holds the strings that came from Secrets, for masking.
	Secrets []string `json:"secrets,omitempty"`
	// SecretLayers says where in Values those are.
	SecretLayers []SecretLayer `json:"secretLayers,omitempty"`
	// Key is the UIDs of those Secrets: random text that the API server shows to whoever may read them.
	Key string `json:"key,omitempty"`
	// Sources has a digest of what spec.values and each entry of spec.valuesFrom gave.
	Sources decide.Sources `json:"sources,omitzero"`
	// Referenced is what each entry of spec.valuesFrom gave, and then each values file.
	// It is not passed from step to step.
	Referenced []map[string]any `json:"-"`
}

// Fingerprint is a digest of the values that may be shown to anyone.
// With Digest, a guess at a Secret's value could be checked.
func (c Composed) Fingerprint() string {
	if !c.FromSecret {
		return c.Digest
	}
	return decide.KeyedDigest(c.Key, c.Digest)
}

// Desired returns the desired state with these values and a chart.
func (c Composed) Desired(chart artifact.Chart) decide.Desired {
	return decide.Desired{Chart: chart, Values: c.Digest, Fingerprint: c.Fingerprint(), Sources: c.Sources}
}

type composedFields Composed

// MarshalJSON writes every float with a point. A template prints the float 1000000 as 1e+06 and the integer in full,
// so the two must stay apart.
func (c Composed) MarshalJSON() ([]byte, error) {
	if c.Values != nil {
		c.Values, _ = markFloats(c.Values).(map[string]any)
	}
	c.SecretLayers = slices.Clone(c.SecretLayers)
	for i, layer := range c.SecretLayers {
		c.SecretLayers[i].Values, _ = markFloats(layer.Values).(map[string]any)
	}
	return json.Marshal(composedFields(c))
}

// UnmarshalJSON reads numbers with a point as float64, and others as int64.
func (c *Composed) UnmarshalJSON(data []byte) error {
	return kjson.Unmarshal(data, (*composedFields)(c))
}

func markFloats(value any) any {
	switch value := value.(type) {
	case float64:
		text := strconv.FormatFloat(value, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return json.Number(text)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = markFloats(item)
		}
		return list
	case map[string]any:
		marked := make(map[string]any, len(value))
		for key, item := range value {
			marked[key] = markFloats(item)
		}
		return marked
	}
	return value
}

// Digest returns Flux's configDigest of values. It is the same before and after Helm stores them.
func Digest(values map[string]any) string {
	hash := sha256.New()
	if len(values) > 0 {
		encoder := yamlv2.NewEncoder(hash)
		// Neither can fail: a hash takes any write, and decoded JSON always encodes.
		_ = encoder.Encode(sorted(asStored(values)))
		_ = encoder.Close()
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// asStored returns values as Helm reads them back from its JSON record, where every number is a float64.
func asStored(values map[string]any) any {
	var stored any
	data, err := json.Marshal(values)
	if err != nil || json.Unmarshal(data, &stored) != nil {
		// Helm can't store these either. They still get a digest of their own.
		return fmt.Sprint(values)
	}
	return stored
}

// sorted puts keys in byte order, where the encoder would put a2 before a10.
func sorted(value any) any {
	switch value := value.(type) {
	case float64:
		// Flux writes a whole number as an integer, where the encoder would write 1e+06.
		if value == math.Trunc(value) && value >= math.MinInt64 && value < math.MaxInt64 {
			return int64(value)
		} else if value == math.Trunc(value) && value > 0 && value < math.MaxUint64 {
			return uint64(value)
		}
	case []any:
		for i, item := range value {
			value[i] = sorted(item)
		}
	case map[string]any:
		items := make(yamlv2.MapSlice, 0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, yamlv2.MapItem{Key: key, Value: sorted(value[key])})
		}
		return items
	}
	return value
}
