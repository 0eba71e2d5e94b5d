package tasks

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestARunByHandObeysThePolicysMirrors(t *testing.T) {
	r := newRig(t)
	repos := testserver.NewGitRepos(t)
	repos.Init("shop.git").Commit(testserver.Chart{Name: "web", Version: "1.0.0"}.In("chart"))
	git := testserver.GitHTTP(t, repos, testserver.GitOptions{Username: "ci", Password: "git-canary"})
	gone := testserver.Serve(t, testserver.Options{}, http.NotFoundHandler())
	// A run of this account obeys the policy of its namespace.
	r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: helmrun-runner}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: runner},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
  subjects: [{kind: ServiceAccount, name: helmrun-runner}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: helmrun-policy},
  data: {policy.yaml: 'mirrors: [{from: "%[1]s/git", to: "%[2]s"}, {from: "%[1]s/helm", to: "%[3]s"}]'}}`, gone.URL,
		git, r.Repo.URL))
	runner := r.as("helmrun-runner")

	runner.run("helm-deploy", r.app(with{"repo": gone.URL + "/helm"})).succeeds()
	given := with{"repo": gone.URL + "/git/shop.git", "chart": "chart", "release": "from-git"}
	forTheOriginal := folder(r, map[string]string{"username": "ci", "password": "git-canary"})
	runner.run("helm-deploy", given.and(with{"credentials": forTheOriginal})).fails("wants credentials")
	forTheMirror := folder(r, map[string]string{".git-credentials": "http://ci:git-canary@" + git[len("http://"):]})
	runner.run("helm-deploy", given.and(with{"credentials": forTheMirror})).succeeds()
	r.Equal("requests to the original", gone.Requests(""), 0)
}
