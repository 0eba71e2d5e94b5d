package helmrelease_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestAnInlineOCIRepository(t *testing.T) {
	r := newRig(t)
	registry := testserver.NewRegistry(t, testserver.Options{Username: "shop", Password: "s3cret-login"})
	registry.Push("charts", r.App("1.0.0"))
	registry.Push("charts", r.App("2.0.0"))
	r.Secret("login", testserver.DockerConfig(registry.Address, "shop", "s3cret-login"))
	start(r)

	example := manual.Examples(t, 1)[0].Text
	r.Apply(strings.NewReplacer("shop", r.Namespace, "registry.example.com", registry.Address).Replace(example))
	r.Edit("web", "chart: {spec: {insecure: true}}")
	r.Await("web", "Ready=False/SourceNotReady", "HelmRelease $NS/web")
	r.Edit("web", "chart: {spec: {secretRef: {name: login}}}")
	r.Await("web", "Ready=True", "app@1.0.0")

	// A new version and its values arrive in one write, and so make one revision.
	r.Edit("web", "chart: {spec: {ref: {tag: null, semver: 2.x}}}", "values: {message: two}")
	r.Await("web", "Ready=True", "web.v2", "app@2.0.0")
	r.Equal("the message", r.Message("web"), "two")

	registry.Push("charts", r.App("2.1.0"))
	r.Request("web")
	r.Await("web", "Ready=True", "web.v3", "app@2.1.0")

	r.Edit("web", "chart: {spec: {suspend: true}}")
	r.AwaitObserved("web")
	registry.Push("charts", r.App("2.2.0"))
	r.Edit("web", "values: {message: three}")
	r.Await("web", "Ready=True", "web.v4", "app@2.1.0")
}

func TestAFieldOfAnOCIRepositoryStallsTheTemplateOfAHelmChart(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", "chart: {spec: {ref: {tag: 1.0.0}}}")
	r.Await("web", "Stalled=True/Unsupported", "spec.chart.spec.ref applies only with spec.chart.kind OCIRepository")
	r.Equal("the records", r.Records("web"), "")
}

func TestAFieldOfANewerCRDIsNeverIgnored(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	server, err := testenv.Start(t.Context(), testenv.Options{CRDs: true})
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	r := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
	setPolicy(r, trustAll)
	start(r)
	r.Create("old")
	r.Await("old", "Ready=True")

	const releases, repositories = "helmreleases.helm.toolkit.fluxcd.io", "helmrepositories.source.toolkit.fluxcd.io"
	addField(r, releases, "uninstall/properties/keepData", `{"type": "boolean"}`)
	addField(r, releases, "valuesFrom/items/properties/weight", `{"type": "integer", "default": 5}`)
	addField(r, releases, "canary",
		`{"type": "object", "default": {}, "properties": {"mode": {"type": "string", "default": "Off"}}}`)
	addField(r, repositories, "pinCertificate", `{"type": "string"}`)
	testenv.Eventually(t, time.Minute, func() error {
		if r.Field("helm.toolkit.fluxcd.io/v2/HelmRelease/old", "spec", "canary", "mode") != "Off" {
			return errors.New("the API server doesn't use the new schema yet")
		}
		return nil
	})

	// That is more fields with their defaults than the decoder names at once.
	optional := strings.Repeat("{kind: ConfigMap, name: none, optional: true}, ", 120)
	r.Edit("old", "values: {message: defaults}", "valuesFrom: ["+optional+"]")
	r.Await("old", "Ready=True", "old.v2")

	for field, spec := range map[string]string{
		"spec.canary":                 "canary: {mode: 'On'}",
		"spec.uninstall.keepData":     "uninstall: {keepData: false}",
		"spec.valuesFrom[120].weight": "valuesFrom: [" + optional + "{kind: ConfigMap, name: none, weight: 6}]",
	} {
		name := fmt.Sprint("new", len(field))
		r.Create(name, spec)
		r.Await(name, "Stalled=True/Unsupported",
			"HelmRelease $NS/"+name+" has the field "+field+",", "upgrade helmrun")
		r.Equal("the records", r.Records(name), "")
	}

	repository := r.Object("source.toolkit.fluxcd.io/v1/HelmRepository/charts")
	patch := func(text string) {
		r.Must(r.Client.Patch(t.Context(), repository, client.RawPatch(types.MergePatchType, []byte(text))))
	}
	patch(`{"spec": {"pinCertificate": "abc"}}`)
	r.Await("old", "Stalled=True/Unsupported", "HelmRepository $NS/charts has the field spec.pinCertificate")
	patch(`{"spec": {"pinCertificate": null}}`)
	r.Await("old", "Ready=True", "old.v2")

	// An uninstall could be what the field is about.
	r.Edit("old", "uninstall: {keepData: true}")
	r.Await("old", "Stalled=True/Unsupported", "spec.uninstall.keepData")
	r.Must(r.Client.Delete(t.Context(), r.Get("old")))
	testenv.Eventually(t, releasetest.Patience, func() error {
		// It is tried again and again.
		if runs := r.ReleaseRuns("old"); len(runs) < 3 || runs[2].Status.Phase != v1alpha1.RunBlocked {
			return errors.New("no uninstall has been blocked")
		}
		return nil
	})
	r.Await("old", "Stalled=True/Unsupported", "spec.uninstall.keepData")
	r.Equal("the message", r.Message("old"), "defaults")
	r.Edit("old", "uninstall: null")
	r.AwaitGone("v1/ConfigMap/old")
}

// addField adds a field to the spec of a CRD, as a newer Flux would.
func addField(r *rig, crd, path, schema string) {
	r.T.Helper()
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("apiextensions.k8s.io/v1")
	object.SetKind("CustomResourceDefinition")
	object.SetName(crd)
	patch := fmt.Appendf(nil, `[{"op": "add", "value": %s,
		"path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/%s"}]`, schema, path)
	r.Must(r.Client.Patch(r.T.Context(), object, client.RawPatch(types.JSONPatchType, patch)))
}
