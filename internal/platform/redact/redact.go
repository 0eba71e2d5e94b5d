// Package redact removes known secret values from text.
package redact

import (
	"slices"
	"strings"
	"sync"
)

// Mask stands where a secret was. It says nothing of the secret's length.
const Mask = "***"

const (
	// shortest is the length below which a value is not masked.
	shortest = 4
	// distinctive is the length from which a value is masked even inside a longer word.
	distinctive = 8
)

// Masker masks values, their lines, and their base64, quoted and URL-escaped forms. It is safe for concurrent use.
//
// Masking a trivial value would garble messages, and the gaps would give the value away. So a value of 8 bytes or
// more is masked everywhere; one of 4 to 7 bytes only where no letter or digit touches it; and a shorter one, or
// "true", "false" or "null", not at all. Each line of a value follows the same rule.
type Masker struct {
	mu sync.RWMutex
	// byStart holds the patterns under their first bytes, so that one pass over a text finds them all.
	byStart map[string][]pattern
	known   map[pattern]bool
}

type pattern struct {
	text      string
	wholeWord bool
}

// New returns a Masker of the given secrets.
func New(secrets ...string) *Masker {
	m := &Masker{}
	m.Add(secrets...)
	return m
}

// Add adds secrets to mask. It does nothing on a nil Masker.
func (m *Masker) Add(secrets ...string) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known, m.byStart = map[pattern]bool{}, map[string][]pattern{}
	}
	for _, secret := range secrets {
		m.add(secret)
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); line != secret {
				m.add(line)
			}
		}
	}
}

func (m *Masker) add(value string) {
	if trivial(value) {
		return
	}
	for _, text := range escapedForms(value) {
		m.remember(pattern{text: text, wholeWord: len(value) < distinctive})
	}
	for _, text := range base64Forms(value) {
		m.remember(pattern{text: text})
	}
}

func (m *Masker) remember(p pattern) {
	if len(p.text) < shortest || m.known[p] {
		return
	}
	m.known[p] = true
	start := p.text[:shortest]
	m.byStart[start] = append(m.byStart[start], p)
}

func trivial(value string) bool {
	value = strings.TrimSpace(value)
	return len(value) < shortest || slices.ContainsFunc([]string{"true", "false", "null"}, func(word string) bool {
		return strings.EqualFold(word, value)
	})
}

// String returns s with every secret masked. Secrets that overlap share one mask. A nil Masker masks nothing.
func (m *Masker) String(s string) string {
	if m == nil {
		return s
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	var out strings.Builder
	done := 0 // s[:done] is written or masked
	for i := 0; i+shortest <= len(s); i++ {
		for _, p := range m.byStart[s[i:i+shortest]] {
			end := i + len(p.text)
			if end <= done || !strings.HasPrefix(s[i:], p.text) || p.wholeWord && !standsAlone(s, i, end) {
				continue
			}
			if i >= done {
				out.WriteString(s[done:i])
				out.WriteString(Mask)
			}
			done = end
		}
	}
	if done == 0 {
		return s
	}
	out.WriteString(s[done:])
	return out.String()
}

// standsAlone reports whether s[start:end] is a whole word. An escape before it, as in \n or %3D, is not part of a
// word.
func standsAlone(s string, start, end int) bool {
	if end < len(s) && alphanumeric(s[end]) && alphanumeric(s[end-1]) {
		return false
	}
	return start == 0 || !alphanumeric(s[start-1]) || !alphanumeric(s[start]) ||
		start >= 2 && s[start-2] == '\\' || start >= 3 && s[start-3] == '%'
}

func alphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
