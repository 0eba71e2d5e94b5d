package diff

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/helmrun/helmrun/internal/kube/manifest"
)

// Options says how Write shows changes.
type Options struct {
	// Color adds a terminal's colours.
	Color bool
	// Mask, if set, is applied to the text of each object, before any of it is left out.
	Mask func(string) string
	// MaxBytes, if set, is kept to by leaving out lines of the longest objects. Every object is still named.
	MaxBytes int
}

// inlineWidth is the longest that values may be to share a line with their path.
const inlineWidth = 80

// Write prints a line for each object, and beneath it one for each changed field.
// Values are never cut short or wrapped, since a masker could then miss a secret in them.
func Write(w io.Writer, changes []Change, opts Options) error {
	sections := make([]section, len(changes))
	for i, change := range changes {
		p := printer{out: &strings.Builder{}, opts: opts}
		p.object(change)
		text := p.out.String()
		if opts.Mask != nil {
			text = opts.Mask(text)
		}
		sections[i] = section{text: text, first: change.Role == AsHook}
	}
	if opts.MaxBytes > 0 {
		shorten(sections, opts.MaxBytes)
	}
	out := bufio.NewWriter(w)
	for _, s := range sections {
		_, _ = out.WriteString(s.text) // The writer keeps its first error for Flush.
	}
	return out.Flush()
}

type printer struct {
	out  *strings.Builder
	opts Options
}

func (p printer) object(c Change) {
	name := c.Name
	if c.Namespace != "" {
		name = c.Namespace + "/" + name
	}
	action := c.Action
	if c.Stays() {
		action = stays
	} else if action == Unchanged {
		action = runs
	}
	p.line(0, action, c.Kind+" "+name+c.roleNote()+c.Protection.note())
	if c.Hidden {
		p.line(1, c.Action, "(hidden)")
	}
	for _, field := range c.Fields {
		p.field(field)
	}
}

// runs marks the line of a hook that is as it was.
const runs Action = "runs"

func (c Change) roleNote() string {
	switch {
	case c.Role == InCRDs:
		return " (from crds/)"
	case c.Role == AsHook && c.Action == Unchanged:
		return " (" + strings.Join(c.Events, " and ") + " hook, unchanged)"
	case c.Role == AsHook:
		return " (" + strings.Join(c.Events, " and ") + " hook)"
	}
	return ""
}

func (p printer) field(f Field) {
	before, after := show(f.Before), show(f.After)
	switch {
	case f.Reordered:
		p.line(1, f.Action, f.Path+" (reordered): "+encode(f.Before)+" -> "+encode(f.After))
	case f.Hidden:
		p.line(1, f.Action, f.Path+" (hidden)")
	case f.Random:
		p.line(1, f.Action, f.Path+" (random, and made from something that changed)")
	case len(f.Lines) > 0:
		p.line(1, f.Action, f.Path+":")
		p.text(f.Lines)
	case f.Action == Added && fitsInline(f.After, after):
		p.line(1, f.Action, f.Path+": "+after)
	case f.Action == Removed && fitsInline(f.Before, before):
		p.line(1, f.Action, f.Path+": "+before)
	case f.Action == Changed && fitsInline(f.Before, before+after) && fitsInline(f.After, before+after):
		p.line(1, f.Action, f.Path+": "+before+" -> "+after)
	default:
		p.line(1, f.Action, f.Path+":")
		if f.Action != Added {
			p.block(Removed, before)
		}
		if f.Action != Removed {
			p.block(Added, after)
		}
	}
}

func fitsInline(value any, text string) bool {
	entries, _ := value.(map[string]any)
	items, _ := value.([]any)
	return len(entries)+len(items) == 0 && len(text) <= inlineWidth && !strings.Contains(text, "\n")
}

func (p printer) block(action Action, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		p.line(2, action, line)
	}
}

func (p printer) text(lines []Line) {
	// A missing newline is worth a word only where the other text has one.
	endings := map[bool]bool{}
	last := map[Action]Line{}
	for _, line := range lines {
		last[line.Action] = line
	}
	for _, action := range []Action{Added, Removed} {
		if line, ok := last[action]; ok {
			endings[strings.HasSuffix(line.Text, "\n")] = true
		}
	}
	previous := 0
	for _, line := range lines {
		if line.Action != Removed {
			if line.Action == Unchanged && line.Number > previous+1 {
				p.line(2, Unchanged, fmt.Sprintf("... line %d", line.Number))
			}
			previous = line.Number
		}
		text, ended := strings.CutSuffix(line.Text, "\n")
		if !ended && len(endings) == 2 && line.Action != Unchanged {
			text += " (no newline)"
		}
		p.line(2, line.Action, text)
	}
}

func show(value any) string {
	text, err := manifest.Marshal(value)
	if s, ok := value.(string); err != nil || ok && strings.Contains(s, "\n") {
		return encode(value)
	}
	return strings.TrimSuffix(string(text), "\n")
}

func (p printer) line(depth int, action Action, text string) {
	mark, color := " ", ""
	switch action {
	case Added:
		mark, color = "+", "32"
	case Removed:
		mark, color = "-", "31"
	case Changed:
		mark, color = "~", "33"
	case stays:
		mark, color = "=", "36"
	case runs:
		mark, color = ">", "36"
	case Unchanged:
	}
	text = mark + " " + Printable(text)
	if p.opts.Color && color != "" {
		text = "\x1b[" + color + "m" + text + "\x1b[0m"
	}
	p.out.WriteString(strings.TrimRight(strings.Repeat("    ", depth)+text, " ") + "\n")
}

// Printable escapes control characters, so that a chart can't drive the reader's terminal.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\t' || unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
