package diff

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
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
// Keys that become the same are told apart by asterisks.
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
		return mapEntries(value, change)
	}
	return value
}

func mapEntries(entries map[string]any, change func(string) string) map[string]any {
	byKey := make(map[string][]any, len(entries))
	for key, item := range entries {
		key = change(key)
		byKey[key] = append(byKey[key], MapStrings(item, change))
	}
	changed := make(map[string]any, len(entries))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		items := byKey[key]
		slices.SortFunc(items, func(a, b any) int { return strings.Compare(encode(a), encode(b)) })
		for _, item := range items {
			for _, taken := changed[key]; taken; _, taken = changed[key] {
				key += "*"
			}
			changed[key] = item
		}
	}
	return changed
}

// untagged returns a field as it is shown. One that differs only by its tags is hidden or random.
func (f Field) untagged() Field {
	tagged := f
	f.Path, f.Before, f.After = Untag(f.Path), MapStrings(f.Before, Untag), MapStrings(f.After, Untag)
	f.Lines = slices.Clone(f.Lines)
	for i := range f.Lines {
		f.Lines[i].Text = Untag(f.Lines[i].Text)
	}
	if f.Action != Changed || f.Before == nil || !reflect.DeepEqual(f.Before, f.After) {
		return f
	}
	if f.Random = strings.Contains(encode(tagged.After), random); !f.Random {
		f.Before, f.After, f.Hidden = nil, nil, true
	}
	return f
}
