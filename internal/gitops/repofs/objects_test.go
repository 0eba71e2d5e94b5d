package repofs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/helmrun/helmrun/internal/gitops/repofs"
)

// readAt returns every file of a revision, as name=content.
func readAt(dir, revision string) (string, error) {
	files, _, err := repofs.Open(dir)
	if err == nil {
		files, err = files.At(revision)
	}
	if err != nil {
		return "", err
	}
	var all []string
	err = fs.WalkDir(files, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		data, err := files.ReadFile(name)
		all = append(all, name+"="+string(data))
		return err
	})
	return strings.Join(all, " "), err
}

func commit(t testing.TB, dir, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	git(t, dir, "add .", "commit -m "+content)
}

func TestRevisionsOfClonesThatBorrowObjects(t *testing.T) {
	outer := t.TempDir()
	in := func(name string) string { return filepath.Join(outer, name) }
	git(t, outer, "init -b main first", "init -b main second")
	commit(t, in("first"), "a", "packed")
	git(t, in("first"), "tag -a -m v1 v1", "gc")
	commit(t, in("first"), "b", "loose")
	commit(t, in("second"), "c", "other")
	git(t, outer, "clone --shared first shared")
	commit(t, in("shared"), "d", "own")
	git(t, outer, "clone --shared shared nested", "clone --bare --shared first bare.git",
		"clone --reference first --reference second file://"+in("first")+" several",
		"-C several fetch file://"+in("second")+" main:second", "-C nested worktree add ../linked",
		"-C bare.git worktree add ../of-bare main", "clone --depth 1 --reference first file://"+in("shared")+" shallow")

	must(t, os.CopyFS(in("any name"), os.DirFS(in("first/.git/objects"))))
	for clone, alternates := range map[string]string{
		"relative": "../../../first/.git/objects\n",
		"chained":  "../../../relative/.git/objects/",
		"written":  "# a comment\n\n" + in("gone") + "\n" + strconv.Quote(in("any name")) + "\n",
		"circular": ".\n../../../circular/.git/objects\n../../../first/.git/objects\n",
	} {
		git(t, outer, "clone --shared first "+clone)
		must(t, os.WriteFile(in(clone+"/.git/objects/info/alternates"), []byte(alternates), 0o600))
	}
	must(t, os.MkdirAll(in("far/away"), 0o700), os.Symlink(in("relative"), in("far/away/link")))
	head, err := os.ReadFile(in("first/.git/refs/heads/main"))
	must(t, err)

	const first, shared = "a=packed b=loose", "a=packed b=loose d=own"
	for _, c := range []struct{ clone, revision, want string }{
		{"shared", "HEAD", shared}, {"shared", "v1", "a=packed"}, {"shared", string(head[:9]), first},
		{"nested", "HEAD", shared}, {"nested", "HEAD~2", "a=packed"}, {"linked", "origin/main", shared},
		{"several", "HEAD", first}, {"several", "second", "c=other"}, {"of-bare", "HEAD", first},
		{"shallow", "HEAD", shared}, {"relative", "HEAD", first}, {"far/away/link", "HEAD", first},
		{"chained", "HEAD", first}, {"written", "HEAD", first}, {"circular", "HEAD", first},
	} {
		// Git itself can read it.
		git(t, in(c.clone), "archive -o "+in("archive.tar")+" "+c.revision)
		if got, err := readAt(in(c.clone), c.revision); got != c.want || err != nil {
			t.Errorf("%s of %s gives %q, %v", c.revision, c.clone, got, err)
		}
	}
}

func TestACloneThatLacksObjectsSaysWhy(t *testing.T) {
	outer := t.TempDir()
	in := func(name string) string { return filepath.Join(outer, name) }
	git(t, outer, "init -b main first", "-C first config uploadpack.allowFilter true",
		"init --object-format=sha256 sha256")
	commit(t, in("sha256"), "a", "one")
	commit(t, in("first"), "a", "one")
	commit(t, in("first"), "a", "two")
	from := " file://" + in("first") + " "
	git(t, outer, "clone --filter=blob:none"+from+"blobless", "clone --filter=tree:0"+from+"treeless",
		"clone --depth 1"+from+"shallow", "clone --filter=blob:none"+from+"filled",
		"-C filled checkout HEAD~", "-C filled checkout main", "clone first lender", "clone --shared lender orphan")
	commit(t, in("orphan"), "b", "own")
	must(t, os.RemoveAll(in("lender")))

	for _, c := range []struct{ clone, revision, content, problem string }{
		{"blobless", "HEAD", "a=two", ""}, {"treeless", "HEAD", "a=two", ""}, {"filled", "HEAD~", "a=one", ""},
		{"blobless", "HEAD~", "", "partial clone"}, {"treeless", "HEAD~", "", "partial clone"},
		{"shallow", "HEAD~", "", "shallow"}, {"sha256", "HEAD", "", "extensions.objectFormat=sha256"},
		{"orphan", "origin/main", "", "lender/.git/objects, which can't be read"},
		{"orphan", "HEAD", "", "lender/.git/objects, which can't be read"},
	} {
		got, err := readAt(in(c.clone), c.revision)
		works := c.problem == "" && err == nil && got == c.content
		// A file that is taken not to exist would be shown as added.
		refuses := c.problem != "" && strings.Contains(fmt.Sprint(err), c.problem) && !errors.Is(err, fs.ErrNotExist)
		if !works && !refuses {
			t.Errorf("%s of %s gives %q, %v", c.revision, c.clone, got, err)
		}
	}
}

// BenchmarkReadRevision reads every file of a packed revision, in each kind of clone.
func BenchmarkReadRevision(b *testing.B) {
	const count = 2000
	outer := b.TempDir()
	files := fstest.MapFS{}
	for i := range count {
		files[fmt.Sprintf("first/apps/%d/%d.yaml", i/10, i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "name:%d", i)}
	}
	must(b, os.CopyFS(outer, files))
	git(b, filepath.Join(outer, "first"), "init -b main", "add .", "commit -m first", "gc")
	from := " file://" + filepath.Join(outer, "first") + " "
	git(b, outer, "clone -n"+from+"ordinary", "clone -n --shared first shared",
		"clone -n --reference first"+from+"reference", "clone -n --shared shared nested")
	for _, clone := range []string{"ordinary", "shared", "reference", "nested"} {
		b.Run(clone, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				all, err := readAt(filepath.Join(outer, clone), "HEAD")
				if must(b, err); strings.Count(all, "=") != count {
					b.Fatalf("%d files were read", strings.Count(all, "="))
				}
			}
		})
	}
}
