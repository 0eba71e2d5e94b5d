package flux

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/values"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// fluxStatus is what helm-controller 0f61a86 writes after an install from an OCIRepository, and its tests.
const fluxStatus = `
observedGeneration: 1
lastAttemptedGeneration: 1
lastAttemptedReleaseAction: install
lastAttemptedReleaseActionDuration: 84.2ms
lastAttemptedRevision: $VERSION
lastAttemptedRevisionDigest: $OCI
lastAttemptedConfigDigest: $CONFIG
storageNamespace: $NS
inventory:
  entries: [{id: $NS_web__ConfigMap, v: v1}, {id: $NS_settings__ConfigMap, v: v1}]
conditions:
  - {type: Ready, status: "True", reason: TestSucceeded, observedGeneration: 1, lastTransitionTime: "$NOW",
     message: "Helm test succeeded for release $NS/web.v1 with chart app@$VERSION: no test hooks"}
  - {type: Released, status: "True", reason: InstallSucceeded, observedGeneration: 1, lastTransitionTime: "$NOW",
     message: "Helm install succeeded for release $NS/web.v1 with chart app@$VERSION"}
  - {type: TestSuccess, status: "True", reason: TestSucceeded, observedGeneration: 1, lastTransitionTime: "$NOW",
     message: "Helm test succeeded for release $NS/web.v1 with chart app@$VERSION: no test hooks"}
history:
  - {apiVersion: v2, action: install, name: web, namespace: $NS, version: 1,
      status: deployed, chartName: app, chartVersion: $VERSION,
     configDigest: $CONFIG, ociDigest: $OCI, firstDeployed: "$NOW", lastDeployed: "$NOW", testHooks: {},
     digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
`

// imitateFlux leaves what Flux stores for a release web: a record of Helm 4's, applied server-side, with the digest in
// its chart's version; objects that helm-controller owns; and a HelmRelease with Flux's finalizer and status.
func imitateFlux(r *rig, mode string) (registry *testserver.Registry, version string) {
	r.T.Helper()
	registry = testserver.NewRegistry(r.T, testserver.Options{})
	digest := registry.Push("charts", r.App("1.0.0"))
	version = "1.0.0+" + strings.TrimPrefix(digest, "sha256:")[:12]
	r.Apply(
		sourceObject(
			"OCIRepository",
			"app",
			`insecure: true, ref: {tag: 1.0.0}, url: "oci://`+registry.Address+`/charts/app"`,
		),
	)
	r.CreateWith("web", "{finalizers: [finalizers.fluxcd.io]}", fmt.Sprintf(
		"{chart: null, chartRef: {kind: OCIRepository, name: app}, "+
			"test: {enable: true}, upgrade: {serverSideApply: %s}, values: %s}",
		mode,
		settings("kept", "dropped"),
	))

	hr := r.Get("web")
	r.CLI(
		toolbox.Helm4,
		"install",
		"web",
		r.App(version).Dir(r.T),
		"--server-side=true",
		"--set-json="+string(hr.Spec.Values.Raw),
	)
	for _, name := range []string{"web", "settings"} {
		object := r.Object("v1/ConfigMap/" + name)
		before, owners := object.DeepCopy(), object.GetManagedFields()
		owners[0].Manager = "helm-controller"
		object.SetManagedFields(owners)
		r.Must(r.Client.Patch(r.T.Context(), object, client.MergeFrom(before)))
		r.Equal(
			"the owners of "+name,
			fmt.Sprint(len(object.GetManagedFields()), " ", object.GetManagedFields()[0].Operation),
			"1 Apply",
		)
	}
	r.PatchStatus("web", strings.NewReplacer(
		"$VERSION",
		version,
		"$OCI",
		digest,
		"$CONFIG",
		values.Digest(hr.GetValues()),
		"$NOW",
		time.Now().UTC().Format(time.RFC3339),
	).Replace(fluxStatus))
	return registry, version
}

func TestWhatFluxStored(t *testing.T) {
	startHelmrun(t)
	for _, mode := range []string{"auto", "enabled"} {
		scenario(t, "upgraded with serverSideApply "+mode, func(r *rig) {
			_, version := imitateFlux(r, mode)
			hr := move(r, forHelmrun)
			r.Expect(hr, "Ready=True/TestSucceeded", ".v1 ")
			r.Equal("the finalizers", hr.Finalizers, "[finalizers.fluxcd.io]")
			// Flux takes a release back as it is only if it has no digest of its own to compare the record with.
			latest := hr.Status.History.Latest()
			r.Equal(
				"the history",
				fmt.Sprint(latest.APIVersion, " ", latest.ChartVersion),
				decide.SnapshotFormat+" "+version,
			)
			if events := r.Events("web"); !strings.Contains(events, "Adopted") || strings.Contains(events, "Test") {
				r.T.Errorf("want an adoption and no test:\n%s", events)
			}

			r.Edit("web", "{values: "+settings("kept")+"}")
			r.AwaitRevision("web", 2)
			r.Equal("the settings", r.Field("v1/ConfigMap/settings", "data"), "map[kept:set]")
			r.Equal("the chart's version", r.Field("v1/ConfigMap/web", "data", "version"), "1.0.0")
		})
	}
	scenario(t, "its values come from a Secret", func(r *rig) {
		imitateFlux(r, "auto")
		r.Secret("private", map[string][]byte{"values.yaml": r.Get("web").Spec.Values.Raw})
		r.Edit("web", "{values: null, valuesFrom: [{kind: Secret, name: private}]}")
		hr := relabel(r, forHelmrun)
		r.Expect(hr, "Ready=True", ".v1 ")
		r.Equal("the records", r.Records("web"), "1:deployed")
		latest := hr.Status.History.Latest()
		for _, digest := range []string{hr.Status.LastAttemptedConfigDigest, latest.ConfigDigest, latest.Digest} {
			r.Equal("whether "+digest+" is keyed", decide.IsKeyed(digest), true)
		}
	})
	scenario(t, "its tag has moved", func(r *rig) {
		registry, _ := imitateFlux(r, "auto")
		registry.Push("charts", r.App("1.0.0", map[string]string{"values.yaml": "message: moved"}))
		r.Expect(relabel(r, forHelmrun), "Ready=True", ".v2 ")
		r.Equal("the message", r.Message("web"), "moved")
	})
	scenario(t, "deleted as it is moved", func(r *rig) {
		imitateFlux(r, "auto")
		r.Must(r.Client.Delete(r.T.Context(), r.Get("web")))
		r.Patch("web", "{metadata: "+forHelmrun+"}")
		r.AwaitGone("helm.toolkit.fluxcd.io/v2/HelmRelease/web")
		r.Equal("the records", r.Records("web"), "")
		r.AwaitGone("v1/ConfigMap/web")
	})
}
