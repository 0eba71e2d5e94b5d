// Package console lays out what the helmrun command prints, for a terminal or for a pipe.
package console

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/helmrun/helmrun/internal/run/step"
)

const (
	// stepWidth fits the longest of helmrun's steps, and topicWidth is that of step.Entry.
	stepWidth  = len("uninstall")
	topicWidth = 9
	// messageColumn is where an entry's message begins.
	messageColumn = len("  ") + stepWidth + len(" ") + topicWidth + len(" ")
)

// Console prints to one writer. It is safe for concurrent use.
type Console struct {
	out   io.Writer
	color bool
	// size returns a terminal's columns and rows. It is nil where output can't be redrawn.
	size func() (int, int)

	mu sync.Mutex
	// step is the last whose name was printed.
	step string
	// progress is the entry that is current, since when there has been one, and how many rows it takes up.
	progress *step.Entry
	since    time.Time
	rows     int
	tick     *time.Timer
}

// New returns a console that redraws and colours only if out is a terminal, and honours NO_COLOR.
func New(out io.Writer) *Console {
	c := &Console{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		c.color = os.Getenv("NO_COLOR") == ""
		c.size = func() (int, int) {
			if columns, rows, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 && rows > 0 {
				return columns, rows
			}
			return 80, 24
		}
	}
	return c
}

// Printf prints lines of text.
func (c *Console) Printf(format string, args ...any) { c.print(Plain, fmt.Sprintf(format, args...)) }

// Heading prints a title.
func (c *Console) Heading(format string, args ...any) { c.print(Bold, fmt.Sprintf(format, args...)) }

func (c *Console) print(style Style, text string) {
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, c.paint(style, printable(line)))
	}
	c.write(lines)
}

// Diff prints what diff.Write wrote, indented.
func (c *Console) Diff(text string) {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		lines = append(lines, "  "+c.highlight(printable(line)))
	}
	c.write(lines)
}

func (c *Console) write(lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.step = ""
	c.replace(lines)
	c.progress = nil
}

// Entry is a step.Sink. On a terminal, progress is redrawn in place and gone when the next entry comes.
// Elsewhere it is printed each time that it changes.
func (c *Console) Entry(e step.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.progress
	if c.progress = nil; e.Level == step.Progress {
		c.progress = &e
	}
	switch {
	case c.progress != nil && c.size != nil:
		if previous == nil {
			c.since = time.Now()
		}
		c.drawProgress()
	case c.progress != nil && previous != nil && previous.Message == e.Message:
	default:
		c.replace(c.layOut(e, 0))
		c.step = e.Step
	}
}

// Close removes any progress from the screen.
func (c *Console) Close() { c.write(nil) }

// replace prints lines in the place of the progress.
func (c *Console) replace(lines []string) {
	var text strings.Builder
	if c.rows > 0 {
		fmt.Fprintf(&text, "\r\x1b[%dA\x1b[J", c.rows)
		c.rows = 0
		c.tick.Stop()
	}
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	_, _ = io.WriteString(c.out, text.String())
}

// drawProgress keeps within the screen, since a line that has wrapped or scrolled away can't be erased.
func (c *Console) drawProgress() {
	columns, rows := c.size()
	e := *c.progress
	if waited := time.Since(c.since).Truncate(time.Second); waited > 0 {
		e.Message = fmt.Sprintf("[%s] %s", waited, e.Message)
	}
	if room := columns - 1 - messageColumn; room > 0 {
		e.Message = runewidth.Wrap(e.Message, room)
	}
	lines := c.layOut(e, max(columns-1, 1))
	if most := max(rows/2, 2); len(lines) > most {
		lines = append(
			lines[:most-1],
			runewidth.Truncate(fmt.Sprintf("  and %d more", len(lines)-most+1), columns-1, ""),
		)
	}
	c.replace(lines)
	c.rows = len(lines)
	c.tick = time.AfterFunc(time.Second, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.rows > 0 {
			c.drawProgress()
		}
	})
}

// layOut puts the step's name before an entry's lines, which it cuts to width unless that is 0.
func (c *Console) layOut(e step.Entry, width int) []string {
	var lines []string
	for line := range strings.SplitSeq(e.String(), "\n") {
		margin := ""
		if e.Step != "" {
			name := ""
			if e.Step != c.step && lines == nil {
				name = printable(e.Step)
			}
			margin = fmt.Sprintf("  %-*s ", stepWidth, name)
		}
		if line = printable(line); width > 0 {
			margin = runewidth.Truncate(margin, width, "")
			line = runewidth.Truncate(strings.ReplaceAll(line, "\t", " "), width-runewidth.StringWidth(margin), "")
		}
		lines = append(lines, strings.TrimRight(c.paint(Faint, margin)+c.highlight(line), " "))
	}
	return lines
}

var (
	diffMark = regexp.MustCompile(`^(?: {4}){0,2}([-+~])(?: |$)`)
	styles   = map[string]Style{
		"+":       Good,
		"-":       Bad,
		"~":       Notable,
		"done":    Good,
		"ready":   Good,
		"error":   Bad,
		"failed":  Bad,
		"warning": Notable,
		"unready": Notable,
		"waiting": Notable,
	}
)

// highlight goes by a line's text, which is all that a pod's log has.
func (c *Console) highlight(line string) string {
	if mark := diffMark.FindStringSubmatch(line); mark != nil {
		return c.paint(styles[mark[1]], line)
	}
	topic, _, _ := strings.Cut(line, " ")
	if len(line) > topicWidth && strings.TrimRight(line[:topicWidth], " ") == topic {
		return c.paint(styles[topic], topic) + line[len(topic):]
	}
	return line
}
