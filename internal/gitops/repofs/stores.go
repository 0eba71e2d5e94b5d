package repofs

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
)

// FromFS returns the tree of an artifact's files. Links are followed if files is an fs.ReadLinkFS.
func FromFS(files fs.FS) *Tree {
	if t, ok := files.(*Tree); ok {
		return t
	}
	return &Tree{store: fsStore{files}}
}

type fsStore struct{ files fs.FS }

func (s fsStore) list(dir string) ([]entry, error) {
	found, err := fs.ReadDir(s.files, dir)
	entries := make([]entry, len(found))
	for i, e := range found {
		entries[i] = entry{name: e.Name(), mode: e.Type()}
	}
	return entries, err
}

func (s fsStore) read(name string, e entry) ([]byte, error) {
	if e.mode == fs.ModeSymlink {
		target, err := fs.ReadLink(s.files, name)
		return []byte(target), err
	}
	return fs.ReadFile(s.files, name)
}

func (s fsStore) size(name string, _ entry) (int64, error) {
	stat, err := fs.Stat(s.files, name)
	if err != nil {
		return 0, err
	}
	return stat.Size(), nil
}

// Content is a file of a composed tree: Data, or if From is set, the file Name of that tree.
type Content struct {
	Data []byte
	From *Tree
	Name string
}

// Read returns the file's bytes.
func (c Content) Read() ([]byte, error) {
	if c.From != nil {
		return c.From.ReadFile(c.Name)
	}
	return bytes.Clone(c.Data), nil
}

// Compose returns a tree of the given files, by their clean paths.
func Compose(files map[string]Content) *Tree {
	s := composed{files, map[string]map[string]fs.FileMode{}}
	for name := range files {
		for mode := fs.FileMode(0); name != "." && name != "/"; name, mode = path.Dir(name), fs.ModeDir {
			dir := path.Dir(name)
			if s.folders[dir] == nil {
				s.folders[dir] = map[string]fs.FileMode{}
			}
			s.folders[dir][path.Base(name)] |= mode
		}
	}
	return &Tree{store: s}
}

// FromFiles is Compose for files that are all at hand.
func FromFiles(files map[string][]byte) *Tree {
	contents := make(map[string]Content, len(files))
	for name, data := range files {
		contents[name] = Content{Data: data}
	}
	return Compose(contents)
}

// Sub returns a folder as a tree of its own.
func (t *Tree) Sub(dir string) (*Tree, error) {
	if _, err := t.ReadDir(dir); err != nil {
		return nil, err
	}
	resolved, _, err := t.Resolve(dir)
	return &Tree{store: folder{t, resolved}}, err
}

type folder struct {
	outer *Tree
	dir   string
}

func (s folder) list(dir string) ([]entry, error) {
	entries, err := s.outer.list(path.Join(s.dir, dir))
	return slices.Clone(entries), err
}

func (s folder) read(name string, e entry) ([]byte, error) {
	return s.outer.store.read(path.Join(s.dir, name), e)
}

func (s folder) size(name string, e entry) (int64, error) {
	return s.outer.store.size(path.Join(s.dir, name), e)
}

// Home returns where a file of a tree from Compose or Sub really is. Any other file is at home.
func (t *Tree) Home(name string) (*Tree, string) {
	if s, ok := t.store.(folder); ok {
		return s.outer.Home(path.Join(s.dir, name))
	}
	if s, ok := t.store.(composed); ok && s.files[name].From != nil {
		return s.files[name].From.Home(s.files[name].Name)
	}
	return t, name
}

type composed struct {
	files   map[string]Content
	folders map[string]map[string]fs.FileMode
}

func (s composed) list(dir string) ([]entry, error) {
	var entries []entry
	for name, mode := range s.folders[dir] {
		entries = append(entries, entry{name: name, mode: mode})
	}
	return entries, nil
}

func (s composed) read(name string, _ entry) ([]byte, error) { return s.files[name].Read() }

func (s composed) size(name string, e entry) (int64, error) {
	data, err := s.read(name, e)
	return int64(len(data)), err
}
