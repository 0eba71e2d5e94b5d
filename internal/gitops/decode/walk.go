package decode

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	stdinPath = "-"
	stdinName = "standard input"
)

var extensions = []string{".yaml", ".yml", ".json"}

func (l *loader) path(path string) {
	if path == stdinPath {
		if data, err := io.ReadAll(l.Stdin); err != nil {
			l.unreadable(stdinName, err)
		} else {
			l.content(stdinName, data, false)
		}
		return
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		l.unreadable(path, err)
	case info.IsDir():
		l.folder(path)
	default:
		l.file(path, false)
	}
}

func (l *loader) folder(path string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		l.unreadable(path, err)
		return
	}
	for _, entry := range entries {
		inner := filepath.Join(path, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && exists(filepath.Join(inner, "Chart.yaml")):
			l.note(Position{File: inner}, "skipped a Helm chart's folder")
		case entry.IsDir():
			l.folder(inner)
		case entry.Type() == fs.ModeSymlink && exists(inner+string(filepath.Separator)+"."):
			l.note(Position{File: inner}, "skipped a link to a folder. Name it to have it read")
		case slices.Contains(extensions, strings.ToLower(filepath.Ext(inner))):
			l.file(inner, true)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// file reads a file once, however many of the paths lead to it.
func (l *loader) file(path string, found bool) {
	id, _ := filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(id); err == nil {
		id = resolved
	}
	if l.seen[id] {
		return
	}
	l.seen[id] = true
	data, err := os.ReadFile(path)
	if err != nil {
		l.unreadable(path, err)
		return
	}
	l.content(path, data, found)
}

func (l *loader) unreadable(path string, err error) {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	l.problem(Position{File: path}, "can't be read: %v", err)
}
