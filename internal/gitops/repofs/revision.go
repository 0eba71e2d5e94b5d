package repofs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// errSubmodule is the cause for a folder that a revision only points to.
var errSubmodule = errors.New("it is a Git submodule, whose files a revision does not hold")

// storage is for refs and the index. Objects are read through an objectStore.
func (c *checkout) storage() *filesystem.Storage {
	files := dotgit.NewRepositoryFilesystem(osfs.New(c.gitDir), osfs.New(c.commonDir))
	return filesystem.NewStorage(files, cache.NewObjectLRUDefault())
}

// At returns a revision of the same repository, such as "origin/main" or "HEAD~1". The work tree is not touched.
func (t *Tree) At(name string) (*Tree, error) {
	if t.checkout == nil || t.checkout.gitDir == "" {
		return nil, fmt.Errorf("%s is not in a Git repository, so it has no revision %s", t.Root(), name)
	}
	if format := t.checkout.otherFormat; format != "" {
		return nil, fmt.Errorf("the revisions of the repository at %s can't be read, as it has %s. "+
			"Only SHA-1 objects and refs in files are supported", t.Root(), format)
	}
	objects := t.checkout.objects()
	// git.Open would refuse settings that have no bearing on reading, such as those of a sparse checkout.
	repository := &git.Repository{Storer: objects}
	hash, err := repository.ResolveRevision(plumbing.Revision(name))
	if err != nil && objects.damage != nil {
		return nil, fmt.Errorf("the revision %s of the repository at %s was not found, and %w",
			name, t.Root(), objects.explain(plumbing.ErrObjectNotFound))
	}
	if err != nil {
		return nil, fmt.Errorf("the repository at %s has no revision %s (%w). Check the name, or fetch it: "+
			"a CI job's clone is often shallow",
			t.Root(), name, err)
	}
	commit, err := repository.CommitObject(*hash)
	if err != nil {
		return nil, fmt.Errorf("reading the revision %s: %w", name, err)
	}
	files := &revision{objects: objects, folders: map[string]plumbing.Hash{".": commit.TreeHash}}
	branch := branchIn(repository.Storer, name)
	return &Tree{store: files, checkout: t.checkout, commit: hash.String(), branch: branch}, nil
}

// Commit returns the hash of a revision. It is empty for any other tree.
func (t *Tree) Commit() string { return t.commit }

type revision struct {
	// mu is held for every read: go-git's storage is not safe for concurrent use.
	mu      sync.Mutex
	objects *objectStore
	// folders lacks submodules.
	folders map[string]plumbing.Hash
}

func (r *revision) list(dir string) ([]entry, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hash, ok := r.folders[dir]
	if !ok {
		return nil, errSubmodule
	}
	folder, err := object.GetTree(r.objects, hash)
	if err != nil {
		return nil, r.objects.explain(err)
	}
	entries := make([]entry, len(folder.Entries))
	for i, e := range folder.Entries {
		entries[i] = entry{name: e.Name, hash: e.Hash}
		switch e.Mode {
		case filemode.Dir:
			entries[i].mode = fs.ModeDir
			if e.Name == path.Base(e.Name) && e.Name != "." && e.Name != ".." {
				r.folders[path.Join(dir, e.Name)] = e.Hash
			}
		case filemode.Submodule:
			entries[i].mode = fs.ModeDir
		case filemode.Symlink:
			entries[i].mode = fs.ModeSymlink
		default:
		}
	}
	return entries, nil
}

func (r *revision) read(_ string, e entry) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	blob, err := r.objects.EncodedObject(plumbing.BlobObject, e.hash)
	if err != nil {
		return nil, r.objects.explain(err)
	}
	content, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(content)
	return data, errors.Join(err, content.Close())
}

func (r *revision) size(_ string, e entry) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	blob, err := r.objects.EncodedObject(plumbing.BlobObject, e.hash)
	if err != nil {
		return 0, r.objects.explain(err)
	}
	return blob.Size(), nil
}

// IsSubmodule reports whether err is about a folder that a revision only points to.
func IsSubmodule(err error) bool { return errors.Is(err, errSubmodule) }
