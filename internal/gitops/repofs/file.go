package repofs

import (
	"bytes"
	"io"
	"io/fs"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

type entry struct {
	name string
	// mode has only the type's bits.
	mode fs.FileMode
	// hash is set in a revision.
	hash plumbing.Hash
}

// info asks for a size only when it is wanted, since in a revision that means unpacking the file.
type info struct {
	entry
	base, path string
	store      store
}

func (i info) Name() string       { return i.base }
func (i info) Mode() fs.FileMode  { return i.mode | 0o555 }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) Sys() any           { return nil }

func (i info) Size() int64 {
	if !i.mode.IsRegular() {
		return 0
	}
	size, _ := i.store.size(i.path, i.entry) // Reading the file reports the error.
	return size
}

// Open implements fs.FS.
func (t *Tree) Open(name string) (fs.File, error) {
	stat, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	opened := &file{stat: stat}
	var data []byte
	if stat.IsDir() {
		opened.entries, err = t.ReadDir(name)
	} else {
		data, err = t.ReadFile(name)
	}
	if err != nil {
		return nil, err
	}
	opened.Reader = bytes.NewReader(data)
	return opened, nil
}

type file struct {
	*bytes.Reader
	stat    fs.FileInfo
	entries []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.stat, nil }
func (f *file) Close() error               { return nil }

func (f *file) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.entries) {
		n = len(f.entries)
	}
	next := f.entries[:n]
	f.entries = f.entries[n:]
	return next, nil
}
