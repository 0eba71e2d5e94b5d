package console

import (
	"strconv"
	"strings"
	"unicode"
)

// Style is a terminal's code for how text looks.
type Style string

// The styles.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Faint   Style = "2"
	Bad     Style = "31"
	Good    Style = "32"
	Notable Style = "33"
)

func (c *Console) paint(style Style, text string) string {
	if !c.color || style == Plain || strings.TrimSpace(text) == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// printable escapes control characters, so that a chart or a pod can't drive the reader's terminal.
func printable(line string) string {
	var out strings.Builder
	for _, r := range strings.TrimSuffix(line, "\r") {
		if r != '\t' && unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Colors says whether the console colours what it prints.
func (c *Console) Colors() bool { return c.color }
