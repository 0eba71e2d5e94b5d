package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// previewed uses each thing that shapes a release's objects: values from three places, a hook, the cluster's APIs,
// a post-renderer and common metadata.
const previewed = `
apiVersion: v1
kind: ConfigMap
metadata: {name: defaults, namespace: $NS}
data: {values.yaml: "{message: from a ConfigMap, limits: {memory: 1000000}}"}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: $NS}
stringData: {password: previewed-password}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: $NS, annotations: {helmrun.dev/engine: local}}
spec:
  interval: 10m
  releaseName: shop
  chart: {spec: {chart: app, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}
  install: {disableWait: true}
  commonMetadata: {labels: {team: a}, annotations: {note: "on"}}
  postRenderers:
    - kustomize:
        patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/replicas", "value": 0}]'}]
  valuesFrom:
    - {kind: ConfigMap, name: defaults}
    - {kind: Secret, name: login, valuesKey: password, targetPath: password}
  values:
    workload: ready
    limits: {cpu: null}
    objects:
      secret: "{apiVersion: v1, kind: Secret, metadata: {name: made}, data: {password: {{ b64enc .Values.password }} }}"
      hook: "{apiVersion: v1, kind: ServiceAccount, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}}"
      apis: |
        {{- if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}
        {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: shop}, spec: {maxUnavailable: 1}}
        {{- end }}
`

func TestRenderGivesWhatTheControllerInstalls(t *testing.T) {
	testenv.Slow(t)
	locally(t, func(r *rig) {
		r.Repo.Add(r.App("1.1.0"), r.App("2.0.0"))
		dir, cache := r.T.TempDir(), "--cache-dir="+r.T.TempDir()
		source := "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, " +
			"metadata: {name: charts, namespace: $NS}, spec: {interval: 10m, url: '" + r.Repo.URL + "'}}"
		r.Must(os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(r.Expand(previewed+"---\n"+source)), 0o600))
		rendered, err := manifest.Objects(
			helmrun(r, "render", dir, cache, "--show-secrets").expect(0, "version: 1.1.0").text,
		)
		r.Must(err)
		r.Equal("objects", len(rendered), 5)

		r.Apply(previewed)
		r.AwaitRevision("web", 1)
		installed, err := manifest.Objects(
			r.CLI(toolbox.Helm4, "get", "manifest", "shop") + "\n" + r.CLI(toolbox.Helm4, "get", "hooks", "shop"),
		)
		r.Must(err)
		for _, object := range installed {
			object.SetNamespace(r.Namespace)
		}
		if diff := cmp.Diff(installed, rendered); diff != "" {
			r.T.Errorf("-installed +rendered:\n%s", diff)
		}
		for _, object := range rendered {
			live := r.Object(object.GetAPIVersion() + "/" + object.GetKind() + "/" + object.GetName())
			if live == nil {
				r.T.Fatalf("the cluster has no %s %s", object.GetKind(), object.GetName())
				return
			}
			data, _, _ := unstructured.NestedFieldNoCopy(object.Object, "data")
			r.Equal("data of "+object.GetName(), live.Object["data"], data)
		}
		helmrun(r, "diff", dir, cache, "--live").expect(0, "No changes.")
	})
}
