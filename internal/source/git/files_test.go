package git_test

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestSelectsFiles(t *testing.T) {
	repo, base := served(t, testserver.GitOptions{})
	all := files{
		".sourceignore":            "*.log\n",
		"README.md":                "a",
		"build.log":                "b",
		"charts/web/.sourceignore": "/tmp\n",
		"charts/web/Chart.yaml":    "c",
		"charts/web/logo.png":      "d",
		"charts/web/tmp/x":         "e",
		"charts/web2/tmp/x":        "f",
		"charts/web2/run.log":      "g",
	}
	repo.Commit(all)

	for _, test := range []struct {
		name, ignore string
		sparse       []string
		want         string
	}{
		{name: "only .sourceignore drops files",
			want: ".sourceignore README.md charts/web/.sourceignore " +
				"charts/web/Chart.yaml charts/web/logo.png charts/web2/tmp/x"},
		{name: "spec.ignore has the last word", ignore: ".*\ncharts/\n!build.log", want: "README.md build.log"},
		{name: "all but one folder", ignore: "/*\n!/charts/web2/", want: "charts/web2/run.log charts/web2/tmp/x"},
		{name: "a sparse folder is not a prefix", sparse: []string{"./charts/web/"},
			want: "charts/web/.sourceignore charts/web/Chart.yaml charts/web/logo.png"},
		{name: "sparse and ignored", sparse: []string{"charts/web", "charts/web2"}, ignore: "web/",
			want: "charts/web2/tmp/x"},
	} {
		t.Run(test.name, func(t *testing.T) {
			opts, want := base, maps.Clone(all)
			opts.Ignore, opts.SparseCheckout = test.ignore, test.sparse
			maps.DeleteFunc(
				want,
				func(name, _ string) bool { return !slices.Contains(strings.Fields(test.want), name) },
			)
			wantFiles(t, opts, "", want)
		})
	}
	for _, folder := range []string{"chart", "../charts"} {
		base.SparseCheckout = []string{folder}
		wantRefusal(t, base, "", fmt.Sprintf("spec.sparseCheckout names %q", folder))
	}
}

func TestLinksStayInside(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "token")
	must(0, os.WriteFile(outside, []byte(hidden), 0o600))
	repo, opts := served(t, testserver.GitOptions{})
	repo.Symlink("good/values.yaml", "../shared.yaml")
	repo.Symlink("good/top", "..")
	repo.Symlink("bad/absolute", outside)
	repo.Symlink("bad/relative", strings.Repeat("../", 20)+outside)
	// Read as text this stays inside; followed, it doesn't.
	repo.Symlink("bad/through", "../good/top/..")
	repo.Symlink("bad/dangling", "later/../../..")
	repo.Symlink("bad/loop", "loop")
	repo.Commit(files{"shared.yaml": "a"})

	result := wantFiles(
		t,
		opts,
		"",
		files{"shared.yaml": "a", "good/values.yaml": "-> ../shared.yaml", "good/top": "-> .."},
	)
	got := strings.Join(result.DroppedLinks, " ")
	if got != "bad/absolute bad/dangling bad/loop bad/relative bad/through" {
		t.Errorf("the dropped links are %s", got)
	}
}

// tree writes a tree as it is given, which git's own commands would refuse to.
// Each entry is a mode and name, and a hash.
func tree(repo *testserver.GitRepo, entries ...string) string {
	var content strings.Builder
	for entry := range slices.Chunk(entries, 2) {
		content.WriteString(entry[0] + "\x00" + string(must(hex.DecodeString(entry[1]))))
	}
	return repo.GitWithInput(content.String(), "hash-object", "-w", "--stdin", "--literally", "-t", "tree")
}

func commitTree(repo *testserver.GitRepo, tree string) {
	repo.Git("update-ref", "refs/heads/main", repo.Git("commit-tree", "-m", "Add a tree", tree))
}

func TestUnsafeTrees(t *testing.T) {
	repo, opts := served(t, testserver.GitOptions{})
	blob := func(content string) string { return repo.GitWithInput(content, "hash-object", "-w", "--stdin") }
	folder := tree(repo, "100644 x", blob("a"))

	for _, name := range []string{"..", ".", ".GIT", "../x", "/x"} {
		commitTree(repo, tree(repo, "40000 "+name, folder))
		wantRefusal(t, opts, "", "is not a safe path")
	}

	t.Run("a link and a folder of one name", func(t *testing.T) {
		outside := t.TempDir()
		commitTree(repo, tree(repo, "120000 a", blob(outside), "40000 a", folder))
		_, _, err := checkout(t, opts, "")
		wantError(t, err, `writing "a"`)
		if written := must(os.ReadDir(outside)); len(written) > 0 {
			t.Errorf("wrote %v outside the checkout", written)
		}
	})

	t.Run("a few trees that stand for a billion files", func(t *testing.T) {
		for range 9 {
			var entries []string
			for i := range 10 {
				entries = append(entries, fmt.Sprint("40000 ", i), folder)
			}
			folder = tree(repo, entries...)
		}
		commitTree(repo, folder)
		opts.MaxSize = 1 << 20
		wantRefusal(t, opts, "", "the checkout is larger than 1Mi")
	})
}

func TestSizeLimit(t *testing.T) {
	noise := func(size int) string {
		data := make([]byte, size)
		must(rand.Read(data))
		return string(data)
	}
	part := noise(400 << 10)
	for _, test := range []struct {
		name    string
		files   files
		refusal string
	}{
		{"a large download", files{"a": noise(600 << 10), "b": noise(600 << 10)},
			"the download is larger than 1Mi: raise --max-checkout-size"},
		{"a small download that unpacks to much", files{"a": strings.Repeat("0", 8<<20)},
			"the download is larger than 1Mi"},
		{"one file many times", files{"a": part, "b": part, "c": part}, "the checkout is larger than 1Mi"},
		{"files sent as differences", files{"a": part + "a", "b": part + "b", "c": part + "c"},
			"the checkout is larger than 1Mi"},
		{"within the limit", files{"a": part + "a", "b": part + "b"}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			repo, opts := served(t, testserver.GitOptions{})
			repo.Commit(test.files)
			opts.MaxSize = 1 << 20
			temp := t.TempDir()
			t.Setenv("TMPDIR", temp)
			if test.refusal == "" {
				wantFiles(t, opts, "", test.files)
			} else {
				wantRefusal(t, opts, "", test.refusal)
			}
			if left := must(os.ReadDir(temp)); len(left) > 0 {
				t.Errorf("left %v behind", left)
			}
		})
	}
}

func TestSubmodules(t *testing.T) {
	repos := testserver.NewGitRepos(t)
	home := testserver.GitHTTP(t, repos, testserver.GitOptions{Username: "ci", Password: hidden})
	// This one refuses any request that has a password.
	public := testserver.GitHTTP(t, repos, testserver.GitOptions{})
	private := testserver.GitHTTP(t, repos, testserver.GitOptions{Username: "ci", Password: hidden})
	ssh := testserver.GitSSH(t, repos, testserver.SSHOptions{})

	inner := repos.Init("team/inner")
	innerCommit := inner.Commit(files{"inner.yaml": "old"})
	inner.Commit(files{"inner.yaml": "new"})
	library := repos.Init("team/library")
	library.Submodule("deep/inner", "../inner", innerCommit)
	libraryCommit := library.Commit(files{"library.yaml": "a", "notes.txt": "b", ".sourceignore": "*.txt"})
	want := files{"top.txt": "c", "lib/library.yaml": "a", "lib/deep/inner/inner.yaml": "old"}

	top := repos.Init("team/top")
	pointAt := func(url string) git.Options {
		top.Submodule("lib", url, libraryCommit)
		top.Commit(files{"top.txt": "c"})
		return git.Options{
			URL:               home + "/team/top",
			Ref:               onMain,
			Secret:            secret("username", "ci", "password", hidden),
			RecurseSubmodules: true,
			Ignore:            ".*",
		}
	}
	for _, test := range []struct{ name, url, refusal string }{
		{"relative", "../library", ""},
		{"on the same host", home + "/team/library", ""},
		{"on a public host", public + "/team/library", ""},
		{"on another private host", private + "/team/library", "the source's are sent to " + home + " alone"},
		{"over SSH", ssh.URL + "/team/library", "the source's credentials are sent to " + home + " alone"},
		{"in scp form", "git@127.0.0.1:team/library",
			`submodule "lib" at ssh://127.0.0.1/team/library: SSH needs a key`},
		{"a file URL", "file://" + library.Dir, "its URL in .gitmodules must be a URL that begins with https://"},
		{"a local path", library.Dir, "its URL in .gitmodules must be"},
		{"a command", "ext::true", "its URL in .gitmodules must be"},
		{"relative, climbing to a local path", strings.Repeat("../", 9) + library.Dir, "there is no such repository"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.refusal != "" {
				wantRefusal(t, pointAt(test.url), "", test.refusal)
				return
			}
			wantFiles(t, pointAt(test.url), "", want)
		})
	}

	t.Run("all over SSH", func(t *testing.T) {
		opts := pointAt("../library")
		opts.URL, opts.Secret = ssh.URL+"/team/top", ssh.Secret
		wantFiles(t, opts, "", want)
		opts.SparseCheckout = []string{"lib/deep"}
		wantFiles(t, opts, "", files{"lib/deep/inner/inner.yaml": "old"})
	})

	t.Run("not fetched unless needed", func(t *testing.T) {
		opts := pointAt("file:///broken")
		off, ignored, sparse := opts, opts, opts
		off.RecurseSubmodules = false
		ignored.Ignore += "\n/lib"
		sparse.SparseCheckout = []string{"top.txt"}
		for _, opts := range []git.Options{off, ignored, sparse} {
			wantFiles(t, opts, "", files{"top.txt": "c"})
		}
	})
}
