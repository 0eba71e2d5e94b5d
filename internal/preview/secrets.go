package preview

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/helmrun/helmrun/internal/redact"
)

// secrets is what a release took from Secrets.
//
// A masker finds those values as they are, and in their usual encodings. It can't find one that is short, or that a
// template has cut, changed or hashed. So the release is also rendered with decoys, and whatever then differs is wiped.
type secrets struct {
	mask *redact.Masker
	// decoys are the release's values with others in the place of the secret ones. decoyMask masks both.
	decoys    map[string]any
	decoyMask *redact.Masker
	// always masks the values that may be in the objects even with decoys.
	always *redact.Masker
}

// findSecrets returns nil if there are none. public are the values as they would be without the Secrets of valuesFrom.
// encrypted says that some of those hold placeholders, which are no secret.
func findSecrets(j *job, public map[string]any, encrypted bool) *secrets {
	substituted := j.side.repo.SecretValues
	if !j.values.FromSecret && len(substituted) == 0 {
		return nil
	}
	f := finder{substituted: substituted, mask: j.side.mask, encrypted: encrypted}
	decoys, _ := f.replace(j.values.Values, public).(map[string]any)
	known := slices.DeleteFunc(slices.Clone(j.values.Secrets), f.isPlaceholder)
	// Substitution also reaches names and patches.
	rest, _ := json.Marshal([]any{j.hr.Namespace, j.hr.Name, j.hr.Spec}) // It was decoded from JSON.
	if len(known)+len(f.decoys) == 0 && f.mask.String(string(rest)) == string(rest) && !f.other {
		return nil
	}
	always := append(slices.DeleteFunc(slices.Clone(known), func(text string) bool { return slices.Contains(f.decoys, shift(text)) && shift(text) != text }), substituted...)
	known = append(known, substituted...)
	for _, text := range known {
		f.decoys = append(f.decoys, shift(text))
	}
	return &secrets{mask: redact.New(known...), decoys: decoys, decoyMask: redact.New(append(known, f.decoys...)...), always: redact.New(always...)}
}

type finder struct {
	substituted []string
	mask        *redact.Masker
	encrypted   bool
	decoys      []string
	// other is set for something from a Secret that has no decoy: a switch, or a key.
	other bool
}

func (f *finder) isPlaceholder(text string) bool {
	return f.encrypted && strings.HasPrefix(text, placeholderPrefix)
}

func (f *finder) replace(value, public any) any {
	switch value := value.(type) {
	case map[string]any:
		others, _ := public.(map[string]any)
		replaced := make(map[string]any, len(value))
		for key, item := range value {
			f.other = f.other || f.mask.String(key) != key
			replaced[key] = f.replace(item, others[key])
		}
		return replaced
	case []any:
		others, _ := public.([]any)
		others = append(slices.Clip(others), make([]any, len(value))...)
		replaced := make([]any, len(value))
		for i, item := range value {
			replaced[i] = f.replace(item, others[i])
		}
		return replaced
	case string:
		return f.text(value, value != public && !f.isPlaceholder(value))
	case int64:
		if f.text(strconv.FormatInt(value, 10), value != public) != strconv.FormatInt(value, 10) {
			return value + 1
		}
	case float64:
		if text := strconv.FormatFloat(value, 'f', -1, 64); f.text(text, value != public) != text {
			return value + 1
		}
	default:
		f.other = f.other || value != nil && value != public
	}
	return value
}

func (f *finder) text(text string, secret bool) string {
	decoy := text
	if secret || slices.Contains(f.substituted, text) {
		decoy = shift(text)
	} else if f.mask.String(text) != text {
		for _, value := range f.substituted {
			if f.mask.String(value) != value {
				decoy = strings.ReplaceAll(decoy, value, shift(value))
			}
		}
		// It may hold the value encoded, which only the masker finds.
		f.other = true
	}
	if f.other = f.other || secret; decoy != text {
		f.decoys = append(f.decoys, shift(text))
	}
	return decoy
}

// shift changes each letter and digit to another of its class, so that a decoy passes most checks that the text does.
func shift(text string) string {
	return strings.Map(func(r rune) rune {
		for _, class := range [][2]rune{{'a', 'f'}, {'g', 'z'}, {'A', 'F'}, {'G', 'Z'}, {'1', '9'}} {
			if class[0] <= r && r <= class[1] {
				return class[0] + (r-class[0]+1)%(class[1]-class[0]+1)
			}
		}
		if r == '0' {
			return '1'
		} else if unicode.IsLetter(r) {
			return 'x'
		}
		return r
	}, text)
}
