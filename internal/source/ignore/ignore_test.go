package ignore_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/helmrun/helmrun/internal/source/ignore"
)

func TestApply(t *testing.T) {
	source := fstest.MapFS{
		".sourceignore":     {Data: []byte("\uFEFF*.log\r\n# a.png\r\n\r\n")},
		"a.log":             {},
		"a.png":             {},
		"db/tmp/x":          {},
		"logs/b.log":        {},
		"web/.sourceignore": {Data: []byte("/tmp/\n")},
		"web/tmp/x":         {},
		"web/x":             {},
	}
	for spec, want := range map[string]string{
		"":              ".sourceignore a.png db db/tmp db/tmp/x web web/.sourceignore web/x",
		".*\n!a.log":    "a.log a.png db db/tmp db/tmp/x web web/x",
		"/*\n!/db/tmp/": "db db/tmp db/tmp/x",
		"**/x\n.*":      "a.png",
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, source); err != nil {
			t.Fatal(err)
		}
		if err := ignore.Apply(dir, spec); err != nil {
			t.Fatal(err)
		}
		var left []string
		err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
			left = append(left, name)
			return err
		})
		if got := strings.Join(left[1:], " "); err != nil || got != want {
			t.Errorf("spec %q left %q, %v; want %q", spec, got, err, want)
		}
	}
}

func TestApplyFollowsNoLink(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	for _, err := range []error{
		os.WriteFile(filepath.Join(outside, "a.log"), []byte("kept"), 0o600),
		os.WriteFile(filepath.Join(dir, "kept"), nil, 0o600),
		os.Symlink(outside, filepath.Join(dir, "folder")),
		os.Symlink(filepath.Join(outside, "a.log"), filepath.Join(dir, ignore.File)),
		ignore.Apply(dir, "*.log"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{filepath.Join(outside, "a.log"), filepath.Join(dir, "kept")} {
		if _, err := os.Stat(name); err != nil {
			t.Error(err)
		}
	}
}

func TestAddRefusesAHugeFile(t *testing.T) {
	err := ignore.New("").Add("web", strings.NewReader(strings.Repeat("a\n", 1<<20)))
	if err == nil || !strings.Contains(err.Error(), "web/.sourceignore is larger than 1 MiB") {
		t.Errorf("got %v", err)
	}
}
