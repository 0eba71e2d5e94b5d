package helmreleaseset_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestAnOlderCRDDropsNoFieldOfATemplate(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	server, err := testenv.Start(t.Context(), testenv.Options{CRDs: true})
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	r := rigOn(t, server)
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
	r.CLI(toolbox.Kubectl, "patch", "crd", "helmreleases.helm.toolkit.fluxcd.io", "--type=json",
		`--patch=[{"op": "remove", "path": "`+spec+`/chart/properties/spec/properties/suspend"}]`)
	r.start()
	r.join("dev")
	r.Apply(setYAML(fromRepository, wave("dev")))
	r.awaitComplete()

	r.patchSet("spec: {template: {spec: {chart: {spec: {version: 1.0.0, suspend: true}}}}}")
	r.await("Written=False", "web-dev", `unknown field "spec.chart.spec.suspend"`)
}
