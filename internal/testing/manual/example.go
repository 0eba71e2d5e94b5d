package manual

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// Examples returns the blocks that are marked as run by the calling test, ordered by their page's path and then as
// they stand on it. It fails unless there are count of them, so that none can be marked and then passed over.
func Examples(t testing.TB, count int) []Block {
	t.Helper()
	blocks := AllExamples(t)
	if len(blocks) != count {
		t.Fatalf("this test runs %d blocks, but these are marked as run by it: %v", count, blocks)
	}
	return blocks
}

// AllExamples is Examples for a test that can run any block of some kind, however many there are.
func AllExamples(t testing.TB) []Block {
	t.Helper()
	pages, err := Read(os.DirFS(testenv.Root()))
	if err != nil {
		t.Fatal(err)
	}
	blocks := runBy(t, pages)
	if len(blocks) == 0 {
		t.Fatal("no block is marked as run by this test")
	}
	return blocks
}

func runBy(t testing.TB, pages []Page) (blocks []Block) {
	test, _, _ := strings.Cut(t.Name(), "/")
	for _, page := range pages {
		for _, block := range page.Blocks {
			if block.RunBy == test {
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

// Split returns a block's commands, as a script, and the output that it shows.
func (b Block) Split() (script, output string) {
	switch b.Language {
	case "sh":
		return b.Text, ""
	case "console":
		for line := range strings.Lines(b.Text) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				script += command
			} else {
				output += line
			}
		}
		return script, output
	}
	return "", b.Text
}

var duration = regexp.MustCompile(`\b(\d+m)?\d+(\.\d+)?m?s\b`)

// Compare returns an error unless the block's output is in got: all of got for a console block, and some of it for
// any other. In the block, ... stands for any text. Spacing, line breaks and durations may differ.
func (b Block) Compare(got string) error {
	level := func(text string) string {
		return strings.Join(strings.Fields(duration.ReplaceAllString(text, "*")), " ")
	}
	_, shown := b.Split()
	parts := strings.Split(shown, "...")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(level(part))
	}
	pattern := strings.Join(parts, ".*")
	if b.Language == "console" {
		pattern = "^" + pattern + "$"
	}
	if !regexp.MustCompile(pattern).MatchString(level(got)) {
		return fmt.Errorf("%s shows:\n%s\nbut the real output is:\n%s", b, shown, got)
	}
	return nil
}
