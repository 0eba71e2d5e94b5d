package ignore_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/source/ignore"
)

func TestIgnores(t *testing.T) {
	const source = "a.log a.png db/tmp/x logs/b.log web/tmp/x web/x"
	for spec, want := range map[string]string{
		"":              "a.png db/tmp/x web/x",
		"!a.log":        "a.log a.png db/tmp/x web/x",
		"/*\n!/db/tmp/": "db/tmp/x",
		"**/x":          "a.png",
	} {
		rules := ignore.New(spec)
		for _, file := range [][2]string{{".", "\uFEFF*.log\r\n# a.png\r\n\r\n"}, {"web", "/tmp/\n"}} {
			if err := rules.Add(file[0], strings.NewReader(file[1])); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Join(slices.DeleteFunc(strings.Fields(source), rules.Ignores), " "); got != want {
			t.Errorf("spec %q keeps %q, want %q", spec, got, want)
		}
	}
}

func TestIgnoresAll(t *testing.T) {
	for spec, want := range map[string]bool{
		"docs/":                 true,
		"/*":                    true,
		"docs/*.md":             false,
		"docs/\n!docs/index.md": false,
	} {
		if got := ignore.New(spec).IgnoresAll("docs"); got != want {
			t.Errorf("spec %q ignores all of docs: %v, want %v", spec, got, want)
		}
	}
}

func TestRulesAreBoundedTogether(t *testing.T) {
	rules, comments := ignore.New(""), strings.Repeat("#\n", 300<<10)
	if err := rules.Add("db", strings.NewReader(comments)); err != nil {
		t.Fatal(err)
	}
	err := rules.Add("web", strings.NewReader(comments))
	if err == nil || !strings.Contains(err.Error(), "web/.sourceignore takes the source's ignore rules past 1 MiB") {
		t.Errorf("got %v", err)
	}
}
