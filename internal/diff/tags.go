package diff

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A tag is text that counts in a comparison, and is left out of its result. No chart can foresee one.
var (
	tagKey   = []byte(rand.Text())
	tagStart = " " + strings.ToLower(rand.Text())
	anyTag   = regexp.MustCompile(tagStart + `[0-9a-f]{16}`)
)

// Random stands for what a chart makes anew in each render. See Blend.
var Random = Tag("(random)", "")

// Tag returns text that is shown as shown, and differs from another such text if hidden does.
func Tag(shown, hidden string) string {
	mac := hmac.New(sha256.New, tagKey)
	mac.Write([]byte(hidden))
	return shown + tagStart + hex.EncodeToString(mac.Sum(nil)[:8])
}

// Untag returns a text as a change shows it.
func Untag(text string) string {
	if !strings.Contains(text, tagStart) {
		return text
	}
	return anyTag.ReplaceAllString(text, "")
}

// MapStrings returns a copy of a decoded value, with change applied to its strings and keys.
func MapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = MapStrings(item, change)
		}
		return list
	case map[string]any:
		entries := make(map[string]any, len(value))
		for key, item := range value {
			entries[change(key)] = MapStrings(item, change)
		}
		return entries
	}
	return value
}

// untagged hides a field that differs only by its tags.
func (f Field) untagged() Field {
	f.Path, f.Before, f.After = Untag(f.Path), MapStrings(f.Before, Untag), MapStrings(f.After, Untag)
	for i := range f.Lines {
		f.Lines[i].Text = Untag(f.Lines[i].Text)
	}
	if f.Action == Changed && f.Before != nil && reflect.DeepEqual(f.Before, f.After) {
		f.Before, f.After, f.Hidden = nil, nil, true
	}
	return f
}

func holdsRandom(value any) bool {
	if secret, ok := value.(sealed); ok {
		value = secret.value
	}
	return strings.Contains(encode(value), Random)
}

// HoldsRandom says whether any change is of something that is partly Random. More renders may then show that it is none.
func HoldsRandom(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.random })
}

// fits says whether applied is what pattern could have been, with anything in the place of Random.
func fits(applied, pattern any) bool {
	if secret, ok := pattern.(sealed); ok {
		other, _ := applied.(sealed)
		applied, pattern = other.value, secret.value
	}
	text, isText := applied.(string)
	want, _ := pattern.(string)
	parts := strings.Split(want, Random)
	if !isText || len(parts) == 1 {
		return want == Random && applied != nil
	}
	text, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		var found bool
		_, text, found = strings.Cut(text, part)
		ok = ok && found
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}
