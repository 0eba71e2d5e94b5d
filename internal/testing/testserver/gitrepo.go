package testserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// GitRepos is a folder of repositories, made by the real git. GitHTTP and GitSSH serve it.
type GitRepos struct {
	Dir string

	t testing.TB
}

// NewGitRepos returns an empty folder that lasts as long as the test.
func NewGitRepos(t testing.TB) *GitRepos {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Fatalf("this test needs git: %v", err)
	}
	return &GitRepos{Dir: t.TempDir(), t: t}
}

// GitRepo is a repository with a work tree. A commit is served as soon as it is made.
type GitRepo struct {
	Dir string
	// Env is added to git's environment.
	Env []string

	t testing.TB
}

// Init makes an empty repository on the branch main. Its URL is a server's, a slash and this name.
func (g *GitRepos) Init(name string) *GitRepo {
	g.t.Helper()
	repo := &GitRepo{Dir: filepath.Join(g.Dir, name), t: g.t}
	if err := os.MkdirAll(repo.Dir, 0o750); err != nil {
		g.t.Fatal(err)
	}
	repo.Git("init", "--quiet", "--template=", "--initial-branch=main")
	return repo
}

// Git runs git in the repository, and returns its trimmed output.
func (r *GitRepo) Git(args ...string) string {
	r.t.Helper()
	return r.GitWithInput("", args...)
}

// GitWithInput is Git with a standard input.
func (r *GitRepo) GitWithInput(input string, args ...string) string {
	r.t.Helper()
	var complaint strings.Builder
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Dir, append(gitEnvironment(), r.Env...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &complaint)
	}
	return strings.TrimSpace(string(out))
}

// Commit writes files, commits the whole work tree with any further flags, and returns the commit's hash.
func (r *GitRepo) Commit(files map[string]string, flags ...string) string {
	r.t.Helper()
	for name, content := range files {
		if err := os.WriteFile(r.prepare(name), []byte(content), 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
	r.Git("add", "--all", "--force")
	r.Git(append([]string{"commit", "--quiet", "--allow-empty", "--message=Change the files"}, flags...)...)
	return r.Git("rev-parse", "HEAD")
}

// Symlink puts a symbolic link in the next commit.
func (r *GitRepo) Symlink(name, destination string) {
	r.t.Helper()
	if err := os.Symlink(destination, r.prepare(name)); err != nil {
		r.t.Fatal(err)
	}
}

// Submodule puts a submodule in the next commit, without visiting its URL.
func (r *GitRepo) Submodule(folder, url, commit string) {
	r.t.Helper()
	// git add would take a missing folder for a deleted submodule.
	r.prepare(folder + "/.")
	r.Git("config", "--file=.gitmodules", "submodule."+folder+".path", folder)
	r.Git("config", "--file=.gitmodules", "submodule."+folder+".url", url)
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+folder)
}

func (r *GitRepo) prepare(name string) string {
	r.t.Helper()
	if err := os.MkdirAll(filepath.Join(r.Dir, filepath.Dir(name)), 0o750); err != nil {
		r.t.Fatal(err)
	}
	return filepath.Join(r.Dir, name)
}

// gitEnvironment keeps the user's own Git settings out of a test.
func gitEnvironment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=helmrun tests", "GIT_AUTHOR_EMAIL=tests@example.com",
		"GIT_COMMITTER_NAME=helmrun tests", "GIT_COMMITTER_EMAIL=tests@example.com",
	}
}
