package helmrelease_test

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestAnOutageLiftsNoRefusal(t *testing.T) {
	for name, create := range map[string]func(*config){
		"a chart": func(c *config) {
			c.Create("web", "chart: {spec: {sourceRef: {kind: GitRepository, name: config}}}")
		},
		"a file": func(c *config) { c.CreateWith("web", c.annotation("path: app/values.yaml")) },
	} {
		t.Run(name, func(t *testing.T) {
			r, key := newRig(t), signtest.NewSSHKey(t)
			c := newConfig(r, "GitRepository")
			c.git.Env = key.GitEnv()
			c.git.Commit(r.App("1.0.0").In("app"), "--gpg-sign")
			r.Secret("keys", map[string][]byte{"team.sshpub": key.Public})
			c.define("verify: {secretRef: {name: keys}}")
			stop := start(r)
			create(c)
			r.AwaitRevision("web", 1)

			c.git.Commit(nil)
			r.Request("web")
			r.Await("web", "Ready=False/VerificationError", "is not signed")
			c.down.Store(true)
			r.Request("web")
			r.Expect(r.Await("web", "Ready=False/SourceNotReady", "403"), "SourceVerified=False", "is not signed")

			stop()
			r.Edit("web", "values: {message: hotfix}")
			stop = start(r)
			hr := r.Await("web", "Ready=False/SourceNotReady", "403")
			r.Equal("refused after a restart", status.Refused(hr), true)
			r.Equal("records", r.Records("web"), "1:deployed")

			// Once the source has passed again, so does the copy.
			c.git.Commit(nil, "--gpg-sign")
			c.down.Store(false)
			r.Request("web")
			r.AwaitRevision("web", 2)
			stop()
			c.down.Store(true)
			r.Edit("web", "values: {message: later}")
			start(r)
			r.AwaitRevision("web", 3)
		})
	}
}

func TestAnEditOfAnIncludeKeepsTheCopyInUse(t *testing.T) {
	r, down := newRig(t), &outage{}
	repos := testserver.NewGitRepos(t)
	repos.Init("top").Commit(map[string]string{"README": ""})
	included := repos.Init("included")
	commit := included.Commit(r.App("1.0.0").In("app"))
	included.Git("tag", "v1")
	url := testserver.GitHTTP(t, repos, testserver.GitOptions{Wrap: down.wrap})
	former := testserver.GitHTTP(t, repos, testserver.GitOptions{})
	setPolicy(r, fmt.Sprintf("{mirrors: [{from: %q, to: %q}]}", former, url))
	include := func(server, ref string) {
		r.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: included}, " +
			"spec: {interval: 1h, url: '" + server + "/included', ref: {" + ref + "}}}")
	}
	include(former, "branch: main")
	defineCharts(r, "GitRepository", "url: '"+url+"/top', ref: {branch: main}, "+
		"include: [{repository: {name: included}, fromPath: app, toPath: app}]")
	stop := start(r)
	r.Create("web", "chart: {spec: {sourceRef: {kind: GitRepository}}}")
	r.AwaitRevision("web", 1)

	description := func() string { return treeSource{rig: r}.chartCopies()[0].Annotations["helmrun.dev/chart"] }
	for _, edit := range [][2]string{{former, "tag: v1"}, {former, "commit: " + commit}, {url, "commit: " + commit}} {
		before := description()
		include(edit[0], edit[1])
		r.Until("web", fmt.Sprint("the copy's refresh for ", edit),
			func(*helmv2.HelmRelease) bool { return description() != before })
	}
	r.Equal("runs", r.Runs("web"), 1)

	stop()
	down.Store(true)
	r.Edit("web", "values: {message: hotfix}")
	start(r)
	r.AwaitRevision("web", 2)
}
