package preview_test

import (
	"strings"
	"testing"
)

func TestASetIsRenderedAndComparedForEachCluster(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	set := `{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: web, namespace: shop}, spec: {
  template: {spec: {interval: 10m, chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}}},
  targets: [{name: canary, local: true, overrides: {values: {message: early}}},
    {name: prod, clusterSelector: {}, valuesExpr: "{'message': 'in-' + cluster.name}"}]}}`
	r.write("set.yaml", set,
		"{apiVersion: v1, kind: Secret, metadata: {name: eu, namespace: shop, labels: {helmrun.dev/cluster: eu}}}")
	r.render().expect(0, "early", "in-eu", "web-local", "web-eu")
	r.commit()
	r.write(
		"set.yaml",
		strings.Replace(set, "early", "earlier", 1),
		"{apiVersion: v1, kind: Secret, metadata: {name: eu, namespace: shop, labels: {helmrun.dev/cluster: eu}}}",
	)
	if got := r.diff().expect(1, "web-local", "earlier"); strings.Contains(got.out, "web-eu") {
		t.Errorf("a cluster that has not changed is in the diff:\n%s", got.out)
	}
}

func TestASetIsPreviewedWithTheRepositorysValuesFrom(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	const set = `{apiVersion: helmrun.dev/v1alpha1,
  kind: HelmReleaseSet, metadata: {name: web, namespace: shop}, spec: {
  template: {spec: {interval: 10m, chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}},
    valuesFrom: [{kind: ConfigMap, name: settings}]}},
  targets: [{name: here, local: true}]}}`
	settings := func(message string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, " +
			"data: {values.yaml: 'message: " + message + "'}}"
	}
	r.write("set.yaml", set, settings("before"))
	r.commit()
	r.write("set.yaml", set, settings("after"))
	r.diff().expect(1, "web-local", "before", "after")
}
