package decide

import (
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

// Changes is how the desired state differs from the one that a hold keeps out.
type Changes struct {
	// Fix says that the difference lifts the hold.
	Fix bool `json:"fix,omitempty"`
	// References are the indexes of those whose objects or files have changed, where that is known.
	References []int `json:"references,omitempty"`
}

// NewestHold returns the history from the hold on, if helmrun's newest revision is one. The hold may be lifted.
func (h History) NewestHold() (History, bool) {
	i := slices.IndexFunc(h, Revision.Labelled)
	if i < 0 || !h[i].Held() || h[i].State == Uninstalled {
		return nil, false
	}
	return h[i:], true
}

// WholeHold returns all that the labels note of a hold.
func (l ReleaseLabels) WholeHold() Hold { return Hold{Key: l.Hold, By: l.HeldBy, HeldOff: l.HeldOff} }

// HoldsOff says whether the newest revision is a rollback that was asked for, and want does not lift its hold.
func (h History) HoldsOff(hr *helmv2.HelmRelease, want Desired) bool {
	s := Input{Release: hr, Want: want, History: h}
	return h.Last().Held() && h.Last().BelongsTo(hr) && !s.Forced() && !s.changes().Fix
}

// WantsRollback is what a rollback that was asked for writes in the lock, in place of a desired state's key.
const WantsRollback = "rollback"

// Outdates says whether want is a reason to interrupt the run that holds the lock, and has written wants in it.
// A change that would not lift a hold does not interrupt the rollback that makes the hold.
func (h History) Outdates(hr *helmv2.HelmRelease, want Desired, wants string) bool {
	rollingBack := h.Last().Held() && h.Last().State.Unfinished()
	if wants == WantsRollback && !rollingBack {
		// Until its record is there, nothing tells what it holds off.
		return false
	}
	return !want.Is(hr, wants) && !h.HoldsOff(hr, want)
}

// Repeats says whether the newest revision already is what a rollback to revision to, with this hold, would make.
func (h History) Repeats(hr *helmv2.HelmRelease, to int, hold Hold) bool {
	last := h.Last()
	if !last.Held() || last.State != Deployed || last.Labels.RollbackTo != to {
		return false
	}
	held := last.Labels.HeldOff
	return last.Labels.Hold == hold.Key || held.Chart == hold.Chart && !held.valueChanges(hr, hold.Sources).Fix
}

// changes compares the desired state with the hold in the newest revision.
func (in Input) changes() Changes {
	hr, last := in.Release, in.History.Last()
	held := last.Labels.HeldOff
	switch {
	case in.Want.Is(hr, last.Labels.Hold):
		return Changes{}
	case in.difference() == "":
		// What is wanted is what the rollback has restored.
		return Changes{Fix: true}
	case !HasReferences(hr):
		// Only the chart or the HelmRelease itself can have changed.
		return Changes{Fix: true}
	case !held.Sources.Known() && last.SinceBadRevision != nil:
		return *last.SinceBadRevision
	case !held.Sources.Known():
		// The bad revision's record is gone, so nothing can be shown to be a fix.
		return Changes{}
	case !(Desired{Chart: in.Want.Chart}).Is(hr, held.Chart):
		return Changes{Fix: true}
	}
	return held.valueChanges(hr, in.Want.Sources)
}

// valueChanges tells an edit of the HelmRelease from a change inside an object that it refers to.
func (held HeldOff) valueChanges(hr *helmv2.HelmRelease, now Sources) Changes {
	if now.Inline != held.Sources.Inline || listEdited(held.Sources, now) {
		return Changes{Fix: true}
	}
	var changes Changes
	for i, ref := range now.References() {
		if then, found := held.Sources.find(ref.ID); found && then.Content != ref.Content {
			changes.References = append(changes.References, i)
			changes.Fix = changes.Fix || held.blameOf(hr, now, i) == Blamed
		}
	}
	return changes
}

// listEdited says whether spec.valuesFrom would give other values than it did, had no object changed.
func listEdited(then, now Sources) bool {
	contents := func(references []Reference) (given []string) {
		for _, ref := range references {
			if earlier, found := then.find(ref.ID); found {
				ref = earlier
			}
			if ref.Content != NoContent {
				given = append(given, ref.Content)
			}
		}
		return given
	}
	return !slices.Equal(contents(then.References()), contents(now.References()))
}

// blameOf returns the blame of the object that an entry of spec.valuesFrom names. Other entries may name it too.
func (held HeldOff) blameOf(hr *helmv2.HelmRelease, now Sources, entry int) Blame {
	blame, inputs := BlameUnknown, inputsOf(hr)
	for i, ref := range now.References() {
		then, found := held.Sources.find(ref.ID)
		if found && blame != Blamed && inputs[i].name == inputs[entry].name {
			blame = then.Blame
		}
	}
	return blame
}

// whyStillHeld names the objects that have changed under a hold, and says why that does not lift it.
// It is empty if the desired state is as it was. Otherwise it ends with a space.
func (in Input) whyStillHeld() string {
	hr, labels := in.Release, in.History.Last().Labels
	if in.Want.Is(hr, labels.Hold) {
		return ""
	}
	var objects []string
	blame := BlameUnknown
	for _, entry := range in.changes().References {
		if name := inputsOf(hr)[entry].phrase; !slices.Contains(objects, name) {
			objects = append(objects, name)
		}
		blame = labels.HeldOff.blameOf(hr, in.Want.Sources, entry)
	}
	what := "what spec.valuesFrom names"
	if len(objects) > 0 {
		what = strings.Join(objects, " and ")
	}
	why := fmt.Sprintf("Helm's records don't show that this is what differed between the bad revision and revision %d",
		labels.RollbackTo)
	if blame == NotBlamed {
		why = fmt.Sprintf("revision %d differed from revision %d in something else",
			labels.HeldOff.BadRevision, labels.RollbackTo)
	}
	return fmt.Sprintf("A change of %s is waiting. It does not lift the hold, as %s. ", what, why)
}
