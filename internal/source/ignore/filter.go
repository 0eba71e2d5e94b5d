package ignore

import (
	"errors"
	"io/fs"
	"path"
	"slices"
)

// Filter returns files without those that are left out. It reads only the rules on the way to what is asked for,
// and is not safe for concurrent use.
func Filter(files fs.FS, spec string) fs.FS {
	return &filter{files: files, rules: New(spec), read: map[string]bool{}}
}

type filter struct {
	files fs.FS
	rules *Rules
	read  map[string]bool
}

func (f *filter) learn(folder string) error {
	if f.read[folder] {
		return nil
	}
	if f.read[folder] = true; folder != "." {
		if err := f.learn(path.Dir(folder)); err != nil {
			return err
		}
	}
	rules, err := f.files.Open(path.Join(folder, File))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer rules.Close()
	return f.rules.Add(folder, rules)
}

func (f *filter) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(f.files, name)
	if err == nil {
		err = f.learn(path.Dir(name))
	}
	if err == nil && !info.IsDir() && f.rules.Ignores(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return info, err
}

func (f *filter) Open(name string) (fs.File, error) {
	if _, err := f.Stat(name); err != nil {
		return nil, err
	}
	return f.files.Open(name)
}

func (f *filter) ReadDir(folder string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.files, folder)
	if err == nil {
		err = f.learn(folder)
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		name := path.Join(folder, entry.Name())
		return entry.Name() == ".git" || !entry.IsDir() && f.rules.Ignores(name)
	}), err
}
