package helmreleaseset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestAChangeInAValuesFileGoesThroughTheWaves(t *testing.T) {
	testenv.Slow(t)
	for _, kind := range []string{"GitRepository", "Bucket"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			put := r.serveConfig(kind)
			put("other.yaml", "a: 1")
			stop := r.start()
			r.join("canary")
			r.join("prod")
			apply := func(prod string) {
				metadata := "template: {metadata: {annotations: {helmrun.dev/values-from: " +
					"'[{sourceRef: {kind: " + kind + ", name: config}, path: web.yaml}]'}}, "
				r.Apply(strings.Replace(setYAML(fromRepository, wave("canary"), wave("prod", prod)),
					"template: {", metadata, 1))
			}
			messages := func() string { return fmt.Sprint(r.Message("canary"), " ", r.Message("prod")) }
			apply("")
			r.await("Ready=False/ValuesError", "no such file")
			put("web.yaml", "message: first")
			r.helmrun(0, "reconcile web --wait")
			first := r.awaitComplete()
			apply("requireApproval: true")
			put("other.yaml", "a: 2")
			r.helmrun(0, "reconcile web --wait", first)

			// A webhook asks the HelmReleases.
			put("web.yaml", "message: second")
			r.Request("web-prod")
			second := r.awaitNewRevision(first, "Ready=Unknown/AwaitingApproval")
			r.eventually("events", r.events, "has the new content of "+kind+"/config:web.yaml")
			stop()
			r.start()
			r.rerun("prod")
			r.Equal("messages before the approval", messages(), "second first")
			r.helmrun(0, "approve web --yes")
			r.await("Ready=True", second)
			r.Equal("messages", messages(), "second second")
			if kind == "Bucket" {
				// It keeps no history to roll back to.
				return
			}

			r.awaitComplete()
			r.helmrun(0, "rollback web", first)
			r.eventually("messages after a rollback", messages, "first first")
			put("web.yaml", "message: third")
			r.Request("web-prod")
			r.eventually("messages after a fix", messages, "third first")
		})
	}
}

// serveConfig makes the source config, and returns the function that puts a file in it.
func (r rig) serveConfig(kind string) (put func(path, text string)) {
	var spec string
	if kind == "Bucket" {
		s3 := testserver.NewS3(r.T, testserver.S3Options{})
		spec = "insecure: true, bucketName: config, endpoint: '" + s3.Endpoint + "'"
		put = func(path, text string) { s3.Put("config", map[string]string{path: text}) }
	} else {
		repos := testserver.NewGitRepos(r.T)
		repo := repos.Init("config")
		spec = "ref: {branch: main}, url: '" + testserver.GitHTTP(r.T, repos, testserver.GitOptions{}) + "/config'"
		put = func(path, text string) { repo.Commit(map[string]string{path: text}) }
	}
	r.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: " + kind + ", metadata: {name: config}, " +
		"spec: {interval: 1h, " + spec + "}}")
	return put
}
