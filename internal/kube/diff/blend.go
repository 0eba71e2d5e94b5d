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
	return blend(value, other, func(value, other any) any {
		text, isText := value.(string)
		otherText, otherIsText := other.(string)
		if !isText || !otherIsText {
			return standIn
		}
		return blendText(text, otherText, func(line, other string) string { return blendUnit(line, other, standIn) })
	})
}

// blend puts what replace returns wherever a value differs from its counterpart.
func blend(value, other any, replace func(value, other any) any) any {
	switch value := value.(type) {
	case map[string]any:
		others, _ := other.(map[string]any)
		for key, item := range value {
			if counterpart, ok := others[key]; ok {
				value[key] = blend(item, counterpart, replace)
			}
		}
		return value
	case []any:
		if others, _ := other.([]any); len(others) == len(value) {
			for i, item := range value {
				value[i] = blend(item, others[i], replace)
			}
		}
		return value
	}
	if reflect.DeepEqual(value, other) {
		return value
	}
	return replace(value, other)
}

const pemStart = "-----BEGIN "

// unit matches a line, or a PEM block, whose number of lines is a matter of chance.
var unit = regexp.MustCompile(`(?s)[^\n]*-----BEGIN [A-Z0-9 ]+-----\r?\n.*?-----END [^\n]*\n?|[^\n]*\n|[^\n]+`)

// blendText replaces each unit that differs, or the whole text if the other has more or fewer.
func blendText(text, other string, replace func(line, other string) string) string {
	lines, others := unit.FindAllString(text, -1), unit.FindAllString(other, -1)
	if len(lines) != len(others) {
		return replace(text, other)
	}
	for i, line := range lines {
		if line != others[i] {
			lines[i] = replace(line, others[i])
		}
	}
	return strings.Join(lines, "")
}

func blendUnit(line, other, standIn string) string {
	before, _, isPEM := strings.Cut(line, pemStart)
	if isPEM && strings.HasPrefix(other, before) && unit.FindString(line) == line {
		return before + standIn + line[len(strings.TrimRight(line, "\n")):]
	}
	return blendLine(line, other, standIn)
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
