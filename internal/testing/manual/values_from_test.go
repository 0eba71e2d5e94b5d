package manual_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/sopstest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestValuesFromASource(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 2)
	repos, key := testserver.NewGitRepos(t), sopstest.NewAgeKey(t)
	repos.Init("config").Commit(map[string]string{
		"base/web.yaml":     "message: base",
		"prod/secrets.yaml": sopstest.Encrypt(t, "message: decrypted", key),
	})
	w.standIn("https://git.example.com/shop", testserver.GitHTTP(t, repos, testserver.GitOptions{}))
	w.Repo.Add(web("1.0.0"))
	w.apply(examples[0])
	w.AwaitRevision("web", 1)
	w.Equal("message", w.Message("web-web"), "base")

	w.Secret("sops-keys", key.Secret)
	w.Patch("web", examples[1].Text)
	w.AwaitRevision("web", 2)
	w.Equal("message", w.Message("web-web"), "decrypted")
}
