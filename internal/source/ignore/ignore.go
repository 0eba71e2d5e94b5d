// Package ignore decides which files of a source are left out: those that a .sourceignore file or spec.ignore matches.
// Both are written like .gitignore. Nothing is left out by default.
package ignore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// File is the name of a file of rules. They apply to its folder and all beneath.
const File = ".sourceignore"

const maxFileSize = 1 << 20

// Rules is a set of patterns. The last one that matches decides, and spec.ignore comes after every file.
// As in Flux, and unlike Git, a "!" pattern can bring back a file whose folder is ignored.
type Rules struct {
	files, spec []gitignore.Pattern
	bringsBack  bool
}

// New returns the rules of spec.ignore, which may be empty.
func New(spec string) *Rules {
	rules := &Rules{}
	rules.spec = rules.parse(spec, nil)
	return rules
}

// Add reads the .sourceignore of a folder ("." for the root). Add a folder's before those of its subfolders.
func (r *Rules) Add(folder string, content io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(content, maxFileSize+1))
	if err != nil {
		return fmt.Errorf("reading %s: %w", path.Join(folder, File), err)
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("%s is larger than 1 MiB: shorten it", path.Join(folder, File))
	}
	var domain []string
	if folder != "." {
		domain = strings.Split(folder, "/")
	}
	r.files = append(r.files, r.parse(string(text), domain)...)
	return nil
}

func (r *Rules) parse(text string, domain []string) []gitignore.Pattern {
	var patterns []gitignore.Pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		r.bringsBack = r.bringsBack || line[0] == '!'
		patterns = append(patterns, gitignore.ParsePattern(line, domain))
	}
	return patterns
}

// Ignores reports whether a file is left out. Its name is relative to the source's root, with slashes.
func (r *Rules) Ignores(file string) bool { return r.match(file, false) }

// IgnoresAll reports whether everything in a folder is sure to be left out, so that it need not be read.
func (r *Rules) IgnoresAll(folder string) bool { return !r.bringsBack && r.match(folder, true) }

func (r *Rules) match(name string, isDir bool) bool {
	parts := strings.Split(name, "/")
	for _, patterns := range [][]gitignore.Pattern{r.spec, r.files} {
		for _, pattern := range slices.Backward(patterns) {
			if result := pattern.Match(parts, isDir); result != gitignore.NoMatch {
				return result == gitignore.Exclude
			}
		}
	}
	return false
}

// Apply deletes from an unpacked source the files that its .sourceignore files or spec match,
// and the folders that this empties. It follows no symbolic link.
func Apply(dir, spec string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_, err = New(spec).prune(root, ".")
	return err
}

// prune reports whether it left the folder empty.
func (r *Rules) prune(root *os.Root, folder string) (bool, error) {
	if err := r.addFrom(root, folder); err != nil {
		return false, err
	}
	entries, err := fs.ReadDir(root.FS(), folder)
	if err != nil {
		return false, err
	}
	removed := 0
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		var remove bool
		switch {
		case !entry.IsDir():
			remove = r.Ignores(name)
		case r.IgnoresAll(name):
			remove = true
		default:
			if remove, err = r.prune(root, name); err != nil {
				return false, err
			}
		}
		if remove {
			if err := root.RemoveAll(name); err != nil {
				return false, err
			}
			removed++
		}
	}
	return removed > 0 && removed == len(entries), nil
}

func (r *Rules) addFrom(root *os.Root, folder string) error {
	name := path.Join(folder, File)
	info, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.Add(folder, file)
}
