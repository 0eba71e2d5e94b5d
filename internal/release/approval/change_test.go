package approval

import (
	"strings"
	"testing"
)

func TestMovedNamesEveryDifferenceButTheTextForPeople(t *testing.T) {
	planned := Change{PlanInputs: PlanInputs{Generation: 1, Chart: "app@1.0.0", Revision: 1, State: "deployed"}, DiffDigest: "a"}
	for _, test := range []struct {
		edit func(*Change)
		want string
	}{
		{func(c *Change) { c.Diff, c.Summary = "random", "1 changed" }, ""},
		{func(c *Change) { c.Chart = "app@2.0.0" }, "the chart is now app@2.0.0, not app@1.0.0"},
		{func(c *Change) { c.OCIDigest = "x" }, "the content of chart app@1.0.0 has changed"},
		{func(c *Change) { c.Variant = "x" }, "the content of chart app@1.0.0 has changed"},
		{func(c *Change) { c.ArchiveDigest = "x" }, "the content of chart app@1.0.0 has changed"},
		{func(c *Change) { c.ValuesDigest = "x" }, "the values have changed"},
		{func(c *Change) { c.Generation++ }, "the HelmRelease's spec has changed"},
		{func(c *Change) { c.Revision++ }, "the release is now at revision 2, not 1"},
		{func(c *Change) { c.State = "failed" }, "revision 1 is now failed, not deployed"},
		{func(c *Change) { c.Cluster = "x" }, "the kubeconfig now leads to another cluster"},
		{
			func(c *Change) { c.DiffDigest = "" },
			"its diff is now another, since something that it rests on has changed in the cluster",
		},
	} {
		now := planned
		test.edit(&now)
		if got := planned.Difference(now); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestALongDiffIsCutAtALineAndSaysSo(t *testing.T) {
	var c Change
	long := strings.Repeat("+ ConfigMap shop/é\n", MaxDiff)
	c.Show("many", long, long)
	kept, note, _ := strings.Cut(c.Diff, "...")
	if len(kept) > MaxDiff || !strings.HasSuffix(kept, "é\n") || !strings.Contains(note, "cut off") {
		t.Errorf("%d bytes, ending in %q", len(c.Diff), c.Diff[len(c.Diff)-120:])
	}
}

func TestAPlanIsBoundToWhatIsCutOffToo(t *testing.T) {
	var planned, now Change
	long := strings.Repeat("+ ConfigMap shop/a\n", MaxDiff)
	planned.Show("many", long+"SELECT\n", long)
	now.Show("many", long+"DROP\n", long)
	if planned.Diff != now.Diff || planned.Difference(now) == "" {
		t.Error("a change beyond the cut does not void the plan")
	}
	planned.DiffDigest = ""
	if moved := planned.Difference(now); moved != "" {
		t.Errorf("a plan that was stored with no digest is void: %s", moved)
	}
}
