package helmrelease_test

import (
	"fmt"
	"net/http"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestThePolicysMirrorsServePollsAndRuns(t *testing.T) {
	r := newRig(t)
	gone := testserver.Serve(t, testserver.Options{}, http.NotFoundHandler())
	chart := func(version string) testserver.Chart {
		return r.App(version, map[string]string{"values.schema.json": `{"$ref": "` + gone.URL + `/schema.json"}`})
	}
	mirrorAt := func() *testserver.HelmRepository {
		repo := testserver.NewHelmRepository(t, testserver.Options{}, chart("1.0.0"))
		repo.Put("schema.json", []byte("{}"))
		setPolicy(r, fmt.Sprintf("{allowRemoteSchemas: true, mirrors: [{from: %q, to: %q}]}", gone.URL, repo.URL))
		return repo
	}
	r.Apply(
		fmt.Sprintf(
			"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, "+
				"metadata: {name: charts}, spec: {interval: 1s, url: %q}}",
			gone.URL,
		),
	)
	r.Create("web")
	start(r)
	r.Await("web", "Ready=False/SourceNotReady")

	mirrorAt()
	r.AwaitRevision("web", 1)

	// Another mirror of the same chart costs no revision, and its next chart is found by a poll.
	second := mirrorAt()
	r.Until(
		"web",
		"two polls of the second mirror",
		func(*helmv2.HelmRelease) bool { return second.Requests("index.yaml") >= 2 },
	)
	second.Add(chart("1.1.0"))
	r.Equal("the chart", r.AwaitRevision("web", 2).Status.History[0].ChartVersion, "1.1.0")
	r.Equal("requests for the schema at its own address", gone.Requests("schema.json"), 0)

	setPolicy(r, "mirrors: [{from: charts.invalid, to: 'https://me:s3cr3t@mirror.invalid'}]")
	r.Await("web", "Ready=False/AccessDenied", "mirrors[0] has a password")
}
