package approval

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func TestMovedNamesEveryDifferenceButTheTextForPeople(t *testing.T) {
	inputs := v1alpha1.PlanInputs{Generation: 1, Chart: "app@1.0.0", Revision: 1, State: "deployed"}
	planned := v1alpha1.PlannedChange{PlanInputs: inputs, DiffDigest: "a"}
	for _, test := range []struct {
		edit func(*v1alpha1.PlannedChange)
		want string
	}{
		{func(c *v1alpha1.PlannedChange) { c.Diff, c.Summary = "random", "1 changed" }, ""},
		{func(c *v1alpha1.PlannedChange) { c.Chart = "app@2.0.0" }, "the chart is now app@2.0.0, not app@1.0.0"},
		{func(c *v1alpha1.PlannedChange) { c.OCIDigest = "x" }, "the content of chart app@1.0.0 has changed"},
		{func(c *v1alpha1.PlannedChange) { c.Variant = "x" }, "the content of chart app@1.0.0 has changed"},
		{func(c *v1alpha1.PlannedChange) { c.ArchiveDigest = "x" }, "the content of chart app@1.0.0 has changed"},
		{func(c *v1alpha1.PlannedChange) { c.ValuesDigest = "x" }, "the values have changed"},
		{func(c *v1alpha1.PlannedChange) { c.Generation++ }, "the HelmRelease's spec has changed"},
		{func(c *v1alpha1.PlannedChange) { c.Revision++ }, "the release is now at revision 2, not 1"},
		{func(c *v1alpha1.PlannedChange) { c.State = "failed" }, "revision 1 is now failed, not deployed"},
		{func(c *v1alpha1.PlannedChange) { c.Cluster = "x" }, "the kubeconfig now leads to another cluster"},
		{
			func(c *v1alpha1.PlannedChange) { c.DiffDigest = "" },
			"its diff is now another, since something that it rests on has changed in the cluster",
		},
	} {
		now := planned
		test.edit(&now)
		if got := Difference(planned, now); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestALongDiffIsCutAtALineAndSaysSo(t *testing.T) {
	var c v1alpha1.PlannedChange
	long := strings.Repeat("+ ConfigMap shop/é\n", MaxDiff)
	SetDiff(&c, "many", long, long)
	kept, note, _ := strings.Cut(c.Diff, "...")
	if len(kept) > MaxDiff || !strings.HasSuffix(kept, "é\n") || !strings.Contains(note, "cut off") {
		t.Errorf("%d bytes, ending in %q", len(c.Diff), c.Diff[len(c.Diff)-120:])
	}
}

func TestAPlanIsBoundToWhatIsCutOffToo(t *testing.T) {
	var planned, now v1alpha1.PlannedChange
	long := strings.Repeat("+ ConfigMap shop/a\n", MaxDiff)
	SetDiff(&planned, "many", long+"SELECT\n", long)
	SetDiff(&now, "many", long+"DROP\n", long)
	if planned.Diff != now.Diff || Difference(planned, now) == "" {
		t.Error("a change beyond the cut does not void the plan")
	}
	planned.DiffDigest = ""
	if moved := Difference(planned, now); moved != "" {
		t.Errorf("a plan that was stored with no digest is void: %s", moved)
	}
}
