package git_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/source/git"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestAServerThatNeedsMultiACK(t *testing.T) {
	repos := testserver.NewGitRepos(t)
	repo := repos.Init("charts")
	first := repo.Commit(chart)
	second := files{"Chart.yaml": "name: shop"}
	repo.Commit(second)
	overSSH := testserver.GitSSH(t, repos, testserver.SSHOptions{NeedsMultiACK: true})
	for name, opts := range map[string]git.Options{
		"HTTP": {URL: testserver.GitHTTP(t, repos, testserver.GitOptions{NeedsMultiACK: true}) + "/charts"},
		"SSH":  {URL: overSSH.URL + "/charts", Secret: overSSH.Secret},
	} {
		t.Run(name, func(t *testing.T) {
			opts.Ref = onMain
			wantFiles(t, opts, "", second)
			// A pin below the tip takes a download of history.
			wantFiles(t, opts, first, chart)
		})
	}
}
