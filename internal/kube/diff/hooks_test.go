package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/kube/diff"
	"github.com/helmrun/helmrun/internal/kube/manifest"
)

var upgrade = diff.Scope{Namespace: "shop", Events: []string{"pre-upgrade", "post-upgrade"}}

// side takes an object with the field "at" for a hook of those events.
func side(t *testing.T, documents ...string) diff.Side {
	t.Helper()
	objects, err := manifest.Objects("---\n" + strings.Join(documents, "\n---\n"))
	if err != nil {
		t.Fatal(err)
	}
	var s diff.Side
	for _, object := range objects {
		if events, ok := object.Object["at"].(string); ok {
			weight, _ := object.Object["weight"].(int64)
			hook := diff.Hook{Unstructured: object, Events: strings.Fields(events), Weight: int(weight)}
			s.Hooks = append(s.Hooks, hook)
		} else {
			s.Objects = append(s.Objects, object)
		}
	}
	return s
}

func job(name, fields string) string {
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, %s}", name, fields)
}

func written(t *testing.T, changes []diff.Change, opts diff.Options) string {
	t.Helper()
	var out strings.Builder
	if err := diff.Write(&out, changes, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestHooksComeInTheirOrderAndMatchByIdentity(t *testing.T) {
	before := side(t,
		job("twice", "at: pre-upgrade, run: a"), job("twice", "at: post-upgrade, run: b"), job("moved", "run: a"),
		job("dropped", "at: pre-upgrade"), job("idle", "at: pre-delete, run: a"),
		job("both", "at: pre-upgrade post-upgrade"))
	after := side(t,
		job("twice", "at: post-upgrade, run: b"), job("twice", "at: pre-upgrade, run: c"),
		job("moved", "at: pre-upgrade, weight: -1"), job("idle", "at: pre-delete, run: b"),
		job("both", "at: pre-upgrade post-upgrade"))
	const want = `- Job shop/moved
+ Job shop/moved (pre-upgrade hook)
    + at: pre-upgrade
    + weight: -1
> Job shop/both (pre-upgrade and post-upgrade hook, unchanged)
~ Job shop/twice (pre-upgrade hook)
    ~ run: a -> c
> Job shop/twice (post-upgrade hook, unchanged)
`
	changes := diff.Compare(before, after, upgrade)
	if d := cmp.Diff(want, written(t, changes, diff.Options{})); d != "" {
		t.Error(d)
	}
	if got := diff.Summary(changes); got != "0 added, 0 changed, 1 removed; 4 hooks will run (2 new or changed)" {
		t.Errorf("summary %q", got)
	}
}

func TestANewObjectShowsOnlyWhatIsVouchedFor(t *testing.T) {
	after := side(t, job("a", "public: 1, derived: canary, canary: 1"), job("b", "canary: 1"))
	public := side(t, job("a", "public: 1, derived: decoy, decoy: 1"))
	const want = "+ Job shop/a\n    + [\"***\"]: '***'\n    + derived: '***'\n    + public: 1\n" +
		"+ Job shop/b\n    + (hidden)\n"
	changes := diff.PublicOnly(diff.Side{}, after, []diff.Side{public}, upgrade)
	if d := cmp.Diff(want, written(t, changes, diff.Options{})); d != "" {
		t.Error(d)
	}
}

// The order of their tags is another in each process, and among so many keys it is never that of their values.
func TestMaskedKeysComeInOneOrder(t *testing.T) {
	entries, want := map[string]any{}, "+ Job shop/a\n"
	for i := range 20 {
		entries[diff.Tag("***", fmt.Sprint(i))] = int64(100 + i)
		want += fmt.Sprintf("    + data[\"***\"]: %d\n", 100+i)
	}
	after := side(t, job("a", ""))
	after.Objects[0].Object["data"] = entries
	if d := cmp.Diff(want, written(t, diff.Compare(diff.Side{}, after, upgrade), diff.Options{})); d != "" {
		t.Error(d)
	}
	shown := diff.MapStrings(entries, diff.Untag).(map[string]any)
	if len(shown) != len(entries) || shown["***"] != int64(100) || shown["****"] != int64(101) {
		t.Errorf("in a value, they are %v", shown)
	}
}

func TestALargeObjectCrowdsOutNoOther(t *testing.T) {
	text := func(lines int) string { return fmt.Sprintf("text: %q", strings.Repeat("a line of text\n", lines)) }
	documents := []string{job("a", text(5000)), job("hook", "at: post-upgrade, "+text(100)+", z: DROP COLUMN")}
	for i := range 30 {
		documents = append(documents, job(fmt.Sprint("b", i), text(100)))
	}
	const most = 10_000
	got := written(t, diff.Compare(diff.Side{}, side(t, documents...), upgrade), diff.Options{MaxBytes: most})
	if len(got) > most || len(got) < most*8/10 || strings.Count(got, "+ Job ") != len(documents) ||
		!strings.Contains(got, "DROP COLUMN") || strings.Count(got, " more lines\n") != len(documents)-1 {
		t.Errorf("%d bytes:\n%s", len(got), got)
	}
}

func TestLongTextsAreAlignedInParts(t *testing.T) {
	var before, after strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&before, "line %d\n", i)
		if i%5000 == 10 {
			after.WriteString("inserted\n")
		}
		fmt.Fprintf(&after, "line %d\n", i)
	}
	count := map[diff.Action]int{}
	for _, line := range diff.Between("text", before.String(), after.String()).Lines {
		count[line.Action]++
	}
	if count[diff.Added] != 4 || count[diff.Removed] != 0 {
		t.Errorf("the lines are %v", count)
	}
}
