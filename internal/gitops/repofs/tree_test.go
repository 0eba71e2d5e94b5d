package repofs_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func git(t testing.TB, dir string, commands ...string) {
	t.Helper()
	for _, args := range commands {
		command := exec.CommandContext(
			t.Context(),
			"git",
			strings.Fields("-c user.name=test -c user.email=test@example.com "+args)...)
		command.Dir, command.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, out)
		}
	}
}

func TestTreesKeepToThemselves(t *testing.T) {
	outer := t.TempDir()
	root := filepath.Join(outer, "repository")
	must(t, os.CopyFS(outer, fstest.MapFS{"secret": {}, "repository/a/b/file": {Data: []byte("text")}}))
	for link, target := range map[string]string{
		"short": "a/b", "a/up": "../short/../b/file", "out": "../secret",
		"absolute": outer, "loop": "loop", "config": ".git/config",
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	git(t, root, "init", "add .", "commit -m first")
	work, within, err := repofs.Open(filepath.Join(root, "a/b"))
	must(t, err)
	revision, err := work.At("HEAD")
	if must(t, err); within != "a/b" || work.Root() != root {
		t.Fatalf("it is %s in %s", within, work.Root())
	}
	for _, files := range []*repofs.Tree{work, revision} {
		if data, err := files.ReadFile("a/up"); string(data) != "text" {
			t.Errorf("a link within gives %q, %v", data, err)
		}
		for name, want := range map[string]error{
			"out": repofs.ErrOutside, "absolute/secret": repofs.ErrOutside, "a/../../secret": repofs.ErrOutside,
			"/etc":   repofs.ErrOutside,
			"config": fs.ErrNotExist, ".git": fs.ErrNotExist, "a/b/file/more": fs.ErrNotExist,
		} {
			if _, _, err := files.Resolve(name); !errors.Is(err, want) {
				t.Errorf("%s gives %v", name, err)
			}
		}
		if _, err := files.ReadFile("loop"); err == nil || !strings.Contains(err.Error(), "circle") {
			t.Errorf("a loop gives %v", err)
		}
		inner, err := files.Sub("short")
		must(t, err)
		must(t, fstest.TestFS(inner, "file"))
	}
}

func TestRevisionsOfEveryKindOfClone(t *testing.T) {
	outer := t.TempDir()
	root := filepath.Join(outer, "first")
	must(t, os.CopyFS(root, fstest.MapFS{"file": {Data: []byte("one")}}))
	git(t, root, "init -b main", "add .", "commit -m one", "tag -a -m one v1")
	must(t, os.WriteFile(filepath.Join(root, "file"), []byte("two"), 0o600))
	git(t, root, "commit -am two", "worktree add ../linked", "clone --depth 1 file://"+root+" ../shallow",
		"clone --shared . ../shared", "clone --sparse file://"+root+" ../sparse")
	for _, c := range []struct{ clone, revision, want string }{
		{"first", "HEAD~1", "one"}, {"first", "v1", "one"}, {"linked", "main^", "one"}, {"linked", "HEAD", "two"},
		{"shallow", "origin/main", "two"},
		{"shared", "v1", "one"}, {"sparse", "HEAD~", "one"}, {"shallow", "HEAD~1", "shallow"},
		{"first", "nothing", "has no revision nothing"},
	} {
		files, _, err := repofs.Open(filepath.Join(outer, c.clone))
		must(t, err)
		var data []byte
		if files, err = files.At(c.revision); err == nil {
			data, err = files.ReadFile("file")
		}
		if string(data) != c.want && (err == nil || len(c.want) == 3 || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s of %s gives %q, %v", c.revision, c.clone, data, err)
		}
	}
}

func TestSameRepository(t *testing.T) {
	for other, want := range map[string]bool{
		"git@example.com:Team/fleet.git": true, "ssh://git@ssh.example.com:443/team/fleet/": true,
		"https://token@example.com/team/fleet.git": true,
		"https://example.com/team/fleet-2":         false, "https://example.org/team/fleet": false, "": false,
	} {
		if repofs.SameRepository("https://example.com/team/fleet", other) != want {
			t.Errorf("%q is not %t", other, want)
		}
	}
}
