package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/sopstest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestApplyTakesValuesFromASource(t *testing.T) {
	r, key, repos := bareRig(t), sopstest.NewPGPKey(t), testserver.NewGitRepos(t)
	repo := repos.Init("config")
	repo.Commit(map[string]string{"web.yaml": sopstest.Encrypt(t, "message: "+canary, key)})
	documents := []string{
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: config}, " +
			"spec: {interval: 1h, " +
			"ref: {branch: main}, url: '" + testserver.GitHTTP(t, repos, testserver.GitOptions{}) + "/config'}}",
		strings.Replace(release("web"), "name: web", "name: web, annotations: {helmrun.dev/values-from: '[{sourceRef: "+
			"{kind: GitRepository, name: config}, path: web.yaml, decryption: {secretRef: {name: keys}}}]'}", 1),
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {team.asc: %q}}",
			key.Secret["team.asc"]),
	}
	r.apply(documents[0], documents[1]).want(1, "keys, was not found")
	r.apply(documents...).want(0, "GitRepository/config:web.yaml from http", "/web installed")
	r.wantMessage("web", canary)
	repo.Commit(map[string]string{"other.yaml": ""})
	r.apply(documents...).want(0, "/web unchanged")
}
