package releaseset

import (
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
)

func setWithChart(t *testing.T, chart string) *v1alpha1.HelmReleaseSet {
	return parse[v1alpha1.HelmReleaseSet](t, `{status: {poll: {chart: app, version: 1.0.0, digest: d}}, spec: {
		template: {metadata: {labels: {a: b}}, spec: {interval: 1m, values: {a: 1}, chart: `+chart+`}},
		valuesExpr: "{}", targets: [{name: all, local: true}]}}`)
}

// The digests are those that format version 1 stores. Another ID would roll a set out again, and lose its history.
func TestStoredDigestsOfARevisionStay(t *testing.T) {
	const from = "chart: app, sourceRef: {kind: HelmRepository, name: charts}"
	for _, test := range []struct{ chart, id, query string }{
		{"{spec: {" + from + ", version: '*', reconcileStrategy: ChartVersion}}", "d36b6f7ce8df", "a187e54de236"},
		{"{metadata: {labels: {c: d}}, spec: {" + from + `, version: 1.x, reconcileStrategy: Revision, interval: 5m,
			valuesFiles: [a.yaml], ignoreMissingValuesFiles: true, verify: {provider: cosign, secretRef: {name: k}}}}`,
			"0adaa983aabc", "4df1c495cb09"},
		// Flux's CRD no longer fills in the defaults.
		{"{spec: {" + from + "}}", "d36b6f7ce8df", "a187e54de236"},
	} {
		set := setWithChart(t, test.chart)
		if id, query := Latest(set).ID(), Query(set); id != test.id || query != test.query {
			t.Errorf("%s has the ID %s and the query %s, want %s and %s", test.chart, id, query, test.id, test.query)
		}
	}
}

func TestAnInlineSourceIsPartOfARevision(t *testing.T) {
	seen := map[string]string{}
	for _, spec := range []string{
		"url: oci://a/b", "url: oci://a/c", "url: oci://a/b, ref: {tag: x}", "url: oci://a/b, secretRef: {name: s}",
		"url: oci://a/b, interval: 1h", "url: oci://a/b, verify: {provider: cosign}",
	} {
		id := Latest(setWithChart(t, "{kind: OCIRepository, spec: {"+spec+"}}")).ID()
		if seen[id] != "" {
			t.Errorf("{%s} has the ID of {%s}", spec, seen[id])
		}
		seen[id] = spec
	}
}
