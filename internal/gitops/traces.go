package gitops

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/platform/redact"
)

var reference = regexp.MustCompile(`\$\{[^{}]*\}`)

// traces returns the forms that Secrets' values take in an object, where a search for the values themselves would
// miss them. An expression may cut one or change its case, YAML may unquote or split it, and a short one is lost in
// its line.
func (v *variables) traces(content map[string]any, guesses map[string]string) (found []string) {
	eval := func(text string) (result string, secret bool) {
		// Text that can't be evaluated apart gives nothing.
		result, _ = envsubst.Eval(text, func(name string) (string, bool) {
			given, known := v.Values[name]
			if secret = secret || given.Secret; !known {
				return guesses[name], true
			}
			return given.Value, true
		})
		return strings.TrimSpace(result), secret
	}
	for _, text := range scalars(content, true) {
		for line := range strings.Lines(text) {
			for _, one := range reference.FindAllString(line, -1) {
				value, secret := eval(one)
				if !secret || value == "" || value == "true" || value == "false" {
					continue
				}
				found = append(found, readings(value)...)
				if whole, _ := eval(line); whole != "" && strings.Contains(redact.New(value).String(whole), value) {
					found = append(found, readings(whole)...)
				}
			}
		}
	}
	return found
}

// readings returns a text, and the values that it has as YAML.
func readings(text string) []string {
	var value any
	_ = yaml.Unmarshal([]byte(text), &value) // It need not be YAML.
	return append(scalars(value, false), text)
}

// scalars lists the texts and numbers in a value.
func scalars(value any, withKeys bool) (all []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if all = append(all, scalars(item, withKeys)...); withKeys {
				all = append(all, key)
			}
		}
	case []any:
		for _, item := range value {
			all = append(all, scalars(item, withKeys)...)
		}
	case string:
		return []string{value}
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	}
	return all
}
