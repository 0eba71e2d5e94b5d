package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/testing/sopstest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestValuesFromASourceOnTekton(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		repos, key := testserver.NewGitRepos(r.T), sopstest.NewAgeKey(r.T)
		repo := repos.Init("config")
		publish := func(message string) string {
			return repo.Commit(map[string]string{"web.yaml": sopstest.Encrypt(r.T, "message: "+message, key)})
		}
		publish("canary-one")
		url := testserver.GitHTTP(r.T, repos, testserver.GitOptions{Host: r.Host})
		applySource(r, "GitRepository", "interval: 1h, ref: {branch: main}, url: '%s/config'", url)
		r.Secret("keys", key.Secret)
		r.CreateWith("web", "annotations: {helmrun.dev/values-from: '[{sourceRef: {kind: GitRepository, name: main}, "+
			"path: web.yaml, decryption: {secretRef: {name: keys}}}]'}")
		r.AwaitRevision("web", 1)

		commit := publish("canary-two")
		r.Request("web")
		// The pod has yet to start, and must not take this one.
		publish("canary-three")
		r.AwaitRevision("web", 2)
		r.Equal("message", r.Message("web"), "canary-two")
		shown, err := json.Marshal(r.AwaitReleaseRun("web", 2, v1alpha1.RunSucceeded))
		r.Must(err)
		if !strings.Contains(string(shown), commit) || strings.Contains(string(shown), "canary-") {
			r.T.Errorf("the ReleaseRun lacks the commit, or shows a secret: %s", shown)
		}
	})
}
