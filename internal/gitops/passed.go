package gitops

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
)

// Store keeps data for later commands of the same build.
type Store interface {
	Get(key string) ([]byte, bool)
	Put(key string, data []byte)
}

func (w *walk) passedKey(path string) string { return fmt.Sprintf("passed %q %q", w.tree.Root(), path) }

// recall reads the digests of the objects that were last found sound. Checking them is a third of a walk.
func (w *walk) recall(path string) {
	if w.Store == nil {
		return
	}
	data, _ := w.Store.Get(w.passedKey(path))
	w.passed = make(map[digest]bool, len(data)/sha256.Size)
	for ; len(data) >= sha256.Size; data = data[sha256.Size:] {
		w.passed[digest(data)] = true
	}
}

// remember writes those digests for the work tree. Not even a digest is made from a Secret's value,
// and one that has been substituted may be in any object.
func (p *pass) remember(path string) {
	if p.Store == nil || p.tree.Commit() != "" || len(p.secrets) > 0 {
		return
	}
	var data []byte
	for _, id := range slices.SortedFunc(maps.Keys(p.objects), compareIDs) {
		if o := p.objects[id]; id.Kind != secretKind && o.passed != (digest{}) {
			data = append(data, o.passed[:]...)
		}
	}
	p.Store.Put(p.passedKey(path), data)
}
