package console

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
)

const gap = "  "

// Table is rows of text under a header, which may be empty.
type Table struct {
	Header []string
	Rows   [][]string
	// Styles gives the style of each cell that has one of these texts.
	Styles map[string]Style
	Indent string
}

// Table prints aligned columns. An empty cell is shown as a dash, unless it is in the last column,
// whose cells alone may have several lines.
func (c *Console) Table(t Table) {
	rows := t.Rows
	if t.Header != nil {
		rows = append([][]string{t.Header}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], 1, runewidth.StringWidth(printable(cell)))
		}
	}
	var lines []string
	for _, row := range rows {
		line, margin := t.Indent, t.Indent
		for i, cell := range row[:len(row)-1] {
			text := cmp.Or(printable(cell), "-")
			line += c.paint(t.Styles[cell], text) + strings.Repeat(" ", widths[i]-runewidth.StringWidth(text)) + gap
			margin += strings.Repeat(" ", widths[i]) + gap
		}
		last := row[len(row)-1]
		for text := range strings.SplitSeq(strings.TrimRight(last, "\n"), "\n") {
			lines = append(lines, strings.TrimRight(line+c.paint(t.Styles[last], printable(text)), " "))
			line = margin
		}
	}
	c.write(lines)
}

// FirstLine cuts a message down to what fits a table of many.
func FirstLine(message string) string {
	if first, _, more := strings.Cut(strings.TrimSpace(message), "\n"); more {
		return first + " ..."
	}
	return message
}

// JSON writes value for a program to read.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
