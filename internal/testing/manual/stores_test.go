package manual_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestAGitHubApp(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 2)
	app, repos := &testserver.GitHubApp{Repositories: []string{"platform"}}, testserver.NewGitRepos(t)
	repos.Init("platform").Commit(web("2.2.0").In("web"))
	github := testserver.GitHTTP(t, repos, testserver.GitOptions{Wrap: app.Wrap})
	w.standIn(
		"https://github.com/example-org", github,
		"=example-org", "=robot --from-literal=githubAppBaseURL="+github+"/api/v3",
	)

	write(w.sh, "app.pem", testserver.RSAKeyPEM())
	w.sh.Run(examples[0])
	w.apply(examples[1])
	w.Create("web", fromGit("platform"))
	w.Await("web", "Ready=True", "web@2.2.0")
}

func TestABucket(t *testing.T) {
	w, examples := newWorld(t), manual.Examples(t, 1)
	store := &testserver.AzureBlob{Signature: "secret-word"}
	store.Put(web("2.3.0").In("web"))
	w.standIn("https://example.blob.core.windows.net", testserver.Serve(t, testserver.Options{}, store).URL)

	w.Secret("charts-sas", map[string][]byte{"sasKey": []byte("sp=rl&sig=secret-word")})
	w.apply(examples[0])
	w.Create("web", "chart: {spec: {chart: web, sourceRef: {kind: Bucket, name: charts}}}")
	w.Await("web", "Ready=True", "web@2.3.0")
}
