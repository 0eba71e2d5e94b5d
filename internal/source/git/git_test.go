package git_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// hidden stands for a credential, which no message may quote.
const hidden = "s3cr3t-value"

type files = map[string]string

var onMain = git.Ref{Branch: "main"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func secret(pairs ...string) map[string][]byte {
	data := map[string][]byte{}
	for pair := range slices.Chunk(pairs, 2) {
		data[pair[0]] = []byte(pair[1])
	}
	return data
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), hidden) {
		t.Errorf("got error %v\nwant %q and no credential", err, want)
	}
}

// checkout returns what was written, with "-> target" for a link.
func checkout(t *testing.T, opts git.Options, pin string) (files, git.Result, error) {
	t.Helper()
	dir := t.TempDir()
	result, err := git.Checkout(t.Context(), opts, pin, dir)
	found := files{}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if target, err := os.Readlink(filepath.Join(dir, name)); err == nil {
			found[name] = "-> " + target
		} else if !entry.IsDir() {
			found[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	}))
	return found, result, err
}

func wantFiles(t *testing.T, opts git.Options, pin string, want files) git.Result {
	t.Helper()
	got, result, err := checkout(t, opts, pin)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
	return result
}

func wantRefusal(t *testing.T, opts git.Options, pin, want string) {
	t.Helper()
	wantError(t, refused(t, opts, pin), want)
}

// refused returns the error of a checkout that must write nothing.
func refused(t *testing.T, opts git.Options, pin string) error {
	t.Helper()
	got, _, err := checkout(t, opts, pin)
	if len(got) > 0 {
		t.Errorf("a refused checkout wrote %d files", len(got))
	}
	return err
}

// served returns a repository and the options that read its branch main.
func served(t *testing.T, opts testserver.GitOptions) (*testserver.GitRepo, git.Options) {
	repos := testserver.NewGitRepos(t)
	return repos.Init("charts"), git.Options{URL: testserver.GitHTTP(t, repos, opts) + "/charts", Ref: onMain}
}

func countDownloads(count *atomic.Int32) testserver.GitOptions {
	return testserver.GitOptions{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				count.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	}}
}

func TestRefs(t *testing.T) {
	repos := testserver.NewGitRepos(t)
	repo := repos.Init("charts")
	hash := map[string]string{}
	commit := func(name string, commands ...string) {
		hash[name] = repo.Commit(files{"at": name})
		for _, command := range commands {
			repo.Git(strings.Fields(command)...)
		}
	}
	commit("first", "tag v1.0.0", "branch master")
	commit("second", "tag 0.01.02")
	commit("third", "tag -m release v1.10.0", "tag 1.99", "tag nightly")
	commit("fourth", "tag v1.9.0", "tag -m release v2.0.0-rc.1", "switch --quiet --create side")
	commit("side", "switch --quiet --detach")
	commit("pull", "update-ref refs/pull/7/head HEAD", "switch --quiet main")
	commit("tip")
	revision := func(ref, name string) string { return git.Revision{Ref: ref, Commit: hash[name]}.String() }

	tests := []struct {
		name      string
		ref       git.Ref
		pin       string
		label, at string
		refusal   string
	}{
		{name: "the default is master", label: "master", at: "first"},
		{name: "a branch", ref: onMain, label: "main", at: "tip"},
		{name: "a tag beats a branch", ref: git.Ref{Tag: "v1.0.0", Branch: "main"}, label: "v1.0.0", at: "first"},
		{name: "an annotated tag", ref: git.Ref{Tag: "v1.10.0"}, label: "v1.10.0", at: "third"},
		{name: "a range beats a tag", ref: git.Ref{SemVer: ">=1.0.0", Tag: "v1.0.0"}, label: "v1.10.0", at: "third"},
		{name: "a range with prereleases", ref: git.Ref{SemVer: ">=1.0.0-0"}, label: "v2.0.0-rc.1", at: "fourth"},
		{
			name:  "a version with leading zeros, as dates have",
			ref:   git.Ref{SemVer: "<1.0.0"},
			label: "0.01.02",
			at:    "second",
		},
		{
			name:  "a name beats a range",
			ref:   git.Ref{Name: "refs/pull/7/head", SemVer: "*"},
			label: "refs/pull/7/head",
			at:    "pull",
		},
		{name: "a tag by name", ref: git.Ref{Name: "refs/tags/v1.10.0"}, label: "refs/tags/v1.10.0", at: "third"},
		{name: "a commit beats a name", ref: git.Ref{Commit: hash["second"], Name: "refs/heads/main"}, at: "second"},
		{
			name:  "a commit on its branch",
			ref:   git.Ref{Commit: hash["second"], Branch: "main"},
			label: "main",
			at:    "second",
		},

		{
			name:  "a pin that the branch has moved past",
			ref:   onMain,
			pin:   revision("main", "second"),
			label: "main",
			at:    "second",
		},
		{name: "a bare pin", ref: onMain, pin: strings.ToUpper(hash["first"]), label: "main", at: "first"},
		{
			name:  "a pin in the range",
			ref:   git.Ref{SemVer: "1.x"},
			pin:   revision("v1.9.0", "fourth"),
			label: "v1.9.0",
			at:    "fourth",
		},
		{
			name:  "a bare pin in the range",
			ref:   git.Ref{SemVer: "1.x"},
			pin:   revision("", "first"),
			label: "v1.0.0",
			at:    "first",
		},

		{
			name:    "a pin from another branch",
			ref:     onMain,
			pin:     revision("main", "side"),
			refusal: "is not in the history of main",
		},
		{name: "a pin from a pull request", ref: onMain, pin: hash["pull"], refusal: "is not in the history of main"},
		{
			name:    "a pin that names another branch",
			ref:     onMain,
			pin:     revision("side", "first"),
			refusal: "is not one that spec.ref allows",
		},
		{
			name:    "a pin behind a tag",
			ref:     git.Ref{Tag: "v1.10.0"},
			pin:     hash["second"],
			refusal: "is not one that spec.ref allows",
		},
		{
			name:    "a pin beside a commit",
			ref:     git.Ref{Commit: hash["third"], Branch: "main"},
			pin:     hash["second"],
			refusal: "is not one that spec.ref allows",
		},
		{
			name:    "a pin outside the range",
			ref:     git.Ref{SemVer: ">=1.5.0"},
			pin:     revision("v1.0.0", "first"),
			refusal: "is not a tag in the range >=1.5.0",
		},
		{
			name:    "a pin whose tag is elsewhere",
			ref:     git.Ref{SemVer: "1.x"},
			pin:     revision("v1.9.0", "side"),
			refusal: "is not a tag in the range",
		},
		{name: "a pin that is no revision", ref: onMain, pin: "1.2.3", refusal: `"1.2.3" is not a Git revision`},
		{
			name:    "a commit off its branch",
			ref:     git.Ref{Commit: hash["side"], Branch: "main"},
			refusal: "is not in the history of main",
		},
		{
			name:    "an unknown commit",
			ref:     git.Ref{Commit: strings.Repeat("1", 40)},
			refusal: "is not in the history of any branch or tag",
		},
		{name: "a short commit", ref: git.Ref{Commit: "abc1234"}, refusal: "give all 40 hex digits"},
		{
			name:    "a misspelt branch",
			ref:     git.Ref{Branch: "mastr"},
			refusal: `there is no branch "mastr": check spec.ref. The nearest are master, main, side`,
		},
		{name: "a missing tag", ref: git.Ref{Tag: "v1.10.1"}, refusal: "The nearest are v1.10.0, "},
		{
			name:    "no version in range",
			ref:     git.Ref{SemVer: "3.x"},
			refusal: "no tag matches 3.x: the highest are v2.0.0-rc.1, v1.10.0, v1.9.0, v1.0.0",
		},
		{name: "a bad range", ref: git.Ref{SemVer: "newest"}, refusal: "is not a range of versions"},
	}
	ssh := testserver.GitSSH(t, repos, testserver.SSHOptions{})
	for protocol, opts := range map[string]git.Options{
		"http": {URL: testserver.GitHTTP(t, repos, testserver.GitOptions{}) + "/charts"},
		"ssh":  {URL: ssh.URL + "/charts", Secret: ssh.Secret},
	} {
		for _, test := range tests {
			t.Run(protocol+"/"+test.name, func(t *testing.T) {
				opts.Ref = test.ref
				if test.refusal != "" {
					err := refused(t, opts, test.pin)
					wantError(t, err, test.refusal)
					wantError(t, err, "/charts: ")
					return
				}
				want := revision(test.label, test.at)
				if got := wantFiles(t, opts, test.pin, files{"at": test.at}).Revision.String(); got != want {
					t.Errorf("checked out %s, want %s", got, want)
				}
				if test.pin != "" {
					return
				}
				if got, err := git.Resolve(t.Context(), opts); err != nil || got.String() != want {
					t.Errorf("resolved %s, %v; want %s", got, err, want)
				}
				wantFiles(t, opts, want, files{"at": test.at})
			})
		}
	}
}

func TestDownloadsNoMoreThanItMust(t *testing.T) {
	var downloads atomic.Int32
	repo, opts := served(t, countDownloads(&downloads))
	var script strings.Builder
	for i := range 300 {
		fmt.Fprintf(
			&script,
			"commit refs/heads/main\ncommitter tests <tests@example.com> %d +0000\n"+
				"data 0\nM 644 inline at\ndata <<END\n%d\nEND\n",
			i,
			i,
		)
	}
	repo.GitWithInput(script.String(), "fast-import", "--quiet")
	expect := func(what string, want int32) {
		t.Helper()
		if got := downloads.Swap(0); got != want {
			t.Errorf("%s took %d downloads, want %d", what, got, want)
		}
	}

	must(git.Resolve(t.Context(), opts))
	expect("resolving", 0)

	// The whole history does not fit in this limit.
	small := opts
	small.MaxSize = 32 << 10
	wantFiles(t, small, "", files{"at": "299\n"})
	expect("the tip", 1)
	wantFiles(t, small, repo.Git("rev-parse", "main~3"), files{"at": "296\n"})
	expect("a recent pin", 1)
	wantRefusal(t, small, repo.Git("rev-parse", "main~299"), "--max-checkout-size")
	downloads.Store(0)
	wantFiles(t, opts, repo.Git("rev-parse", "main~299"), files{"at": "0\n"})
	expect("the oldest pin", 3)

	repo.Git("config", "uploadpack.allowReachableSHA1InWant", "true")
	small.Ref = git.Ref{Commit: repo.Git("rev-parse", "main~298")}
	wantFiles(t, small, "", files{"at": "1\n"})
	expect("a commit that the server serves by its hash", 1)
}

func TestRevisionText(t *testing.T) {
	commit := strings.Repeat("ab", 20)
	for text, ref := range map[string]string{
		"main@sha1:" + commit:       "main",
		"team@x/fix@sha1:" + commit: "team@x/fix",
		"sha1:" + commit:            "",
	} {
		got, err := git.ParseRevision(text)
		if want := (git.Revision{Ref: ref, Commit: commit}); err != nil || got != want || got.String() != text {
			t.Errorf("ParseRevision(%q) = %#v, %v", text, got, err)
		}
	}
}
