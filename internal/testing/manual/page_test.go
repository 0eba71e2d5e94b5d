package manual_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/testing/manual"
)

func TestParse(t *testing.T) {
	const source = "# A `b`, c-d\n\n## Twice\n## Twice\n\n| [x](y.md#z) |\n|---|\n| ![](p.svg) |\n\n" +
		"1. Item\n\n   <!-- run by: TestX -->\n   ```sh\n   one\n   ```\n" +
		"\n<!-- not run: no\nreason -->\n```yaml\ntwo\n```\n\n" +
		"<!-- run by: TestY -->\nBetween.\n\n```\n# [three](no.md)\n```\n\n    four\n"
	want := manual.Page{
		Path: "a.md", Links: []string{"y.md#z", "p.svg"}, Code: []string{"b"},
		Anchors: map[string]bool{"a-b-c-d": true, "twice": true, "twice-1": true},
		Blocks: []manual.Block{
			{Page: "a.md", Line: 13, Language: "sh", Text: "one\n", RunBy: "TestX"},
			{Page: "a.md", Line: 19, Language: "yaml", Text: "two\n", NotRun: "no\nreason"},
			{Page: "a.md", Line: 26, Text: "# [three](no.md)\n"},
			{Page: "a.md", Line: 29, Text: "four\n"},
		},
	}
	if diff := cmp.Diff(want, manual.Parse("a.md", []byte(source))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		language, shown, got string
		same                 bool
	}{
		{"text", "b  c\nd\n", "a b c d e", true},
		{"text", "b c\n", "c b", false},
		{"text", "a.c\n", "abc", false},
		{"text", "a ... d\n", "a b\nc d", true},
		{"text", "took 2.1s\n", "took 1m3s", true},
		{"text", "revision 2\n", "revision 3", false},
		{"console", "$ x\na\n", "a\n", true},
		{"console", "$ x\na\n", "a\nb\n", false},
		{"console", "$ x\n", "a\n", false},
	} {
		if err := (manual.Block{Language: c.language, Text: c.shown}).Compare(c.got); (err == nil) != c.same {
			t.Errorf("%s %q against %q: %v", c.language, c.shown, c.got, err)
		}
	}
}
