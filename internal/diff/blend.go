package diff

import (
	"reflect"
	"regexp"
	"strings"
)

// Blend puts standIn wherever a decoded value differs from another of the same making, and returns it.
// In text, it replaces the words of a line from the first that differs to the last.
// What the other has no counterpart for is kept.
func Blend(value, other any, standIn string) any {
	switch value := value.(type) {
	case map[string]any:
		others, _ := other.(map[string]any)
		for key, item := range value {
			if counterpart, ok := others[key]; ok {
				value[key] = Blend(item, counterpart, standIn)
			}
		}
		return value
	case []any:
		if others, _ := other.([]any); len(others) == len(value) {
			for i, item := range value {
				value[i] = Blend(item, others[i], standIn)
			}
		}
		return value
	case string:
		if text, ok := other.(string); ok {
			return blendText(value, text, standIn)
		}
	}
	if reflect.DeepEqual(value, other) {
		return value
	}
	return standIn
}

// unit matches a line, or a PEM block, whose number of lines is a matter of chance.
var unit = regexp.MustCompile(`(?s)[^\n]*-----BEGIN [A-Z0-9 ]+-----\r?\n.*?-----END [^\n]*\n?|[^\n]*\n|[^\n]+`)

func blendText(text, other, standIn string) string {
	if text == other {
		return text
	}
	lines, others := unit.FindAllString(text, -1), unit.FindAllString(other, -1)
	if len(lines) != len(others) {
		return blendLine(text, other, standIn)
	}
	for i, line := range lines {
		before, _, isPEM := strings.Cut(line, "-----BEGIN ")
		if isPEM && line != others[i] && strings.HasPrefix(others[i], before) {
			lines[i] = before + standIn + line[len(strings.TrimRight(line, "\n")):]
		} else {
			lines[i] = blendLine(line, others[i], standIn)
		}
	}
	return strings.Join(lines, "")
}

func blendLine(line, other, standIn string) string {
	if line == other {
		return line
	}
	start, end := 0, len(line)
	for start < min(len(line), len(other)) && line[start] == other[start] {
		start++
	}
	for at := len(other); end > start && at > start && line[end-1] == other[at-1]; at-- {
		end--
	}
	// Two random words may begin or end alike.
	for start > 0 && inWord(line, start-1) {
		start--
	}
	for end < len(line) && inWord(line, end) {
		end++
	}
	return line[:start] + standIn + line[end:]
}

// inWord counts a date with its time as one word, and so never splits a character either.
func inWord(text string, i int) bool {
	digit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	c := text[i]
	return digit(i) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c >= 0x80 ||
		strings.IndexByte("-:. ", c) >= 0 && digit(i-1) && digit(i+1)
}
