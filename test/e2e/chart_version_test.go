package e2e

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestAChangeOfValuesShipsNoUnreleasedTemplate(t *testing.T) {
	anyEngine(t, func(r *rig) {
		edit := map[string]string{"templates/edit.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: edit}}"}
		repos, repo := gitWith(r, r.App("1.0.0"))
		url := testserver.GitHTTP(r.T, repos, testserver.GitOptions{Host: r.Host})
		applySource(r, "GitRepository", "interval: 10m, url: '%s/platform', ref: {branch: main}", url)
		r.Create("web", fromSource("GitRepository", "chart: charts/app"))
		r.AwaitRevision("web", 1)

		repo.Commit(r.App("1.0.0", edit).In("charts/app"))
		r.Request("web")
		r.Edit("web", "values: {message: changed}")
		r.AwaitRevision("web", 2)
		r.Equal("message", r.Message("web"), "changed")
		r.Equal("the unreleased object exists", r.Object("v1/ConfigMap/edit") != nil, false)

		repo.Commit(r.App("1.0.1", edit).In("charts/app"))
		r.Request("web")
		r.AwaitRevision("web", 3)
		r.AwaitObject("v1/ConfigMap/edit")
	})
}
