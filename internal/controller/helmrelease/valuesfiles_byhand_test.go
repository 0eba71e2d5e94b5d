package helmrelease_test

import (
	"context"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/source"
	"github.com/helmrun/helmrun/internal/source/artifact"
)

// byHandAcrossAPush is byHand, with a new message published just after the chart is fetched.
func (c *config) byHandAcrossAPush(pin, message string) string {
	g := newGatedRun(c.rig, "by-hand")
	fetchThenPush := func(
		ctx context.Context, objects client.Reader, hr *helmv2.HelmRelease, pin string, opts source.Options,
	) (artifact.Chart, []byte, error) {
		defer c.put("web.yaml", "message: "+message)
		return source.Fetch(ctx, objects, hr, pin, opts)
	}
	return g.do(run.Release(fetch.Options{ReleaseRef: g.subject, Pin: pin, Fetch: fetchThenPush}, deploy.Render{})...)
}

// withChart creates a release whose chart and values file are both in the source.
func (c *config) withChart() {
	c.files = c.App("1.0.0").In("app")
	c.put("web.yaml", "message: first")
	c.CreateWith("web", c.annotation("path: web.yaml"),
		"chart: {spec: {sourceRef: {kind: "+c.kind+", name: config}}}")
}

func TestARunByHandTakesChartAndFileFromOneCommit(t *testing.T) {
	r := newRig(t)
	c := newConfig(r, "GitRepository")
	c.withChart()
	r.Equal("problem", c.byHandAcrossAPush("", "second"), "")
	r.Equal("message", r.Message("web"), "first")

	// A pin is about the chart alone.
	r.Equal("problem", c.byHandAcrossAPush("1.0.0", "third"), "")
	r.Equal("message with a pinned chart", r.Message("web"), "third")
}

func TestARunByHandStopsIfABucketChangesBetweenChartAndFile(t *testing.T) {
	r := newRig(t)
	c := newConfig(r, "Bucket")
	c.withChart()
	says(r, c.byHandAcrossAPush("", "second"), "has changed since the chart was fetched")
	r.Equal("records", r.Records("web"), "")
	r.Equal("the problem of the next run", c.byHand(), "")
	r.Equal("message", r.Message("web"), "second")
}

func TestARunByHandTakesNoCopyOfAValuesFile(t *testing.T) {
	r := newRig(t)
	c := newConfig(r, "GitRepository")
	c.put("web.yaml", "message: old")
	r.CreateWith("web", c.annotation("path: web.yaml"))
	r.Equal("problem", c.byHand(), "")

	c.put("web.yaml", "message: new")
	c.down.Store(true)
	r.Edit("web", "values: {a: 1}")
	says(r, c.byHand(), "403")
	r.Equal("records", r.Records("web"), "1:deployed")

	// The copy was there to be taken.
	c.define("suspend: true")
	r.Equal("the problem with a suspended source", c.byHand(), "")
	r.Equal("records", r.Records("web"), "1:superseded 2:deployed")
	r.Equal("message", r.Message("web"), "old")
}
