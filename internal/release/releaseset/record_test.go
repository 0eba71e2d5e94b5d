package releaseset

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
	"github.com/helmrun/helmrun/internal/release/status"
)

// give writes the set's latest revision for a member of the wave all, and stands in for the API server.
func give(t *testing.T, set *v1alpha1.HelmReleaseSet, m Member, now time.Time) Member {
	t.Helper()
	desired, err := Latest(set).For(t.Context(), "all", m.Cluster)
	if err != nil {
		t.Fatal(err)
	}
	if m, _, err = desired.Write(set, m, nil, now); err != nil {
		t.Fatal(err)
	}
	m.Child.UID, m.Child.Generation = "uid", 1
	m.Record.Observe(m.Child)
	return m
}

// recordedSet has one HelmRelease, on 1.0.0, and has just found 1.1.0.
func recordedSet(t *testing.T) (*v1alpha1.HelmReleaseSet, Member) {
	set := webSet(t, "{name: all, clusterSelector: {}}")
	m := give(t, set, Member{Cluster: Cluster{Name: "eu", Secret: "eu"}}, time.Unix(100, 0))
	StoreRecords(set, []Member{m})
	set.Status.Poll.Version, set.Status.Poll.Pin = "1.1.0", "1.1.0"
	return set, m
}

func memberOf(set *v1alpha1.HelmReleaseSet, hr *helmv2.HelmRelease) Member {
	return Children(set, []helmv2.HelmRelease{*hr})[0]
}

func TestNoEditOfAHelmReleaseChangesItsRecord(t *testing.T) {
	for name, edit := range map[string]func(hr *helmv2.HelmRelease, next string){
		"its spec":     func(hr *helmv2.HelmRelease, _ string) { hr.Generation++ },
		"made anew":    func(hr *helmv2.HelmRelease, _ string) { hr.UID = "other" },
		"its revision": func(hr *helmv2.HelmRelease, next string) { hr.Labels[v1alpha1.RevisionLabel] = next },
		"a record of its own": func(hr *helmv2.HelmRelease, next string) {
			hr.Labels[v1alpha1.RevisionLabel] = next
			hr.Annotations[legacyRecordAnnotation] = `{"revision": "` + next + `", "wave": "all", "generation": 1}`
		},
	} {
		set, m := recordedSet(t)
		if memberOf(set, m.Child).Record.edited(m.Child) {
			t.Fatal("what the set has written counts as edited")
		}
		edit(m.Child, Latest(set).ID())
		if got := memberOf(set, m.Child).Record; fmt.Sprint(got) != fmt.Sprint(m.Record) || !got.edited(m.Child) {
			t.Errorf("%s: the record is %+v, and should be %+v and show the edit", name, got, m.Record)
		}
		StoreRecords(set, nil)
		if got := memberOf(set, m.Child).Record.Revision; got != "" {
			t.Errorf("%s: a HelmRelease that the set has not written passes for revision %s", name, got)
		}
	}
}

func TestAnOrphanIsNotReadyUntilItIsAdopted(t *testing.T) {
	set, m := recordedSet(t)
	m.Child.Status.Conditions = []metav1.Condition{
		{Type: fluxmeta.ReadyCondition, Status: metav1.ConditionTrue, ObservedGeneration: 1},
		{Type: status.HealthyCondition, Status: metav1.ConditionTrue, ObservedGeneration: 1, Reason: "Running"},
	}
	owned := memberOf(set, m.Child).State
	m.Child.OwnerReferences = nil
	orphaned := memberOf(set, m.Child).State
	if owned != v1alpha1.ClusterReady || orphaned != v1alpha1.ClusterProgressing {
		t.Errorf("it is %s when owned and %s as an orphan, want Ready and Progressing", owned, orphaned)
	}
}

func TestACrashOnEitherSideOfAWriteLosesNothing(t *testing.T) {
	set, old := recordedSet(t)
	next := Latest(set).ID()
	StorePendingMoves(set, []rollout.Move{{Cluster: "eu", Wave: "all", Revision: next}})
	if got := memberOf(set, old.Child).Record; got.Revision != old.Record.Revision || got.edited(old.Child) {
		t.Errorf("before the write, the record is %+v", got)
	}

	written := give(t, set, old, time.Unix(200, 0))
	recovered := memberOf(set, written.Child)
	if got := recovered.Record; got.Revision != next || !got.edited(written.Child) || !got.awaitsAnswer(written.Child) {
		t.Errorf("after the write, the record is %+v. It should have %s, to be written again and answered", got, next)
	}
	recovered.Cluster = old.Cluster
	again := give(t, set, recovered, time.Unix(300, 0))
	const request = fluxmeta.ReconcileRequestAnnotation
	if again.Child.Annotations[request] != written.Child.Annotations[request] {
		t.Error("the second write asks for another reconcile")
	}
	// The time of the first write is lost, and a soak must not be the shorter for it.
	written.Record.ChangedAt.Time = time.Unix(300, 0).UTC()
	if fmt.Sprint(again.Record) != fmt.Sprint(written.Record) {
		t.Errorf("the second write leaves %+v, want %+v", again.Record, written.Record)
	}
}

func TestASetWithNoStatusGoesByLabels(t *testing.T) {
	set, m := recordedSet(t)
	set.Status = v1alpha1.HelmReleaseSetStatus{}
	got := memberOf(set, m.Child).Record
	if got.Revision != m.Record.Revision || got.Wave != "all" || !got.edited(m.Child) {
		t.Errorf("the record is %+v. It should have %s, to be written again", got, m.Record.Revision)
	}
}

func TestALegacyRecordOpensWhole(t *testing.T) {
	// As the controller of commit dffee3b wrote it, with the optional fields added.
	const stored = `{"revision":"60d7402035e0","wave":"renamed","order":"b6c6acda81de","at":"2026-01-02T03:04:05Z",` +
		`"generation":1,"labels":["helmrun.dev/cluster","helmrun.dev/set","helmrun.dev/set-revision",` +
		`"helmrun.dev/wave"],"annotations":["helmrun.dev/source-revision"],"metadata":"49ebc536da8c",` +
		`"before":"","shard":["team"],"kept":true}`
	set := webSet(t, "{name: renamed, clusterSelector: {}}")
	hr := parse[helmv2.HelmRelease](t, `metadata: {name: web-eu, namespace: shop, generation: 1,
  annotations: {helmrun.dev/source-revision: 1.0.0}, labels: {helmrun.dev/cluster: eu, helmrun.dev/set: web,
  helmrun.dev/set-revision: 60d7402035e0, helmrun.dev/wave: renamed}}`)
	hr.Annotations[legacyRecordAnnotation] = stored
	r := memberOf(set, hr).Record
	got := fmt.Sprintln(r.Revision, r.Wave, r.Desired, r.ChangedAt.UTC(), len(r.Labels), r.Annotations, r.ShardLabels,
		r.KeepResources, r.edited(hr), r.awaitsAnswer(hr))
	const want = "60d7402035e0 renamed b6c6acda81de 2026-01-02 03:04:05 +0000 UTC 4 [helmrun.dev/source-revision] " +
		"[team] true false true\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
	if hr.Generation++; !memberOf(set, hr).Record.edited(hr) {
		t.Error("an edit from before the migration is forgotten")
	}

	for _, text := range []string{"", stored[:40], `{"revision": "60d7402035e0", "generation": "one"}`} {
		hr.Annotations[legacyRecordAnnotation] = text
		mistake, ok := errors.AsType[*SpecError](CheckLegacyRecords(set, []helmv2.HelmRelease{*hr}))
		if !ok || mistake.Reason != v1alpha1.UnreadableRecordReason || memberOf(set, hr).Record.Revision != "" {
			t.Errorf("%q gives %v, and the record %+v", text, mistake, memberOf(set, hr).Record)
		}
	}
}

func TestTheRecordsOfTheLargestSetFitInItsStatus(t *testing.T) {
	set, first := recordedSet(t)
	first = give(t, set, first, time.Now())
	var clusters []Cluster
	var members []Member
	var moves []rollout.Move
	for i := range v1alpha1.MaxClusters {
		name := fmt.Sprintf("a-cluster-with-a-name-of-40-letters-%04d", i)
		first.Record.Name = ChildName(set.Name, name)
		clusters, members = append(clusters, Cluster{Name: name, Secret: name}), append(members, first)
		moves = append(moves, rollout.Move{Cluster: name, Wave: "all", Revision: "0123456789ab"})
	}
	StoreRecords(set, members)
	StorePendingMoves(set, moves)
	const etcdLimit = 1536 << 10
	if data, _ := json.Marshal(set); len(data) > etcdLimit {
		t.Errorf("the set has %d bytes", len(data))
	}

	if _, err := Assign(set, clusters); err != nil {
		t.Error(err)
	}
	_, err := Assign(set, append(clusters, Cluster{Name: "more", Secret: "more"}))
	if err == nil || !strings.Contains(err.Error(), "match 5001 clusters, and a set can have 5000") {
		t.Errorf("one cluster more gives %v", err)
	}
}
