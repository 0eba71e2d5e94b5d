package preview

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/helmrun/helmrun/internal/helm/decoy"
	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/platform/redact"
)

// secrets is what a release took from Secrets.
//
// The release is also rendered with decoys, and whatever then differs is wiped.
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
	decoys := decoy.Replace(j.values.Values, public, f.replace)
	// Substitution reaches keys too, which have no decoys.
	diff.MapStrings(j.values.Values, func(text string) string {
		f.other = f.other || f.mask.String(text) != text
		return text
	})
	known := slices.DeleteFunc(slices.Clone(j.values.Secrets), f.isPlaceholder)
	// Substitution also reaches names and patches.
	rest, _ := json.Marshal([]any{j.hr.Namespace, j.hr.Name, j.hr.Spec}) // It was decoded from JSON.
	if len(known)+len(f.decoys) == 0 && f.mask.String(string(rest)) == string(rest) && !f.other {
		return nil
	}
	hasDecoy := func(text string) bool {
		return slices.Contains(f.decoys, decoy.Text(text)) && decoy.Text(text) != text
	}
	always := append(slices.DeleteFunc(slices.Clone(known), hasDecoy), substituted...)
	known = append(known, substituted...)
	for _, text := range known {
		f.decoys = append(f.decoys, decoy.Text(text))
	}
	return &secrets{
		mask:      redact.New(known...),
		decoys:    decoys,
		decoyMask: redact.New(append(known, f.decoys...)...),
		always:    redact.New(always...),
	}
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

// replace returns the decoy of a scalar. secret says that it came from a Secret in valuesFrom.
func (f *finder) replace(value any, secret bool) any {
	var number string
	switch value := value.(type) {
	case string:
		return f.text(value, secret && !f.isPlaceholder(value))
	case int64:
		number = strconv.FormatInt(value, 10)
	case float64:
		number = strconv.FormatFloat(value, 'f', -1, 64)
	default:
		f.other = f.other || secret
		return value
	}
	if f.text(number, secret) != number {
		return decoy.Scalar(value)
	}
	return value
}

func (f *finder) text(text string, secret bool) string {
	replaced := text
	if secret || slices.Contains(f.substituted, text) {
		replaced = decoy.Text(text)
	} else if f.mask.String(text) != text {
		for _, value := range f.substituted {
			if f.mask.String(value) != value {
				replaced = strings.ReplaceAll(replaced, value, decoy.Text(value))
			}
		}
		// It may hold the value encoded, which only the masker finds.
		f.other = true
	}
	if f.other = f.other || secret; replaced != text {
		f.decoys = append(f.decoys, decoy.Text(text))
	}
	return replaced
}
