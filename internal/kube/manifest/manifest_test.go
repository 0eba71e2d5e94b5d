package manifest_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/kube/manifest"
)

func TestObjects(t *testing.T) {
	for _, tc := range []struct{ name, in, want string }{
		{"nothing", "", ""},
		{"empty documents", "---\n---\n# note\n---\nnull\n--- # note\nkind: A\nmetadata: {name: a}\n---\n", "A/a"},
		{"repeated key", "kind: A\nmetadata: {name: a, name: b}\n", "A/b"},
		{"CRLF and a byte-order mark", "\ufeffkind: A\r\nmetadata:\r\n  name: a\r\n---\r\nkind: B\r\n", "A/a B/"},
		{"anchors", "x: &m {name: a}\nkind: A\nmetadata: {<<: *m}\n", "A/a"},
		{"JSON stream", `{"kind":"A","metadata":{"name":"a\/b"}} {"kind":"B"}`, "A/a/b B/"},
		{"JSON, then YAML", "{\"kind\":\"A\"}\n---\nkind: B\n", "A/ B/"},
		{"nested Lists", "kind: List\nitems:\n- {kind: A}\n- {kind: List, items: [{kind: B}]}\n", "A/ B/"},
		{"typed list", "apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: a}\n", "Secret/a"},
		{"empty Lists", "kind: List\nitems:\n---\nkind: List\nitems: []\n", ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			objects, err := manifest.Objects(tc.in)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, object := range objects {
				got = append(got, object.GetKind()+"/"+object.GetName())
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestErrorsQuoteNothing(t *testing.T) {
	for in, want := range map[string]string{
		"---\n# Source: web/templates/s.yaml\nkind: A\nb: [canary\n": "the document from web/templates/s.yaml " +
			"is not valid YAML: line",
		"kind: A\n---\nb: *canary\n":  "document 2 is not valid YAML",
		"kind: A\nb: !!int canary\n":  "not valid YAML",
		"kind: A\n{canary: 1}: 2\n":   "not valid YAML",
		"kind: A\n~: canary\n":        "not valid YAML",
		"kind: A\n--- canary\n":       "on a line of its own",
		"canary":                      "not a Kubernetes object",
		"data: canary":                "no kind",
		"kind: List\nitems: [canary]": "not an object",
		"kind: List\nitems: canary":   "not a list",
	} {
		_, err := manifest.Objects(in)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q: got %v, want %q and no content", in, err, want)
		}
	}
}

func roundTrip(t *testing.T, value any) {
	t.Helper()
	content := map[string]any{"kind": "A", "list": []any{value, map[string]any{"k": value}, []any{value}}, "z": value}
	if key, ok := value.(string); ok && key != "kind" && key != "items" {
		content[key] = map[string]any{key: true}
	}
	want := manifest.Document{Source: "web/templates/a.yaml", Content: content}
	var out bytes.Buffer
	for range 2 {
		if err := want.Append(&out); err != nil {
			t.Fatalf("%q: %v", value, err)
		}
	}
	got, err := manifest.Documents(out.String())
	if err != nil {
		t.Fatalf("%q: %v in\n%s", value, err, &out)
	}
	if d := cmp.Diff([]manifest.Document{want, want}, got); d != "" {
		t.Fatalf("%q: %s in\n%s", value, d, &out)
	}
}

var pieces = []string{
	"",
	"a",
	"y",
	"No",
	"on",
	"true",
	"null",
	"~",
	"<<",
	"=",
	"0",
	"1",
	"8",
	"0o",
	"0x",
	"0b",
	"_",
	".",
	"e",
	"+",
	"-",
	".inf",
	":",
	"2001-01-02",
	" ",
	"  ",
	"\n",
	"\n",
	"\t",
	"\r",
	"---",
	"...",
	"#",
	"'",
	`"`,
	`\`,
	"|",
	">",
	"*",
	"&",
	"!",
	"%",
	"{",
	"[",
	",",
	"? ",
	"\x00",
	"\x1b",
	"\x7f",
	"\u0085",
	"\u00a0",
	"\u2028",
	"\ufeff",
	"é",
	"🙂",
	strings.Repeat("word ", 30),
}

func TestWritingLosesNothing(t *testing.T) {
	for _, value := range []any{nil, true, int64(math.MaxInt64), int64(math.MinInt64), 0.1, 1e21, -1e-9, []any{},
		map[string]any{}} {
		roundTrip(t, value)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text string
		for range 1 + random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		roundTrip(t, text)
	}
}

func FuzzWriting(f *testing.F) {
	for _, piece := range pieces {
		f.Add(piece)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			roundTrip(t, text)
		}
	})
}
