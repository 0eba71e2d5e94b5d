package step

import (
	"strings"
	"testing"
)

func TestEachPrefixedLineNamesItsStep(t *testing.T) {
	var prefixed, plain, cut strings.Builder
	for _, entry := range []Entry{
		{Step: "render", Level: Info, Topic: "plan", Message: "two\nlines"},
		{Step: "render", Level: Text, Message: "a diff\n\n[status] that looks like a step\n"},
	} {
		PrefixedSink(&prefixed)(entry)
		TextSink(&plain)(entry)
	}
	for line := range strings.Lines(prefixed.String()) {
		step, text, found := CutPrefix(line)
		if cut.WriteString(text); !found || step != "render" {
			t.Errorf("%q is not a line of render", line)
		}
	}
	if cut.String() != plain.String() {
		t.Errorf("got\n%s\nwant\n%s", &cut, &plain)
	}
}
