package values

import (
	"slices"

	"github.com/helmrun/helmrun/internal/release/decide"
)

// SecretLayer is what one Secret gave to the values.
type SecretLayer struct {
	// ID is that of its entry in spec.valuesFrom, if it has one.
	ID     string         `json:"id,omitempty"`
	Values map[string]any `json:"values"`
}

// Public returns a copy of the values with null in the place of each one that came from a Secret.
func (c Composed) Public() map[string]any {
	public := cloneMap(c.Values)
	for _, layer := range c.SecretLayers {
		erase(public, layer.Values)
	}
	return public
}

// PublicIn returns those of an earlier revision's values that are known not to have come from a Secret.
// A record does not say where each value came from. If the digests in its labels can't prove that either,
// only the values that are still the same and public count.
func (c Composed) PublicIn(earlier map[string]any, labels decide.ReleaseLabels) map[string]any {
	// With preserveValues, a record also has values from the sources of other revisions.
	if !labels.Sources.Known() || labels.Values != decide.ShortDigest(Digest(earlier)) {
		return c.Public()
	}
	public := cloneMap(earlier)
	for _, then := range labels.Sources.References() {
		given, known := c.secretsGiven(then, earlier)
		if !known {
			return c.Public()
		}
		erase(public, given)
	}
	return public
}

// secretsGiven finds the secret values that an entry of spec.valuesFrom gave to an earlier revision.
func (c Composed) secretsGiven(then decide.Reference, earlier map[string]any) (given map[string]any, known bool) {
	if then.Content == decide.NoContent {
		return nil, true
	}
	i := slices.IndexFunc(c.SecretLayers, func(layer SecretLayer) bool { return layer.ID == then.ID })
	if i < 0 {
		isConfigMap := slices.ContainsFunc(c.Sources.References(), func(now decide.Reference) bool {
			return now.ID == then.ID && now.Content != ""
		})
		return nil, isConfigMap
	}
	// The Secret is either unchanged, or has the same keys with other values.
	now := c.SecretLayers[i].Values
	for _, candidate := range []map[string]any{stored(now), withKeysOf(now, earlier)} {
		if contentDigest(candidate) == then.Content {
			return candidate, true
		}
	}
	return nil, false
}

// withKeysOf returns the part of values that has the keys of shape.
func withKeysOf(shape, values map[string]any) map[string]any {
	part := map[string]any{}
	for key, value := range shape {
		other, found := values[key]
		nestedShape, isMap := value.(map[string]any)
		nested, _ := other.(map[string]any)
		switch {
		case found && isMap:
			part[key] = withKeysOf(nestedShape, nested)
		case found:
			part[key] = other
		}
	}
	return part
}

// erase puts null, in place, wherever value has the same scalar as secret. It returns the result.
func erase(value, secret any) any {
	switch value := value.(type) {
	case map[string]any:
		secrets, _ := secret.(map[string]any)
		for key, item := range secrets {
			if current, found := value[key]; found {
				value[key] = erase(current, item)
			}
		}
		return value
	case []any:
		secrets, _ := secret.([]any)
		for i := range min(len(value), len(secrets)) {
			value[i] = erase(value[i], secrets[i])
		}
		return value
	}
	if value == secret {
		return nil
	}
	return value
}
