package helmreleaseset

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/helmrun/helmrun/internal/release/releaseset"
)

// unsavedRecords holds the records of a set's writes until its status has them. They go there with the next plan,
// which saves a write. If they are lost, status.members.pendingMoves has enough to make them again.
type unsavedRecords struct {
	mu     sync.Mutex
	byName map[string]releaseset.Record
}

func (u *unsavedRecords) add(record releaseset.Record) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byName == nil {
		u.byName = map[string]releaseset.Record{}
	}
	u.byName[record.Name] = record
}

// putMember stores a member's HelmRelease, and remembers its record.
func (r *reconcileRequest) putMember(ctx context.Context, m releaseset.Member) error {
	if err := r.put(ctx, m.Child); err != nil {
		return err
	}
	r.unsaved.add(m.Record)
	return nil
}

// syncRecords brings status.members up to date with the set's writes and its HelmReleases. No write may be under way.
func (r *reconcileRequest) syncRecords() {
	unsaved := r.unsaved.byName
	r.unsaved.byName = nil
	// Always from the stored set, which alone can show that a record has been saved.
	children := releaseset.Children(r.stored, r.releases)
	for i, m := range children {
		if record, found := unsaved[m.Child.Name]; found && !equality.Semantic.DeepEqual(record, m.Record) {
			children[i].Record = record
			r.unsaved.add(record)
		}
	}
	releaseset.StoreRecords(r.set, children)
}

// migrateRecords stores a set's first records at once, before their annotations are removed from the HelmReleases.
func (r *reconcileRequest) migrateRecords(ctx context.Context) error {
	if r.stored.Status.Members != nil || len(r.set.Status.Members.Groups) == 0 {
		return nil
	}
	return r.commit(ctx)
}
