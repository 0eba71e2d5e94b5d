package releaseset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
)

// removals reads clusters such as "a" or "b:replacement".
func removals(clusters string) []v1alpha1.ClusterRemoval {
	var list []v1alpha1.ClusterRemoval
	for cluster := range strings.FieldsSeq(clusters) {
		name, replacedBy, _ := strings.Cut(cluster, ":")
		list = append(list, v1alpha1.ClusterRemoval{Name: name, ReplacedBy: replacedBy})
	}
	return list
}

func TestNextRemoval(t *testing.T) {
	for name, c := range map[string]struct {
		approved   string
		started    bool
		wanted     string
		generation int64
		want       string
	}{
		"a list waits":                          {"", false, "a b", 1, "old false"},
		"until it is approved":                  {"old", false, "a b", 1, "old true"},
		"by its own ID":                         {"other", false, "a b", 1, "old false"},
		"a longer list is another":              {"old", false, "a b c", 1, "new false"},
		"so is a shorter one":                   {"old", false, "a", 1, "new false"},
		"and the same one after an edit":        {"old", false, "a b", 2, "new false"},
		"an accepted one may shrink":            {"old", true, "b", 1, "old true"},
		"and outlasts edits that add nothing":   {"old", true, "a b", 2, "old true"},
		"but can't grow":                        {"old", true, "b c", 1, "new false"},
		"nor replace a release with another":    {"old", true, "a b:other", 1, "new false"},
		"nor go on once its approval is erased": {"", true, "a b", 1, "old false"},
		"an empty list is no removal":           {"old", true, "", 1, "none"},
	} {
		last := &v1alpha1.Removal{ID: "old", ObservedGeneration: 1, Clusters: removals("a b"), Started: c.started}
		if c.approved != "" {
			last.Approval = &v1alpha1.RemovalApproval{ID: c.approved}
		}
		got := "none"
		if next := NextRemoval(last, removals(c.wanted), c.generation, "new"); next != nil {
			got = fmt.Sprint(next.ID, " ", next.Started)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNoHistoryRemovesAClusterThatWasNotApproved(t *testing.T) {
	removed := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var pending *v1alpha1.Removal
		// approved has the clusters that a user has confirmed, and that have been leaving ever since.
		leaving, approved := map[string]bool{}, map[string]bool{}
		for turn := range 200 {
			switch cluster := fmt.Sprint("c", random.IntN(4)); random.IntN(5) {
			case 0:
				leaving[cluster] = true
			case 1:
				delete(leaving, cluster)
				delete(approved, cluster)
			case 2:
				if pending != nil {
					pending.Approval = &v1alpha1.RemovalApproval{ID: pending.ID}
					for _, listed := range pending.Clusters {
						approved[listed.Name] = true
					}
				}
			}
			wanted := removals(strings.Join(slices.Sorted(maps.Keys(leaving)), " "))
			pending = NextRemoval(pending, wanted, int64(turn/10), fmt.Sprint(turn))
			if pending == nil || !pending.Started {
				continue
			}
			for _, listed := range wanted {
				if !approved[listed.Name] {
					t.Fatalf("seed %d, turn %d: %s may be removed with no approval: %+v",
						seed, turn, listed.Name, pending)
				}
			}
			removed++
		}
	}
	if removed < 1000 {
		t.Errorf("only %d turns allowed a removal, too few to prove anything", removed)
	}
}

func TestOnlyAnotherIdentityReplacesARelease(t *testing.T) {
	const installed = "{storageNamespace: shop, history: [{name: web, namespace: shop, chartName: app}]}"
	for name, c := range map[string]struct{ asked, status, overrides, chart, want string }{
		"other values":              {"{}", installed, "{values: {a: 1}}", "app", ""},
		"the default, spelt out":    {"{}", installed, "{targetNamespace: shop, releaseName: web}", "app", ""},
		"another name":              {"{}", installed, "{releaseName: api}", "app", "shop/api"},
		"with no status":            {"{}", "{}", "{releaseName: api}", "app", "shop/api"},
		"another target namespace":  {"{}", installed, "{targetNamespace: b}", "app", "b/web (stored in shop)"},
		"another storage namespace": {"{}", installed, "{storageNamespace: b}", "app", "shop/web (stored in b)"},
		"a name that was given":     {"{releaseName: api}", installed, "{releaseName: api}", "app", ""},
		"back to what is installed": {"{releaseName: api}", installed, "{}", "app", ""},
		"another chart":             {"{}", installed, "{}", "other", "shop/web of chart other"},
		"another chart, in place": {"{}", installed,
			"{upgrade: {chartNameChangeStrategy: InPlaceUpdate}}", "other", ""},
	} {
		before := Latest(webSet(t, "{name: all, local: true, overrides: "+c.asked+"}"))
		set := webSet(t, "{name: all, local: true, overrides: "+c.overrides+"}")
		set.Status.Poll.Chart = c.chart
		latest := Latest(set)
		set.Status.Revision = latest.ID()
		m, _, err := before.Sample(checked(t, before)).Write(set, Member{}, nil, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		hr := m.Child
		hr.Status = *parse[helmv2.HelmReleaseStatus](t, c.status)
		observed, err := Observe(set, nil, []helmv2.HelmRelease{*hr})
		if err != nil {
			t.Fatal(err)
		}
		revisions := map[string]*Revision{before.ID(): before, latest.ID(): latest}
		listed, harmless := observed.Removals(set, revisions, nil,
			[]rollout.Move{{Cluster: "local", Wave: "all", Revision: latest.ID()}})
		got := ""
		if len(listed) > 0 {
			got = listed[0].ReplacedBy
		}
		if got != c.want || len(listed)+len(harmless) != 1 {
			t.Errorf("%s: listed %v and allowed %v, want the replacement %q", name, listed, harmless, c.want)
		}
	}
}

// checked compiles a revision, and returns its first wave's name.
func checked(t *testing.T, revision *Revision) string {
	t.Helper()
	if err := revision.Check(); err != nil {
		t.Fatal(err)
	}
	return revision.Targets[0].Name
}
