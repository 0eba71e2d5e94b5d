package diff_test

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/kube/diff"
)

func TestPublicOnly(t *testing.T) {
	const head = "kind: A\nmetadata: {name: a}\n"
	for name, test := range map[string]struct {
		before, after string
		public        []string
		want          string
	}{
		"a public value beside a secret one": {
			"a: 1\nb: old", "a: 2\nb: new", []string{"a: 1\nb: x", "a: 2\nb: y"}, "~ a: 1 -> 2|~ b (hidden)",
		},
		"an unchanged secret is no change": {
			"a: 1\nb: same", "a: 2\nb: same", []string{"a: 2\nb: x"}, "~ a: '***' -> 2",
		},
		"a line of text": {
			`a: "1\nold\n"`, `a: "2\nnew\n"`, []string{`a: "1\nx\n"`, `a: "2\ny\n"`}, "~ a:|- 1|- ***|+ 2|+ ***",
		},
		"a key": {"a: {b: 1}", "a: {b: 1, secret: 1}", []string{"a: {b: 1, x: 1}"}, `+ a["***"]: '***'`},
		"an item is not vouched for by another": {
			"a: [{name: p, v: 1}]", "a: [{name: p, v: 2}]", []string{"a: [{name: p, v: 1}, {name: q, v: 2}]"},
			"~ a[p].v: 1 -> '***'",
		},
		"no counterpart": {"a: [{name: p, v: 1}]", "a: [{name: p, v: 2}]", nil, "~ a[p].v (hidden)"},
	} {
		t.Run(name, func(t *testing.T) {
			var public []diff.Side
			for _, text := range test.public {
				public = append(public, side(t, head+text))
			}
			changes := diff.PublicOnly(side(t, head+test.before), side(t, head+test.after), public, upgrade)
			var out strings.Builder
			err := diff.Write(&out, changes, diff.Options{})
			var lines []string
			for line := range strings.Lines(out.String()) {
				lines = append(lines, strings.TrimSpace(line))
			}
			if got, want := strings.Join(lines, "|"), "~ A shop/a|"+test.want; err != nil || got != want {
				t.Errorf("got %q (%v), want %q", got, err, want)
			}
		})
	}
}
