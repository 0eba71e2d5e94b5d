package releaseset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	// yaml.Unmarshal would fill in pointers of the source that a chart template embeds.
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	value := new(T)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(value); err != nil {
		t.Fatal(err)
	}
	return value
}

func webSet(t *testing.T, targets string) *v1alpha1.HelmReleaseSet {
	return parse[v1alpha1.HelmReleaseSet](
		t,
		`{metadata: {name: web, namespace: shop, uid: u},
		status: {poll: {chart: app, version: 1.0.0, pin: 1.0.0}}, spec: {
		template: {spec: {interval: 1m, chartRef: {kind: HelmChart, name: app},
			values: {a: {b: 1, c: 1, d: 1, e: 1, kept: null}}}},
		valuesExpr: "{'a': {'d': 3, 'e': 3}}", targets: [`+targets+`]}}`,
	)
}

func TestChildNamesAreValidAndDistinct(t *testing.T) {
	seen := map[string]string{}
	long := strings.Repeat("a", 250)
	for _, set := range []string{"web", long, long + "b"} {
		for _, cluster := range []string{"eu", "EU", "e_u", "e-u", "e.u", "e..u", "e-.u", strings.Repeat("c", 63),
			strings.Repeat("c", 62) + "d"} {
			name := ChildName(set, cluster)
			if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 || seen[name] != "" {
				t.Errorf("cluster %s gets %s, like %q: %v", cluster, name, seen[name], problems)
			}
			seen[name] = cluster
		}
	}
	if seen["web-eu"] != "eu" || seen["web-e.u"] != "e.u" {
		t.Errorf("plain names are changed: %v", seen)
	}
}

func TestExpressionsSeeNoCopyOfASecret(t *testing.T) {
	secret := parse[metav1.PartialObjectMetadata](t, `metadata: {name: s, labels: {helmrun.dev/cluster: eu},
  annotations: {zone: a, kubectl.kubernetes.io/last-applied-configuration: data,
    kapp.k14s.io/original: data, backup: '{"data": {}}'}}`)
	got := fmt.Sprint(Clusters([]metav1.PartialObjectMetadata{*secret}, nil))
	if got != "[{eu s map[helmrun.dev/cluster:eu] map[zone:a]}]" {
		t.Error(got)
	}
}

// A change of the ID would roll every set out again, and one of the record would make every HelmRelease look edited.
func TestStoredFormats(t *testing.T) {
	set := webSet(
		t,
		`{name: all, clusterSelector: {}, overrides: {values: {a: {c: 2, d: 2}}}, `+
			`valuesExpr: "{'a': {'e': cluster.name, 'b': null}}"}`,
	)
	// The wave is newer than the revision, whose selectors then choose the overrides.
	desired, err := Latest(set).For(t.Context(), "renamed",
		Cluster{Name: "eu", Secret: "s", Annotations: map[string]string{v1alpha1.KubeConfigKeyAnnotation: "k"}})
	if err != nil {
		t.Fatal(err)
	}
	m, _, err := desired.Write(set, Member{}, nil, time.Unix(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	hr := m.Child
	hr.UID, hr.Generation = "uid", 1
	m.Record.Observe(hr)
	StoreRecords(set, []Member{m})
	members, _ := json.Marshal(set.Status.Members)
	got := fmt.Sprintln(hr.Name, hr.Spec.ReleaseName, *hr.Spec.KubeConfig.SecretRef, hr.GetValues(), string(members))
	const want = `web-eu web {s k} map[a:map[c:2 d:3 e:eu kept:<nil>]] ` +
		`{"groups":[{"revision":"60d7402035e0","wave":"renamed",` +
		`"labels":["helmrun.dev/cluster","helmrun.dev/set","helmrun.dev/set-revision","helmrun.dev/wave"],` +
		`"annotations":["helmrun.dev/source-revision"],"helmReleases":[` +
		`{"name":"web-eu","desired":"b6c6acda81de","observed":"088146a74045","changedAt":"1970-01-01T00:00:00Z"}]}]}`
	if strings.TrimSpace(got) != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestOnlyWhatReachesAHelmReleaseMakesARevision(t *testing.T) {
	base := Latest(webSet(t, "{name: a, local: true}")).ID()
	for targets, same := range map[string]bool{
		"{name: a, clusterSelector: {}, soak: 1h, maxUnavailable: 1, requireApproval: true}": true,
		"{name: out, exclude: true, clusterSelector: {}}, {name: a, local: true}":            true,
		"{name: b, local: true}":                             false,
		"{name: a, local: true, overrides: {maxHistory: 1}}": false,
		"{name: a, local: true, valuesExpr: '{}'}":           false,
	} {
		if id := Latest(webSet(t, targets)).ID(); (id == base) != same {
			t.Errorf("%s: the revision is %s, and was %s", targets, id, base)
		}
	}
}

func TestConditionsCountOnlyForWhatTheSetLastWrote(t *testing.T) {
	condition := func(kind, state, reason string, generation int, message string) string {
		return fmt.Sprintf("{type: %s, status: %q, reason: %s, observedGeneration: %d, message: %q}",
			kind, state, reason, generation, message)
	}
	ready := condition("Ready", "True", "Succeeded", 2, "")
	healthy := condition("Healthy", "True", "Running", 2, "Revision 3: ")
	// The messages would mislead anyone who read them.
	unhealthy := condition("Healthy", "False", "Unhealthy", 2, "Revision 3: the release can't be read: x")
	denied := condition("Ready", "False", "AccessDenied", 2, "spec.kubeConfig")
	noAccess := condition("Reachable", "False", "AccessDenied", 2, "")
	silent := condition("Reachable", "False", "StateError", 2, "")
	for name, c := range map[string]struct {
		ready, healthy, handled string
		want                    v1alpha1.ClusterState
	}{
		"all current":           {ready, healthy, "new", "Ready"},
		"Ready on the last pin": {ready, healthy, "old", "Progressing"},
		"failed on the last pin": {condition("Ready", "False", "UpgradeFailed", 2, ""), healthy, "old",
			"Progressing"},
		"Ready on the last generation": {condition("Ready", "True", "Succeeded", 1, ""), healthy, "new", "Progressing"},
		"Healthy on that": {ready, condition("Healthy", "True", "Running", 1, "Revision 3: "), "new",
			"Progressing"},
		"a new revision": {ready, condition("Healthy", "Unknown", "Checking", 2, ""), "new",
			"Progressing"},
		"kubeconfig refused":     {denied, healthy + ", " + noAccess, "new", "Unreachable"},
		"something else refused": {denied, healthy, "new", "Failed"},
		"waiting for a dependency": {condition("Ready", "False", "DependencyNotReady", 2, ""), healthy, "new",
			"Progressing"},
		"failed": {condition("Ready", "False", "UpgradeFailed", 2, ""), healthy, "new", "Failed"},
		"being retried": {condition("Ready", "Unknown", "Progressing", 2, ""), healthy,
			"new, upgradeFailures: 1, lastAttemptedGeneration: 2", "Failed"},
		"unhealthy": {ready, unhealthy, "new", "Unhealthy"},
		"silent":    {ready, unhealthy + ", " + silent, "old", "Unreachable"},
	} {
		hr := parse[helmv2.HelmRelease](
			t,
			fmt.Sprintf(
				"{metadata: {generation: 2}, status: {lastHandledReconcileAt: %s, "+
					"history: [{version: 2}, {version: 3}], conditions: [%s, %s]}}",
				c.handled,
				c.ready,
				c.healthy,
			),
		)
		record := Record{WrittenRelease: v1alpha1.WrittenRelease{StaleRequest: digest("old")}}
		if got := statusOf(hr, record).State; got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

// counted is a monitor that has the same counts for every release. If they are zero, it has checked none.
type counted v1alpha1.ObjectCounts

func (c counted) Checked(*helmv2.HelmRelease) bool { return c != counted{} }

func (c counted) ObjectCounts(hr *helmv2.HelmRelease) (v1alpha1.ObjectCounts, bool) {
	return v1alpha1.ObjectCounts(c), c.Checked(hr)
}

func TestARestartLeavesTheCountsOfObjects(t *testing.T) {
	set, before := webSet(t, "{name: all, local: true}"), v1alpha1.ObjectCounts{Total: 3, Ready: 3}
	set.Status.Objects = before
	wave := Wave{Target: set.Spec.Targets[0], Members: []Member{{Child: &helmv2.HelmRelease{}}}}
	if Summarize(set, Observation{Waves: []Wave{wave}}, counted{}); set.Status.Objects != before {
		t.Errorf("the counts are %+v", set.Status.Objects)
	}
}

func TestTheStatusOfAThousandFailuresIsSmall(t *testing.T) {
	set, child := webSet(t, "{name: all, clusterSelector: {}}"), &helmv2.HelmRelease{}
	wave := Wave{Target: set.Spec.Targets[0]}
	for i := range 1000 {
		state := map[bool]v1alpha1.ClusterState{true: "Failed", false: "Progressing"}[i >= 995]
		wave.Members = append(
			wave.Members,
			Member{
				Cluster:      Cluster{Name: fmt.Sprint("c", i)},
				Child:        child,
				MemberStatus: MemberStatus{State: state, Message: strings.Repeat("é", 4000)},
			},
		)
	}
	Summarize(set, Observation{Waves: []Wave{wave}}, counted{Total: 15, Ready: 2, Unready: 13, Drifted: 13})
	sum := set.Status
	got := fmt.Sprintln(sum.Clusters, sum.Objects, len(sum.UnreadyClusters), sum.UnreadyClusters[0].Name)
	if got != "map[Failed:5 Progressing:995] {15000 2000 13000 0 13000} 10 c995\n" {
		t.Error(got)
	}
	if data, _ := json.Marshal(sum); len(data) > 10<<10 {
		t.Errorf("the status has %d bytes", len(data))
	}
}

func TestASecondRollbackGoesFurtherBack(t *testing.T) {
	set := webSet(t, "")
	for i := range 12 {
		set.Status.Revision, set.Status.Version = fmt.Sprint("r", i), fmt.Sprint(i, ".0.0")
		Complete(set, time.Now())
	}
	for _, step := range [][2]string{{"previous", "r10"}, {"previous", "r9"}, {"r11", ""}, {"4.0.0", "r4"}, {"r1", ""},
		{"r2", "r2"}, {"previous", ""}} {
		to, err := ChooseRollback(set, step[0])
		if to.Revision != step[1] || (err == nil) != (step[1] != "") {
			t.Fatalf("%s from %s gives %q, %v", step[0], set.Status.Revision, to.Revision, err)
		} else if err == nil && Rewind(set, to.Revision) {
			set.Status.Revision = to.Revision
		}
	}
}
