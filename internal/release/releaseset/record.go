package releaseset

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset/rollout"
)

// Record is what a set's status.members has for one HelmRelease.
// One with no revision says that nothing is known: that HelmRelease counts for no wave until the set has written it.
type Record struct {
	v1alpha1.Assignment
	v1alpha1.WrittenRelease
}

// Observe notes a HelmRelease as the API server has stored it, with its defaults and any webhook's changes.
func (r *Record) Observe(hr *helmv2.HelmRelease) { r.Observed = r.fingerprint(hr) }

func (r Record) edited(hr *helmv2.HelmRelease) bool { return r.fingerprint(hr) != r.Observed }

func (r Record) fingerprint(hr *helmv2.HelmRelease) string {
	return digest(hr.UID, hr.Generation, r.metadataValues(hr))
}

func (r Record) metadataValues(hr *helmv2.HelmRelease) []string {
	values := make([]string, 0, len(r.Labels)+len(r.Annotations))
	for _, key := range r.Labels {
		values = append(values, hr.Labels[key])
	}
	for _, key := range r.Annotations {
		values = append(values, hr.Annotations[key])
	}
	return values
}

// awaitRequest notes that hr's conditions are stale, if it bears a request to reconcile that has had no answer yet.
func (r *Record) awaitRequest(hr *helmv2.HelmRelease) {
	request, handled := hr.Annotations[fluxmeta.ReconcileRequestAnnotation], hr.Status.LastHandledReconcileAt
	if request != "" && request != handled {
		r.StaleRequest = digest(handled)
	}
}

// awaitsAnswer says that hr's conditions can't be about the set's last write, whatever their generation.
func (r Record) awaitsAnswer(hr *helmv2.HelmRelease) bool {
	// A set and its HelmReleases are read one after the other, so hr may be from before that write.
	if label := hr.Labels[v1alpha1.RevisionLabel]; label != "" && r.Revision != "" && label != r.Revision {
		return true
	}
	return r.StaleRequest != "" && r.StaleRequest == digest(hr.Status.LastHandledReconcileAt)
}

// recordIndex finds the records of a set's HelmReleases.
type recordIndex struct {
	// missing says that the set has no status.members: it is new, restored without its status, or of an older format.
	missing bool
	stored  map[string]Record
	pending map[string]v1alpha1.PendingMove
}

func indexRecords(set *v1alpha1.HelmReleaseSet) recordIndex {
	members := set.Status.Members
	if members == nil {
		return recordIndex{missing: true}
	}
	index := recordIndex{stored: map[string]Record{}, pending: map[string]v1alpha1.PendingMove{}}
	for _, group := range members.Groups {
		for _, written := range group.HelmReleases {
			index.stored[written.Name] = Record{group.Assignment, written}
		}
	}
	for _, move := range members.PendingMoves {
		index.pending[move.HelmRelease] = move
	}
	return index
}

// of returns a HelmRelease's record. What hr says of itself counts only if the status agrees, or has nothing to say.
func (index recordIndex) of(hr *helmv2.HelmRelease) Record {
	record := index.stored[hr.Name]
	revision, wave := hr.Labels[v1alpha1.RevisionLabel], hr.Labels[v1alpha1.WaveLabel]
	move, pending := index.pending[hr.Name]
	moved := pending && move.Revision == revision && move.Wave == wave
	switch {
	case index.missing && HasLegacyRecord(hr):
		// CheckLegacyRecords tells of one that can't be read.
		record, _ = legacyRecord(hr)
	case moved, index.missing && revision != "":
		// With no digests it counts as edited, so the set writes it again before it counts for its wave.
		record.Revision, record.Wave, record.WrittenRelease = revision, wave, v1alpha1.WrittenRelease{}
		record.awaitRequest(hr)
	}
	record.Name = hr.Name
	return record
}

// StoreRecords makes the records of these members all that a set's status.members has.
func StoreRecords(set *v1alpha1.HelmReleaseSet, members []Member) {
	var groups []v1alpha1.MemberGroup
	places := map[string]int{}
	for _, m := range members {
		key := fmt.Sprint(m.Record.Assignment)
		i, found := places[key]
		if !found {
			i, places[key] = len(groups), len(groups)
			groups = append(groups, v1alpha1.MemberGroup{Assignment: m.Record.Assignment})
		}
		groups[i].HelmReleases = append(groups[i].HelmReleases, m.Record.WrittenRelease)
	}
	set.Status.Members = (&v1alpha1.Members{Groups: groups}).DeepCopy()
}

// StorePendingMoves notes the moves that are about to be made. It follows StoreRecords.
// One that keeps a HelmRelease's revision and wave needs no note: if it is forgotten, it is only made again.
func StorePendingMoves(set *v1alpha1.HelmReleaseSet, moves []rollout.Move) {
	index := indexRecords(set)
	var pending []v1alpha1.PendingMove
	for _, move := range moves {
		name := ChildName(set.Name, move.Cluster)
		if record := index.stored[name]; record.Revision != move.Revision || record.Wave != move.Wave {
			pending = append(pending, v1alpha1.PendingMove{HelmRelease: name, Revision: move.Revision, Wave: move.Wave})
		}
	}
	set.Status.Members.PendingMoves = pending
}
