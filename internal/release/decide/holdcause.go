package decide

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

// Blame says whether a referenced ConfigMap or Secret is what differed between a bad revision and the restored one.
type Blame string

// The kinds of blame. They are stored in labels.
const (
	// BlameUnknown is for revisions that don't record their sources.
	BlameUnknown Blame = ""
	// Blamed means that a change of the object may be the fix, and so lifts the hold.
	Blamed Blame = "differed"
	// NotBlamed means that a change of the object would ship the fault again.
	NotBlamed Blame = "other"
)

// Hold is what a rollback that was asked for notes, so that only a fix undoes it. It is zero for a remediation.
type Hold struct {
	// Key is that of the whole desired state that is held off.
	Key string
	// By is the run that asked.
	By string
	HeldOff
}

// HeldOff is the desired state that a hold keeps out, part by part. Holds by earlier versions of helmrun lack it.
type HeldOff struct {
	// Chart is the state's key with the values left out. It covers the post-renderers and the target too.
	Chart   string  `json:",omitempty"`
	Sources Sources `json:",omitzero"`
	// BadRevision is the one that was rolled away from, or 0 if its record is gone.
	BadRevision int `json:",omitempty"`
}

// NewHold returns the hold for a rollback to the revision numbered to.
// values is the digest of hr's values as they are now, and sources is where those came from.
func (h History) NewHold(hr *helmv2.HelmRelease, values string, sources Sources, to int) Hold {
	bad, restored := h.BadRevision(), h.Content(to)
	references := sources.References()
	if bad.recordsSources() {
		for i, ref := range references {
			if then, found := bad.Labels.Sources.find(ref.ID); found && ref.Content == "" {
				// The object can't be read now, so the bad revision has the last that is known of it.
				references[i].Content = then.Content
			}
		}
	}
	if bad.recordsSources() && restored.recordsSources() {
		assignBlame(hr, references, bad.Labels, restored.Labels)
	}
	sources = NewSources(sources.Inline, references)
	return Hold{
		Key:     HoldKey(hr, values),
		HeldOff: HeldOff{Chart: HoldKey(hr, ""), Sources: sources, BadRevision: bad.Number},
	}
}

// BadRevision returns the revision that rollbacks have moved away from, or would: the newest that is no rollback.
func (h History) BadRevision() Revision {
	for _, r := range h {
		if !r.Labelled() || r.Labels.Action != Rollback {
			return r
		}
	}
	return Revision{}
}

func (r Revision) recordsSources() bool { return r.Labelled() && r.Labels.Sources.Known() }

// assignBlame sets the Blame of references, which are those of hr's spec.
//
// A Secret is blamed only if nothing but Secrets differed. It may have been rotated between the two revisions
// by chance, and its next rotation must not ship a bad chart again.
func assignBlame(hr *helmv2.HelmRelease, references []Reference, bad, restored ReleaseLabels) {
	onlySecrets := bad.Chart == restored.Chart &&
		bad.PostRender == restored.PostRender &&
		bad.Sources.Inline == restored.Sources.Inline
	inputs := inputsOf(hr)
	for i, ref := range references {
		if !inputs[i].isSecret && differed(ref.ID, bad.Sources, restored.Sources) {
			onlySecrets = false
		}
	}
	for i, ref := range references {
		references[i].Blame = NotBlamed
		if differed(ref.ID, bad.Sources, restored.Sources) && (onlySecrets || !inputs[i].isSecret) {
			references[i].Blame = Blamed
		}
	}
}

// differed says whether a reference gave the bad revision other values than the restored one had.
func differed(id string, bad, restored Sources) bool {
	inBad, found := bad.find(id)
	if !found {
		return false
	}
	if inRestored, found := restored.find(id); found {
		return inBad.Content != inRestored.Content
	}
	// The entry is new, but may name a copy of an object that the restored revision had.
	copied := slices.ContainsFunc(restored.References(), func(ref Reference) bool {
		return ref.Content == inBad.Content
	})
	return inBad.Content != NoContent && !copied
}
