package index

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	mmsemver "github.com/Masterminds/semver/v3"
	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/helmrun/helmrun/internal/source/semver"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard) // Helm logs each entry that it skips.
	os.Exit(m.Run())
}

func find(x *Index, name, wanted string) (Entry, error) {
	within, err := semver.ParseRange(wanted)
	if err != nil {
		return Entry{}, err
	}
	return x.Find(name, within)
}

// fullVersionsFirst is Helm's choice, but a version of fewer than three parts wins only by name or for want of others.
func fullVersionsFirst(all *repo.IndexFile, name, wanted string) (*repo.ChartVersion, error) {
	full := slices.DeleteFunc(slices.Clone(all.Entries[name]), func(e *repo.ChartVersion) bool {
		return !semver.IsFull(e.Version) && e.Version != wanted
	})
	narrowed := repo.IndexFile{Entries: map[string]repo.ChartVersions{name: full}}
	if found, err := narrowed.Get(name, wanted); err == nil {
		return found, nil
	}
	return all.Get(name, wanted)
}

// agree holds the reader to Helm's loader, and returns how many look-ups found something, or -1 if Helm refuses the
// index.
func agree(t *testing.T, file string, data []byte) (x *Index, found int) {
	t.Helper()
	if err := os.WriteFile(file, data, 0o600); err != nil {
		t.Fatal(err)
	}
	helms, refused := repo.LoadIndexFile(file)
	x, err := Open(bytes.NewReader(data), int64(len(data)))
	if refused != nil {
		if err == nil {
			_, _ = find(x, "web", "*") // It may be more forgiving, and must not panic.
		}
		return x, -1
	}
	if err != nil {
		t.Fatalf("Helm reads what is refused with %v:\n%s", err, data)
	}
	names := []string{"web", "decoy", "absent"}
	for name := range helms.Entries {
		names = append(names, name)
	}
	for _, name := range names {
		ranges := []string{"", "1.x", ">=0.0.0-0", "~2.1", "9.9.9"}
		for _, entry := range helms.Entries[name] {
			ranges = append(ranges, entry.Version)
		}
		for _, wanted := range ranges {
			want, helmErr := fullVersionsFirst(helms, name, wanted)
			got, err := find(x, name, wanted)
			if (err == nil) != (helmErr == nil) {
				t.Fatalf("%q at %q: got %+v, %v; Helm got %v:\n%s", name, wanted, got, err, helmErr, data)
			}
			if err != nil {
				continue
			}
			// Helm's order among equal versions is that of an unstable sort, so any of them will do.
			if found++; !slices.ContainsFunc(helms.Entries[name], func(e *repo.ChartVersion) bool {
				return mmsemver.MustParse(e.Version).Equal(mmsemver.MustParse(want.Version)) &&
					(want.Version != wanted || e.Version == wanted) &&
					e.Version == got.Version &&
					e.Digest == got.Digest &&
					append(slices.Clone(e.URLs), "")[0] == got.URL
			}) {
				t.Fatalf("%q at %q: got %+v; Helm got %s at %s:\n%s", name, wanted, got, want.Version, want.URLs, data)
			}
		}
	}
	return x, found
}

// Text that looks like structure, or that ends a scalar early for a careless reader.
var awkward = []string{
	"plain",
	"",
	"\n  decoy:\n  - name: decoy\n    version: 9.9.9\n",
	"version: 9.9.9\n- version: 9.9.9",
	"entries:\n",
	"it's",
	`say "hi`,
	"'",
	`\`,
	"[open",
	"{a: [b}",
	"# no comment",
	"a #b",
	"---\n...\n",
	"- item",
	"? key",
	"*star &amp",
	"| bar",
	"\ttab",
	"end\u2028",
	"a\u0085b",
	"né — ü",
	"\n\n",
	strings.Repeat(`a long line, "with quotes' and: [brackets `, 6),
}

type generator struct{ *rand.Rand }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) entry(name string) any {
	entry := map[string]any{
		"name":        name,
		"description": pick(g, awkward...),
		"digest":      fmt.Sprintf("d%x", g.Uint64()),
		"version": fmt.Sprintf(
			"%s%d.%d.%d%s",
			pick(g, "", "", "v"),
			g.IntN(3),
			g.IntN(3),
			g.IntN(12),
			pick(g, "", "", "", "-rc.1", "+build"),
		),
		"urls":    []string{fmt.Sprintf("charts/%x.tgz", g.Uint32()), "mirror.tgz"},
		"created": time.Unix(g.Int64N(2e9), 0).UTC().Format(time.RFC3339),
	}
	for range g.IntN(4) {
		extra := pick(
			g,
			[2]any{"annotations", map[string]string{"version": "9.9.9", pick(g, awkward...): pick(g, awkward...)}},
			[2]any{
				"dependencies",
				[]any{
					map[string]any{"name": "db", "version": "9.9.9"},
					map[string]any{"name": pick(g, "db", "cache"), "alias": pick(g, "", "ok", "not ok")},
				},
			},
			[2]any{"keywords", []string{pick(g, awkward...), pick(g, awkward...)}},
			[2]any{"maintainers", []any{pick[any](g, nil, map[string]string{"name": pick(g, awkward...)})}},
			[2]any{"type", pick(g, "application", "library", "invalid")},
			[2]any{"version", pick(g, "1.2", "2", "latest", "", "1.0.0.0")},
			[2]any{"apiVersion", pick(g, "v1", "v2")},
			[2]any{"urls", []string{}},
		)
		entry[extra[0].(string)] = extra[1]
	}
	if g.IntN(25) == 0 {
		return pick[any](g, nil, map[string]any{})
	}
	return entry
}

// restyle writes the same data in other ways.
func (g generator) restyle(n *yamlv3.Node, depth int) {
	switch {
	case n.Kind == yamlv3.ScalarNode && n.Tag == "!!str" && depth > 3 && g.IntN(4) == 0:
		n.Style = pick(g, yamlv3.SingleQuotedStyle, yamlv3.DoubleQuotedStyle, yamlv3.LiteralStyle, yamlv3.FoldedStyle)
	case n.Kind != yamlv3.ScalarNode && depth > 2 && g.IntN(8) == 0:
		n.Style = yamlv3.FlowStyle
	case n.Kind == yamlv3.MappingNode && g.IntN(4) == 0:
		n.HeadComment = "it's: [a comment"
	}
	for i := len(n.Content)/2 - 1; n.Kind == yamlv3.MappingNode && i > 0; i-- {
		a, b := n.Content[2*i:], n.Content[2*g.IntN(i+1):]
		a[0], a[1], b[0], b[1] = b[0], b[1], a[0], a[1]
	}
	for _, child := range n.Content {
		g.restyle(child, depth+1)
	}
}

func (g generator) index() []byte {
	entries := map[string]any{}
	for range g.IntN(5) {
		name := pick(g, "web", "web-ui", "db", "entries", "version", "123", "no", "a b")
		list := []any{}
		for range g.IntN(7) {
			list = append(list, g.entry(name))
		}
		entries[name] = list
	}
	doc := map[string]any{
		"apiVersion":  "v1",
		"entries":     entries,
		"annotations": map[string]string{"entries": pick(g, awkward...)},
	}
	var text []byte
	switch g.IntN(6) {
	case 0:
		text, _ = json.Marshal(doc)
		return text
	case 1:
		text, _ = json.MarshalIndent(doc, "", "\t")
		return text
	case 2, 3:
		text = helmsYAML(doc)
	default:
		var root yamlv3.Node
		if root.Encode(doc) != nil {
			return helmsYAML(doc)
		}
		g.restyle(&root, 0)
		var out bytes.Buffer
		encoder := yamlv3.NewEncoder(&out)
		encoder.SetIndent(2 + g.IntN(4))
		_ = encoder.Encode(&root)
		text = out.Bytes()
	}
	if g.IntN(5) == 0 {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return append([]byte(pick(g, "", "", "---\n", "\ufeff", "# made by hand\n\n")), text...)
}

func helmsYAML(doc any) []byte {
	text, _ := yamlv2.Marshal(doc)
	return text
}

func TestAgreesWithHelm(t *testing.T) {
	const seeds = 1500
	file := filepath.Join(t.TempDir(), "index.yaml")
	compared, streamed, hits := 0, 0, 0
	for seed := range uint64(seeds) {
		ok := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if x, found := agree(t, file, generator{rand.New(rand.NewPCG(seed, 0))}.index()); found >= 0 {
				if compared, hits = compared+1, hits+found; x.whole == nil {
					streamed++
				}
			}
		})
		if !ok {
			return
		}
	}
	t.Logf("%d indexes compared, %d of them streamed, %d look-ups found a chart", compared, streamed, hits)
	// Otherwise the test would be one of the fallback, or of nothing.
	if compared < seeds*9/10 || streamed < compared*95/100 || hits < compared {
		t.Error("too few")
	}
}

const head = "apiVersion: v1\nentries:\n"

// Each of these has web 1.0.0, and no encoder here writes its like.
var byHand = map[string]struct {
	text     string
	streamed bool
}{
	"a quote at the margin": {
		head + "  db:\n  - name: \"db\n  web:\n  - x\"\n  web:\n  - name: web\n    version: 1.0.0\n",
		true,
	},
	"brackets at the margin": {
		head + "  web:\n  - {name: web, keywords: [it's, # it's ]\n'a ]'],\n  version: 1.0.0}\n",
		true,
	},
	"plain text that goes on": {
		head + "  web:\n  - name: web\n    description:\n      starts here\n      \"and goes on\n    version: 1.0.0\n",
		true,
	},
	"a dash by itself": {
		head + "  'web':  # it's\n    -\n      name: web\n      version: '1.0.0' # quoted\n",
		true,
	},
	"keys in another case": {"apiversion: v1\nEntries:\n  web:\n  - Name: web\n    Version: 1.0.0\n", true},
	"a second document": {
		head + "  web:\n  - {name: web, version: 1.0.0}\n---\n" + head + "  web:\n  - {name: web, version: 2.0.0}\n",
		true,
	},
	"carriage returns alone": {"apiVersion: v1\rentries:\r  web:\r  - name: web\r    version: 1.0.0\r", true},
	"aliases in other charts": {
		head + "  db:\n  - urls: &u [a]\n  - urls: *u\n  web:\n  - {name: web, version: 1.0.0}\n",
		true,
	},
	"an alias": {
		head + "  db:\n  - urls: &u [a]\n  web:\n  - name: web\n    version: 1.0.0\n    urls: *u\n",
		false,
	},
	"a merge": {
		head + "  db:\n  - &base {version: 1.0.0}\n  web:\n  - name: web\n    <<: *base\n",
		false,
	},
	"a chart that is an alias": {head + "  db: &all\n  - {name: web, version: 1.0.0}\n  web: *all\n", false},
	"flow style":               {"{apiVersion: v1, entries: {web: [{name: web, version: 1.0.0}]}}", false},
}

func TestIndexesWrittenByHand(t *testing.T) {
	for name, c := range byHand {
		t.Run(name, func(t *testing.T) {
			if _, found := agree(t, filepath.Join(t.TempDir(), "index.yaml"), []byte(c.text)); found <= 0 {
				t.Fatalf("%d look-ups agree", found)
			}
			x, _ := Open(strings.NewReader(c.text), int64(len(c.text)))
			if got, err := find(x, "web", "*"); err != nil || got.Version != "1.0.0" || c.streamed != (x.whole == nil) {
				t.Errorf("got %+v, %v; streamed: %t", got, err, x.whole == nil)
			}
		})
	}
}

func TestTheLaterOfEqualVersionsWins(t *testing.T) {
	text := head + `  web:
  - {name: web, version: 1.0.0+a, created: 2024-01-01T00:00:00Z}
  - {name: web, version: 1.0.0+b, created: 2026-01-01T00:00:00Z}
  - {name: web, version: 1.0.0+c, created: not a date, unknown: field}
`
	x, _ := Open(strings.NewReader(text), int64(len(text)))
	for wanted, want := range map[string]string{"*": "1.0.0+b", "1.0.0": "1.0.0+b", "1.0.0+c": "1.0.0+c"} {
		if got, err := find(x, "web", wanted); err != nil || got.Version != want {
			t.Errorf("%s: got %+v, %v", wanted, got, err)
		}
	}
}

func TestALargeIndexIsNeverParsedWhole(t *testing.T) {
	text := "{apiVersion: v1, entries: {}}" + strings.Repeat("\n", maxWholeSize)
	_, err := Open(strings.NewReader(text), int64(len(text)))
	if err == nil || !strings.Contains(err.Error(), "helm repo index") {
		t.Errorf("got %v", err)
	}
}

func FuzzAgreesWithHelm(f *testing.F) {
	for _, c := range byHand {
		f.Add([]byte(c.text))
	}
	f.Add(
		[]byte(`{"apiVersion":"v1","entries":{"db":null,"web":[null,{"name":"web","version":"1.0.0","urls":["a"]}]}}`),
	)
	f.Add(
		[]byte(
			head + "  web:\n  - annotations:\n      a: |\n        - b\n    name: web\n    urls:\n" +
				"    - a\n    version: 1.0.0\n  - name: web\n    version: 2.1.0\n",
		),
	)
	file := filepath.Join(f.TempDir(), "index.yaml")
	f.Fuzz(func(t *testing.T, data []byte) { agree(t, file, data) })
}
