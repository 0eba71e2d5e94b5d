// Package repofs gives the files of a work tree, a Git revision or an artifact one form, through which nothing outside
// them can be read.
package repofs

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// maxLinks is the most links that one path may pass through, as on Linux.
const maxLinks = 40

var (
	// ErrOutside is the cause for a path or link that leaves the tree.
	ErrOutside = errors.New("it leads outside the repository")

	errLoop    = errors.New("its links lead in a circle")
	errNotFile = errors.New("it is not a file")
)

// store holds files. It is asked only for paths that exist and pass through no link.
type store interface {
	list(dir string) ([]entry, error)
	// read returns a file's content, or a link's target.
	read(name string, e entry) ([]byte, error)
	size(name string, e entry) (int64, error)
}

// Tree is an fs.FS that follows links only within itself, and has no .git. It is safe for concurrent use.
// It lists each folder once, so it does not see files that are added later.
type Tree struct {
	store store
	// checkout is nil for an artifact.
	checkout *checkout
	// commit is that of a revision, and branch the one that it was named by, if any.
	commit, branch string
	listings       sync.Map
}

func (t *Tree) list(dir string) ([]entry, error) {
	listing, ok := t.listings.Load(dir)
	if !ok {
		listing, _ = t.listings.LoadOrStore(dir, sync.OnceValues(func() ([]entry, error) {
			entries, err := t.store.list(dir)
			entries = slices.DeleteFunc(entries, func(e entry) bool {
				return strings.EqualFold(e.name, ".git") || e.name == "." || !fs.ValidPath(e.name) ||
					strings.Contains(e.name, "/")
			})
			slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
			return entries, err
		}))
	}
	return listing.(func() ([]entry, error))()
}

// Resolve returns the path that name has once its links are followed, and whether that is a folder. name may hold "..".
func (t *Tree) Resolve(name string) (resolved string, isDir bool, err error) {
	resolved, found, err := t.resolve(name)
	return resolved, found.mode.IsDir(), err
}

func (t *Tree) resolve(name string) (string, entry, error) {
	fail := func(err error) (string, entry, error) {
		return "", entry{}, &fs.PathError{Op: "open", Path: name, Err: pathCause(err)}
	}
	at, found, links := ".", entry{mode: fs.ModeDir}, 0
	for rest := name; rest != ""; {
		if path.IsAbs(rest) {
			return fail(ErrOutside)
		}
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		rest = strings.TrimLeft(rest, "/")
		switch {
		case !found.mode.IsDir():
			return fail(fs.ErrNotExist)
		case step == ".":
			continue
		case step == ".." && at == ".":
			return fail(ErrOutside)
		case step == "..":
			at = path.Dir(at)
			continue
		}
		entries, err := t.list(at)
		if err != nil {
			return fail(err)
		}
		i, exists := slices.BinarySearchFunc(entries, step, func(e entry, name string) int {
			return strings.Compare(e.name, name)
		})
		if !exists {
			return fail(fs.ErrNotExist)
		}
		if entries[i].mode != fs.ModeSymlink {
			at, found = path.Join(at, step), entries[i]
			continue
		}
		if links++; links > maxLinks {
			return fail(errLoop)
		}
		target, err := t.store.read(path.Join(at, step), entries[i])
		if err != nil {
			return fail(err)
		}
		rest = string(target) + "/" + rest
	}
	return at, found, nil
}

// find is resolve for the methods of fs.FS, which take only clean paths.
func (t *Tree) find(name string) (string, entry, error) {
	if !fs.ValidPath(name) {
		return "", entry{}, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return t.resolve(name)
}

// ReadFile implements fs.ReadFileFS.
func (t *Tree) ReadFile(name string) ([]byte, error) {
	resolved, found, err := t.find(name)
	if err != nil {
		return nil, err
	}
	if !found.mode.IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errNotFile}
	}
	return t.store.read(resolved, found)
}

// ReadDir implements fs.ReadDirFS.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	resolved, found, err := t.find(name)
	if err != nil {
		return nil, err
	}
	if !found.mode.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errors.New("it is not a folder")}
	}
	entries, err := t.list(resolved)
	infos := make([]fs.DirEntry, len(entries))
	for i, e := range entries {
		infos[i] = fs.FileInfoToDirEntry(info{e, e.name, path.Join(resolved, e.name), t.store})
	}
	return infos, err
}

// Stat implements fs.StatFS.
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	resolved, found, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return info{found, path.Base(name), resolved, t.store}, nil
}
