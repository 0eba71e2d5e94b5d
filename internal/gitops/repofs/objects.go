package repofs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-billy/v5/helper/mount"
	"github.com/go-git/go-billy/v5/helper/polyfill"
	"github.com/go-git/go-billy/v5/memfs"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// openPacks is the most pack files of one folder that stay open between reads.
const openPacks = 16

// objectStore is a repository's storage, with the objects that it borrows from others through objects/info/alternates.
//
// go-git follows that file too, but reads all of a lender's pack indexes again for each object. It also takes a
// relative path from the wrong folder, follows no lender's own alternates, and finds no short hash in a lender.
type objectStore struct {
	*filesystem.Storage
	// folders hold the repository's own objects, and each lender's.
	folders []*filesystem.Storage
	// damage is the first reason found why objects may be out of reach.
	damage  error
	partial bool
}

func (c *checkout) objects() *objectStore {
	s := &objectStore{Storage: c.storage(), partial: c.partial}
	s.add(filepath.Join(c.commonDir, "objects"), cache.NewObjectLRUDefault(), map[string]bool{})
	return s
}

// add opens a folder of objects, and those that it borrows from.
func (s *objectStore) add(dir string, recent cache.Object, seen map[string]bool) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		s.damage = cmp.Or(s.damage, fmt.Errorf("this clone takes objects from %s, which can't be read (%w). "+
			"Put that folder back, or clone with --dissociate", dir, pathCause(err)))
		return
	}
	if seen[resolved] {
		return
	}
	seen[resolved] = true
	// A lender's folder may have any name. The empty AlternatesFS keeps go-git from following alternates itself.
	files := polyfill.New(mount.New(memfs.New(), "objects", osfs.New(resolved)))
	s.folders = append(s.folders, filesystem.NewStorageWithOptions(files, recent, filesystem.Options{
		MaxOpenDescriptors: openPacks, AlternatesFS: memfs.New(),
	}))

	alternates, err := os.ReadFile(filepath.Join(resolved, "info", "alternates"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.damage = cmp.Or(s.damage, err)
	}
	for lender := range strings.SplitSeq(string(alternates), "\n") {
		if lender == "" || strings.HasPrefix(lender, "#") {
			continue
		}
		if unquoted, err := strconv.Unquote(lender); err == nil && strings.HasPrefix(lender, `"`) {
			lender = unquoted
		}
		if !filepath.IsAbs(lender) {
			lender = filepath.Join(resolved, lender)
		}
		s.add(lender, recent, seen)
	}
}

// EncodedObject looks in each folder in turn.
func (s *objectStore) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	for i, folder := range s.folders {
		object, err := folder.EncodedObject(kind, hash)
		if err == nil {
			// A miss costs system calls, and the next object is likely to be in the same folder.
			s.folders[0], s.folders[i] = folder, s.folders[0]
			return object, nil
		}
		if !errors.Is(err, plumbing.ErrObjectNotFound) {
			s.damage = cmp.Or(s.damage, fmt.Errorf("the clone's objects can't be read (%w). Run git fsck", err))
		}
	}
	return nil, plumbing.ErrObjectNotFound
}

// HashesWithPrefix is how go-git expands a short hash.
func (s *objectStore) HashesWithPrefix(prefix []byte) ([]plumbing.Hash, error) {
	var hashes []plumbing.Hash
	for _, folder := range s.folders {
		found, err := folder.HashesWithPrefix(prefix)
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, found...)
	}
	plumbing.HashesSort(hashes)
	return slices.Compact(hashes), nil
}

// explain says why an object was not found.
func (s *objectStore) explain(err error) error {
	switch {
	case !errors.Is(err, plumbing.ErrObjectNotFound):
		return err
	case s.damage != nil:
		// Without its type: a lender that is gone must not pass for a file that the revision doesn't have.
		return errors.New(s.damage.Error())
	case s.partial:
		return errors.New("this partial clone lacks its content. Clone without --filter, " +
			"or have Git download it by checking that revision out once")
	}
	return errors.New("this clone lacks its content. Run git fsck, and then git repack -a")
}

// pathCause leaves out the operation and the path.
func pathCause(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}
