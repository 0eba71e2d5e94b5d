package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

// escapedForms returns value and its spellings inside quotes and URLs.
func escapedForms(value string) []string {
	forms := []string{
		value,
		url.QueryEscape(value),
		url.PathEscape(value),
		url.User(value).String(),
		strings.ReplaceAll(value, "'", "''"), // YAML's single quotes
	}
	for _, quoted := range []string{
		unwrap(strconv.Quote(value)),
		unwrap(strconv.QuoteToASCII(value)),
		jsonQuoted(value, true),
		jsonQuoted(value, false),
	} {
		// The API server's errors quote a patch, which is JSON already.
		forms = append(forms, quoted, unwrap(strconv.Quote(quoted)))
	}
	return forms
}

func jsonQuoted(value string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // A string always encodes.
	return unwrap(strings.TrimSuffix(out.String(), "\n"))
}

func unwrap(quoted string) string { return quoted[1 : len(quoted)-1] }

// base64Forms returns value's own encodings, and what it looks like at each alignment within a longer encoded text.
func base64Forms(value string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), value...))
			// A character holds 6 bits. Those at the edges also depend on the value's neighbours.
			first, last := (offset*8+5)/6, (offset+len(value))*8/6
			forms = append(forms, encoded[first:last], encoded[first:], strings.TrimRight(encoded[first:], "="))
		}
	}
	return forms
}
