// Package ignore decides which files of a source are left out: those that a .sourceignore file or spec.ignore matches.
// Both are written like .gitignore. Nothing is left out by default.
package ignore

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/helmrun/helmrun/internal/platform/charset"
)

// File is the name of a file of rules. They apply to its folder and all beneath.
const File = ".sourceignore"

// maxSize bounds all of a source's files of rules together: each rule is tried on each file.
const maxSize = 1 << 20

// Rules is a set of patterns. The last one that matches decides, and spec.ignore comes after every file.
// As in Flux, and unlike Git, a "!" pattern can bring back a file whose folder is ignored.
type Rules struct {
	files, spec []gitignore.Pattern
	bringsBack  bool
	size        int
}

// New returns the rules of spec.ignore, which may be empty.
func New(spec string) *Rules {
	rules := &Rules{}
	rules.spec = rules.parse(spec, nil)
	return rules
}

// Add reads the .sourceignore of a folder ("." for the root). Add a folder's before those of its subfolders.
func (r *Rules) Add(folder string, content io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(charset.NewReader(content), maxSize+1))
	if err != nil {
		return fmt.Errorf("reading %s: %w", path.Join(folder, File), err)
	}
	if r.size += len(text); r.size > maxSize {
		return fmt.Errorf("%s takes the source's ignore rules past 1 MiB: shorten them", path.Join(folder, File))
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
	for line := range strings.Lines(text) {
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
