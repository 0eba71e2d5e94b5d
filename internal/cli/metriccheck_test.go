package cli_test

import (
	"fmt"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

func TestApplyTakesTheMetricChecksOfItsFiles(t *testing.T) {
	r := bareRig(t)
	address := releasetest.StartPrometheus(t, "", nil).URL
	check := func(query, more string) string {
		return fmt.Sprintf(`{apiVersion: helmrun.dev/v1alpha1, kind: MetricCheck, metadata: {name: errors},
			spec: {prometheus: {address: %q, query: %q}, max: "0.01", count: 1, %s}}`, address, query, more)
	}
	const remediated = "upgrade: {remediation: {remediateLastFailure: true}}"
	r.apply(release("web"), check("vector(0)", "")).want(0, "errors, 1 of 1: 0", "/web installed")
	r.apply(release("web", remediated, "values: {message: bad}"), check("vector(1)", "")).
		want(1, "Metric check failed", "back to revision 1")
	r.wantMessage("web", "hello")
	r.apply(release("web"), check("up", "failureLimit: 1")).want(2, "failureLimit must be below count")
}
