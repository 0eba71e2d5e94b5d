package helmreleaseset_test

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestAFailedMetricCheckStopsASetAtItsCanary(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	prometheus := r.Monitor("canary", "prod")
	// Each cluster's release has the cluster's name.
	query := strings.ReplaceAll(releasetest.ErrorRate, "$release", "$cluster")
	r.MetricCheck("errors", prometheus.URL, query, "count: 2")
	r.join("canary")
	r.join("prod")
	r.start()
	template := fromRepository + ", upgrade: {remediation: {remediateLastFailure: true}}"
	r.Apply(setYAML(template, wave("canary"), wave("prod")))
	first := r.awaitComplete()
	r.patchSet("spec: {template: {spec: {values: {message: good}}}}")
	r.Expect(r.AwaitRevision("web-prod", 2), "MetricCheckSuccess=True")
	r.awaitComplete()

	const unchanged = "[good 1:superseded 2:deployed]"
	r.MetricCheck("errors", prometheus.URL, query, "{count: 300, interval: 500ms}")
	r.patchSet("spec: {template: {spec: {values: {message: " + releasetest.Faulty + "}}}}")
	r.Await("web-canary", "Ready=False/MetricCheckFailed", "back to revision 2", `release="canary"`)
	r.await("Ready=False/RolloutFailed", "canary")
	r.Equal("what is deployed", []any{r.Message("canary"), r.Records("prod")}, unchanged)

	prometheus.Stop()
	r.patchSet("spec: {template: {spec: {values: {message: unseen}}}}")
	r.Await("web-canary", "Ready=False/MetricCheckFailed", "connection refused")
	r.await("Ready=False/RolloutFailed", "canary")
	r.Equal("what is deployed without Prometheus", []any{r.Message("canary"), r.Records("prod")}, unchanged)

	// A rollback needs no Prometheus.
	r.helmrun(0, "rollback web "+first, "Rolled back")
	r.Equal("what is deployed after a rollback", []any{r.Message("canary"), r.Message("prod")}, "[hello hello]")
}
