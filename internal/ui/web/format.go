package web

import (
	"cmp"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/diff"
)

// templateFuncs return plain strings and data, never template.HTML, so html/template escapes all that they give.
var templateFuncs = template.FuncMap{
	"asset":       assetURL,
	"releaseURL":  releaseURL,
	"setURL":      setURL,
	"withQuery":   withQuery,
	"age":         age,
	"remaining":   remaining,
	"timestamp":   func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"clock":       clock,
	"capitalize":  capitalize,
	"count":       count,
	"cause":       cause,
	"shortHashes": shortHashes,
	"diffLines":   diffLines,
	"printable":   printable,
}

func age(t time.Time) string { return duration.HumanDuration(max(time.Since(t), 0)) }

func remaining(t time.Time) string { return duration.HumanDuration(max(time.Until(t), 0)) }

func clock(t time.Time) string { return t.UTC().Format("Mon 2 Jan 2006, 15:04:05 UTC") }

// elapsed is like 0.4s, 12s or 3m20s.
func elapsed(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	return duration.HumanDuration(d)
}

func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// count is like "1 release" or "2 releases".
func count(number any, noun string) string {
	if text := fmt.Sprint(number); text != "1" {
		return text + " " + noun + "s"
	}
	return "1 " + noun
}

// cause says why a run was started, as seen from later.
func cause(c v1alpha1.Cause) string {
	text := capitalize(cmp.Or(c.Message, string(c.Reason)))
	if c.Reason == v1alpha1.CauseNotInstalled {
		text = "It was not installed yet"
	}
	if c.By != "" {
		text += ", by " + c.By
	}
	return text
}

var longHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{28,}\b`)

// shortHashes cuts commits and digests to 12 digits.
func shortHashes(text string) string { return longHash.ReplaceAllString(text, "$1") }

// printable escapes what would not show, or would reorder the text around it.
func printable(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = diff.Printable(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}

type diffLine struct {
	Text string
	// Class only adds colour. The line's mark says the same.
	Class string
}

var (
	diffMark    = regexp.MustCompile(`^((?: {4}){0,2})([-+~=>])(?: |$)`)
	diffClasses = map[string]string{"+": "added", "-": "removed", "~": "changed", "=": "stays", ">": "stays"}
)

// diffLines lays out what diff.Write wrote.
func diffLines(text string) []diffLine {
	var lines []diffLine
	for text := range strings.SplitSeq(printable(text), "\n") {
		line := diffLine{Text: text}
		if mark := diffMark.FindStringSubmatch(text); mark != nil {
			if line.Class = diffClasses[mark[2]]; mark[1] == "" {
				line.Class += " object"
			}
		}
		lines = append(lines, line)
	}
	return lines
}
