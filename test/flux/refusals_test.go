package flux

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/compat"
	"github.com/helmrun/helmrun/internal/release/validate"
	"github.com/helmrun/helmrun/internal/source"
)

// refused has specs, as far as they matter, for each field that is not honoured in full.
var refused = map[string][]string{
	"HelmRelease.chart.spec.verify.provider": {
		"chart: {spec: {verify: {provider: notation}}}",
		"chart: {spec: {verify: {provider: cosign}}}",
	},

	"HelmRepository.provider": {"provider: gcp", "provider: azure", "provider: aws"},

	"HelmChart.verify.provider": {"verify: {provider: notation}", "verify: {provider: cosign}"},
}

func TestWhatIsListedAsRefusedStalls(t *testing.T) {
	startHelmrun(t)
	r := newRig(t)
	left, count := maps.Clone(refused), 0
	for _, field := range slices.Concat(validate.Fields, source.Fields) {
		key := field.Kind + "." + field.Path
		if (field.Support == compat.Honoured) != (refused[key] == nil) {
			t.Errorf("%s is listed as %s, and has %d refused specs here", key, field.Support, len(refused[key]))
		}
		delete(left, key)
		for _, fields := range refused[key] {
			count++
			name := fmt.Sprintf("%s-%d", strings.ToLower(field.Kind), count)
			r.CreateWith(name, forHelmrun, using(r, field.Kind, name, fields))
			hr := r.Await(name, "Ready=False")
			r.Expect(hr, "Stalled=True/Unsupported", nameOf(field))
			r.Equal("the records of a release with "+fields, r.Records(name), "")
		}
	}
	if len(left) > 0 {
		t.Errorf("refused here and not listed: %v", left)
	}
}

// nameOf is what a refusal must say: the field, or the block that it stands for.
func nameOf(field compat.Field) string {
	return "spec." + strings.Replace(strings.TrimSuffix(field.Path, ".name"), "verify.provider", "verify", 1)
}

// using creates an object of the kind with these fields, and returns the spec of a HelmRelease that uses it.
func using(r *rig, kind, name, fields string) string {
	r.T.Helper()
	address := strings.Split(r.Repo.URL, "/")[2]
	scheme := "http"
	if kind == "OCIRepository" || strings.Contains(fields, "type: oci") {
		scheme = "oci"
	}
	required := fmt.Sprintf(`url: "%s://%s/charts"`, scheme, address)
	switch kind {
	case "HelmRelease":
		return "{" + fields + "}"
	case "Bucket":
		required = fmt.Sprintf("bucketName: charts, endpoint: %q", address)
	case "HelmChart":
		required = "chart: app, sourceRef: {kind: HelmRepository, name: charts}"
	}
	r.Apply(sourceObject(kind, name, required+", "+fields))
	if kind == "OCIRepository" || kind == "HelmChart" {
		return fmt.Sprintf("{chart: null, chartRef: {kind: %s, name: %s}}", kind, name)
	}
	return fmt.Sprintf("{chart: {spec: {sourceRef: {kind: %s, name: %s}}}}", kind, name)
}
