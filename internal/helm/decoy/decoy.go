// Package decoy makes stand-ins for values from Secrets.
//
// A masker finds a value as it is, and in its usual encodings. It can't find one that is short, or that a template
// has cut, changed or hashed. So a chart is also rendered with decoys, and whatever then differs came from a Secret.
// A decoy can be turned back into its value, so nothing that was rendered with decoys may be shown.
package decoy

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode"

	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

// Text changes each letter and digit to another of its class, so that a decoy passes most checks that the text does.
func Text(text string) string {
	decoy := strings.Map(shift, text)
	if decoy == text && strings.TrimSpace(text) != "" {
		return strings.Repeat("x", len(text)) // It has only punctuation.
	}
	return decoy
}

func shift(r rune) rune {
	for _, class := range [][2]rune{{'a', 'f'}, {'g', 'z'}, {'A', 'F'}, {'G', 'Z'}, {'1', '9'}} {
		if class[0] <= r && r <= class[1] {
			return class[0] + (r-class[0]+1)%(class[1]-class[0]+1)
		}
	}
	switch {
	case r == '0':
		return '1'
	case unicode.IsLetter(r):
		return 'x'
	}
	return r
}

// Scalar returns the decoy of a string or a number. A boolean has none: the chart would make other objects.
func Scalar(value any) any {
	switch value := value.(type) {
	case string:
		return Text(value)
	case int64:
		return value + 1
	case float64:
		if value+1 == value {
			return value / 2
		}
		return value + 1
	}
	return value
}

// Values returns a copy of values with a decoy for each one that public does not have in the same place.
func Values(values, public map[string]any) map[string]any {
	return Replace(values, public, func(value any, secret bool) any {
		if secret {
			return Scalar(value)
		}
		return value
	})
}

// Replace is Values with a choice of decoys: with is given every scalar, and returns what takes its place.
func Replace(values, public map[string]any, with func(value any, secret bool) any) map[string]any {
	replaced := make(map[string]any, len(values))
	for key, value := range values {
		replaced[key] = replace(value, public[key], with)
	}
	return replaced
}

func replace(value, public any, with func(any, bool) any) any {
	switch value := value.(type) {
	case map[string]any:
		others, _ := public.(map[string]any)
		return Replace(value, others, with)
	case []any:
		others, _ := public.([]any)
		replaced := make([]any, len(value))
		for i, item := range value {
			var other any
			if i < len(others) {
				other = others[i]
			}
			replaced[i] = replace(item, other, with)
		}
		return replaced
	}
	return with(value, value != nil && value != public)
}

// Secrets returns an API server's answer with decoys for the data of the Secret, or of the list of Secrets, in it.
func Secrets(answer []byte) ([]byte, error) {
	var object map[string]any
	if err := json.Unmarshal(answer, &object); err != nil {
		return nil, err
	}
	var secrets []any
	switch object["kind"] {
	case "Secret":
		secrets = []any{object}
	case "SecretList":
		secrets, _ = object["items"].([]any)
	default:
		return answer, nil
	}
	for _, item := range secrets {
		secret, _ := item.(map[string]any)
		data, _ := secret["data"].(map[string]any)
		for key, value := range data {
			encoded, _ := value.(string)
			decoded, _ := base64.StdEncoding.DecodeString(encoded) // The API server has encoded it.
			data[key] = base64.StdEncoding.EncodeToString([]byte(Text(string(decoded))))
		}
		// kubectl keeps a copy of the data here.
		metadata, _ := secret["metadata"].(map[string]any)
		annotations, _ := metadata["annotations"].(map[string]any)
		delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	}
	return json.Marshal(object)
}

// MaskMessage masks secrets in the error message of a render, and the words that read otherwise with decoys.
func MaskMessage(message, withDecoys string, secrets []string) string {
	mask := redact.New(secrets...)
	message = mask.String(message)
	for _, secret := range secrets {
		mask.Add(Text(secret))
	}
	masked, _ := diff.Blend(message, mask.String(withDecoys), redact.Mask).(string)
	return masked
}
