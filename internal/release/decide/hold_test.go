package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// state is a desired state in words: the chart's version, spec.values, and then KIND/NAME=CONTENT for each reference.
type state string

// desired sets hr's spec.valuesFrom, and returns the rest of the state.
func (s state) desired(hr *helmv2.HelmRelease) decide.Desired {
	words := strings.Fields(string(s))
	values := words[1]
	var references []decide.Reference
	hr.Spec.ValuesFrom = nil
	for _, word := range words[2:] {
		object, content, _ := strings.Cut(word, "=")
		kind, name, _ := strings.Cut(object, "/")
		name, _, _ = strings.Cut(name, "/")
		hr.Spec.ValuesFrom = append(hr.Spec.ValuesFrom, helmv2.ValuesReference{Kind: kind, Name: name})
		references = append(references, decide.Reference{ID: decide.ReferenceID(object), Content: content})
		if content != decide.NoContent {
			values += " " + content
		}
	}
	return decide.Desired{
		Chart:   artifact.Chart{Name: "web", Version: words[0]},
		Values:  values,
		Sources: decide.NewSources(words[1], references),
	}
}

// deploy adds a revision of that state, as its labels would give it back.
func deploy(hr *helmv2.HelmRelease, h decide.History, s state) decide.History {
	want := s.desired(hr)
	decide.Begin(hr, want)
	labels := want.Labels(hr)
	labels.Action = decide.Upgrade
	return addRevision(h, labels)
}

// rollBack adds a rollback that is asked for while the desired state is s.
func rollBack(hr *helmv2.HelmRelease, h decide.History, s state, to int) decide.History {
	want := s.desired(hr)
	decide.Begin(hr, want)
	hold, labels := h.NewHold(hr, want.Values, want.Sources, to), h.Content(to).Labels
	labels.Action, labels.RollbackTo, labels.Hold, labels.HeldOff = decide.Rollback, to, hold.Key, hold.HeldOff
	return addRevision(h, labels)
}

func addRevision(h decide.History, labels decide.ReleaseLabels) decide.History {
	labels.Revision = h.Last().Number + 1
	if len(h) > 0 {
		h[0].State = decide.Superseded
	}
	revision := decide.Revision{
		Number: labels.Revision,
		State:  decide.Deployed,
		Labels: decide.ParseLabels(labels.Onto(nil)),
	}
	return append(decide.History{revision}, h...)
}

func nextAction(hr *helmv2.HelmRelease, h decide.History, s state) decide.Action {
	want := s.desired(hr)
	decide.Begin(hr, want)
	return decide.Next(decide.Input{Release: hr, Want: want, History: h, Now: now})
}

func TestWhatLiftsAHold(t *testing.T) {
	const (
		good      = "1 own ConfigMap/c=c1 Secret/s=s1"
		badChart  = "2 own ConfigMap/c=c1 Secret/s=s1"
		badConfig = "1 own ConfigMap/c=bad Secret/s=s1"
		badSecret = "1 own ConfigMap/c=c1 Secret/s=bad"
		badBoth   = "2 own ConfigMap/c=bad Secret/s=s2"
	)
	for name, test := range map[string]struct {
		good, bad, now state
		// unrecorded says that the good revision was made by an earlier version, or by another tool.
		unrecorded bool
		actionType decide.ActionType
		says       string
	}{
		"nothing": {good: good, bad: badChart, now: badChart, actionType: decide.Refuse,
			says: "(unnamed). To lift"},
		"a new chart": {good: good, bad: badChart, now: "3 own ConfigMap/c=c1 Secret/s=s2",
			actionType: decide.Upgrade},
		"own values": {good: good, bad: badChart, now: "2 fix ConfigMap/c=c1 Secret/s=s2",
			actionType: decide.Upgrade},
		"a revert":      {good: good, bad: badChart, now: good, actionType: decide.Adopt},
		"a new entry":   {good: good, bad: badChart, now: badChart + " Secret/t=t1", actionType: decide.Upgrade},
		"an entry less": {good: good, bad: badChart, now: "2 own Secret/s=s1", actionType: decide.Upgrade},
		"another object": {good: good, bad: badChart, now: "2 own ConfigMap/d=d1 Secret/s=s1",
			actionType: decide.Upgrade},
		"another order": {good: good, bad: badChart, now: "2 own Secret/s=s1 ConfigMap/c=c1",
			actionType: decide.Upgrade},

		"a rotation": {good: good, bad: badChart, now: "2 own ConfigMap/c=c1 Secret/s=s2", actionType: decide.Refuse,
			says: "A change of Secret shop/s is waiting. It does not lift the hold, " +
				"as revision 2 differed from revision 1 in something else."},
		"both objects": {good: good, bad: badChart, now: "2 own ConfigMap/c=c2 Secret/s=s2", actionType: decide.Refuse,
			says: "ConfigMap shop/c and Secret shop/s"},
		"an object vanishes": {good: good, bad: badChart,
			now: "2 own ConfigMap/c=none Secret/s=s1", actionType: decide.Refuse},
		"an object appears": {good: "1 own Secret/s=none", bad: "2 own Secret/s=none",
			now: "2 own Secret/s=s1", actionType: decide.Refuse},
		"a rotation, and list edits that give nothing new": {good: good, bad: badChart,
			now: "2 own ConfigMap/e=none ConfigMap/copy=c1 Secret/s=s2", actionType: decide.Refuse},

		"the bad ConfigMap": {good: good, bad: badConfig,
			now: "1 own ConfigMap/c=c2 Secret/s=s1", actionType: decide.Upgrade},
		"the bad ConfigMap vanishes": {good: good, bad: badConfig,
			now: "1 own ConfigMap/c=none Secret/s=s1", actionType: decide.Upgrade},
		"the Secret beside it": {good: good, bad: badConfig,
			now: "1 own ConfigMap/c=bad Secret/s=s2", actionType: decide.Refuse},
		"the bad Secret": {good: good, bad: badSecret,
			now: "1 own ConfigMap/c=c1 Secret/s=s2", actionType: decide.Upgrade},
		"an entry that was new": {good: "1 own", bad: "1 own Secret/s=bad",
			now: "1 own Secret/s=s2", actionType: decide.Upgrade},
		"an entry that was renamed": {good: "1 own Secret/r=s1", bad: "2 own Secret/s=s1",
			now: "2 own Secret/s=s2", actionType: decide.Refuse},
		"another key of the bad object": {good: "1 own Secret/s/a=a1 Secret/s/b=b1",
			bad: "1 own Secret/s/a=bad Secret/s/b=b1",
			now: "1 own Secret/s/a=bad Secret/s/b=b2", actionType: decide.Upgrade},
		"a ConfigMap that differed with the chart": {good: good, bad: badBoth,
			now: "2 own ConfigMap/c=c2 Secret/s=s2", actionType: decide.Upgrade},
		"a Secret that differed with the chart": {good: good, bad: badBoth,
			now: "2 own ConfigMap/c=bad Secret/s=s3", actionType: decide.Refuse},

		"unrecorded, an object": {good: good, bad: badConfig,
			now: "1 own ConfigMap/c=c2 Secret/s=s1", unrecorded: true,
			actionType: decide.Refuse,
			says:       "ConfigMap shop/c is waiting. It does not lift the hold, as Helm's records don't show"},
		"unrecorded, a revert": {good: good, bad: badConfig, now: good, unrecorded: true, actionType: decide.Adopt},
		"unrecorded, own values": {good: good, bad: badConfig,
			now: "1 fix ConfigMap/c=bad Secret/s=s1", unrecorded: true, actionType: decide.Upgrade},
		"unrecorded, a chart": {good: good, bad: badConfig,
			now: "3 own ConfigMap/c=bad Secret/s=s1", unrecorded: true, actionType: decide.Upgrade},
	} {
		t.Run(name, func(t *testing.T) {
			hr := helmRelease(t, "", "")
			h := deploy(hr, nil, test.good)
			if test.unrecorded {
				h[0].Labels.Sources = decide.Sources{}
			}
			h = rollBack(hr, deploy(hr, h, test.bad), test.bad, 1)
			hr.Status = helmv2.HelmReleaseStatus{}
			got := nextAction(hr, h, test.now)
			if got.Type != test.actionType || !strings.Contains(got.Why, test.says) {
				t.Errorf("got %s (%s), want %s (%s)", got.Type, got.Why, test.actionType, test.says)
			}
		})
	}
}

func TestARollbackWhileAnObjectIsMissingHolds(t *testing.T) {
	hr := helmRelease(t, "", "")
	h := deploy(hr, deploy(hr, nil, "1 own ConfigMap/c=c1 Secret/s=s1"), "1 own ConfigMap/c=bad Secret/s=s1")
	h = rollBack(hr, h, "1 own ConfigMap/c= Secret/s=", 1)
	for now, actionType := range map[state]decide.ActionType{
		"1 own ConfigMap/c=bad Secret/s=s2": decide.Refuse,
		"1 own ConfigMap/c=c2 Secret/s=s2":  decide.Upgrade,
	} {
		if got := nextAction(hr, h, now); got.Type != actionType {
			t.Errorf("%s: got %s (%s), want %s", now, got.Type, got.Why, actionType)
		}
	}
}

func TestOnlyAFixOutdatesARollback(t *testing.T) {
	const bad, rotated, fixed state = "2 own Secret/s=s1", "2 own Secret/s=s2", "3 own Secret/s=s1"
	hr := helmRelease(t, "", "")
	before := deploy(hr, deploy(hr, nil, "1 own Secret/s=s1"), bad)
	during := rollBack(hr, slices.Clone(before), bad, 1)
	during[0].State = decide.PendingRollback
	badKey := bad.desired(hr).Key(hr)
	for name, test := range map[string]struct {
		history  decide.History
		wants    string
		now      state
		outdates bool
	}{
		"an upgrade, by a rotation":           {before, badKey, rotated, true},
		"a rollback with no record yet":       {before, decide.WantsRollback, rotated, false},
		"a rollback, by a rotation":           {during, decide.WantsRollback, rotated, false},
		"a repeated rollback, by a rotation":  {during, badKey, rotated, false},
		"a rollback, by a fix":                {during, decide.WantsRollback, fixed, true},
		"a rollback, by the state that it is": {during, decide.WantsRollback, bad, false},
	} {
		if got := test.history.Outdates(hr, test.now.desired(hr), test.wants); got != test.outdates {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

// Whatever happens to the referenced objects, a chart that was rolled back is not shipped again, and a new one is.
func TestNoRotationShipsAChartThatWasRolledBack(t *testing.T) {
	for seed := range uint64(2000) {
		random, hr := rand.New(rand.NewPCG(seed, 0)), helmRelease(t, "", "")
		content := func() string { return []string{"a", "b", "c", decide.NoContent}[random.IntN(4)] }
		rotate := func(chart string) state {
			return state(fmt.Sprintf("%s own ConfigMap/c=c1 Secret/s=%s Secret/t=%s", chart, content(), content()))
		}
		var h decide.History
		good := 1 + random.IntN(3)
		for range good {
			h = deploy(hr, h, rotate("good"))
		}
		for range 1 + random.IntN(3) {
			h = deploy(hr, h, rotate("bad"))
		}
		for i := range h {
			if random.IntN(4) == 0 {
				h[i].Labels.Sources = decide.Sources{}
			}
		}
		h = rollBack(hr, h, rotate("bad"), 1+random.IntN(good))
		for range 10 {
			switch to := 1 + random.IntN(good); random.IntN(5) {
			case 0:
				if h.Content(to).Number > 0 {
					h = rollBack(hr, h, rotate("bad"), to)
				}
			case 1:
				hr.Status = helmv2.HelmReleaseStatus{}
			case 2:
				// Helm prunes the history.
				h = h[:1+random.IntN(len(h))]
			}
			now := rotate("bad")
			if got := nextAction(hr, h, now); got.Type != decide.Refuse {
				t.Fatalf("seed %d: %s gave %s (%s) after %+v", seed, now, got.Type, got.Why, h)
			}
		}
		if got := nextAction(hr, h, rotate("fixed")); got.Type != decide.Upgrade {
			t.Fatalf("seed %d: a new chart gave %s (%s)", seed, got.Type, got.Why)
		}
	}
}
