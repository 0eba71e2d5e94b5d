package preview

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/helmrun/helmrun/internal/kube/diff"
)

const (
	// maxMarkdown keeps within GitHub's 65,536 characters for a comment.
	maxMarkdown = 60_000
	// maxRemarks and leastSection are the bytes that errors may take, and that are worth showing of a release.
	maxDiagnostics, leastSection = 10_000, 600
)

// markdown puts all that a chart or a repository wrote inside code blocks, where it can't mention anyone or load
// anything.
func (r Report) markdown(out *strings.Builder) {
	fmt.Fprintf(out, "### Helm preview\n\n%s\n", r.Summary())
	diagnostics := func(lines []string) string {
		var text strings.Builder
		for line := range strings.SplitSeq(strings.Join(lines, "\n"), "\n") {
			text.WriteString(diff.Printable(line) + "\n")
		}
		return fenced("text", text.String(), maxDiagnostics)
	}
	if len(r.Errors) > 0 {
		fmt.Fprintf(out, "\n**Errors**\n\n%s", diagnostics(r.Errors))
	}
	if len(r.Warnings) > 0 {
		fmt.Fprintf(out, "\n<details><summary>%s</summary>\n\n%s\n</details>\n",
			count(len(r.Warnings), "warning"), diagnostics(r.Warnings))
	}
	sections, needed := make([]string, len(r.Releases)), 0
	for i, release := range r.Releases {
		sections[i] = marksFirst(release.body(diff.Options{}))
		needed += len(sections[i]) + leastSection
	}
	for i, release := range r.Releases {
		room := maxMarkdown - out.Len()
		if room < leastSection {
			fmt.Fprintf(out, "\nAnd %s, for which a comment has no room. The text and JSON formats are never cut.\n",
				count(len(r.Releases)-i, "more HelmRelease"))
			return
		}
		// If not all fits, one large release must not crowd out the others.
		if needed > room {
			room = max(leastSection, room/(len(r.Releases)-i))
		}
		needed -= len(sections[i]) + leastSection
		note := ""
		if len(sections[i]) > room {
			sections[i] = marksFirst(release.body(diff.Options{MaxBytes: room - leastSection/2}))
			note = "\nLines are left out. The text and JSON formats are never cut.\n"
		}
		if len(sections[i]) > room {
			note = "" // Not even the objects' names fit, and fenced says so.
		}
		heading := strings.ReplaceAll(diff.Printable(release.heading()), "`", "'")
		fmt.Fprintf(out, "\n#### `%s`\n\n%s%s", heading, fenced("diff", sections[i], room), note)
	}
}

var (
	indentedMark = regexp.MustCompile(`(?m)^( {4}| {8})([-+~])`)
	backticks    = regexp.MustCompile("`{3,}")
)

// marksFirst moves each line's mark to its first column, where a forge looks for it to choose a colour.
func marksFirst(text string) string { return indentedMark.ReplaceAllString(text, "$2$1") }

// fenced returns whole lines of text, up to some bytes, in a block that they can't close.
func fenced(language, text string, most int) string {
	note := ""
	if len(text) > most {
		end := strings.LastIndex(text[:most], "\n") + 1
		text, note = text[:end], fmt.Sprintf("\nAnd %s. The text and JSON formats are never cut.\n",
			count(strings.Count(text[end:], "\n"), "more line"))
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + language + "\n" + text + fence + "\n" + note
}
