package drift_test

import (
	"fmt"
	"testing"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestAnImmutableFieldDoesNotStopTheOthers(t *testing.T) {
	r := newRig(t)
	frozen := `{apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, noSuch: field, data: {a: b} }`
	r.deploy("", frozen, deployment("", "", ""))
	r.edit("editor", "v1/ConfigMap/frozen", "{immutable: true, data: {a: c}}")
	r.edit("editor", web, newImage)
	const obstacle = "data is immutable. Delete the object so that it can be created again, or ignore the field"
	r.wantDrift("ConfigMap frozen is modified: data.a (by editor). It can't be corrected: "+obstacle, imageEdit)
	corrected, err := r.correct()
	r.wantError(err, "ConfigMap $NS/frozen can't be corrected: "+obstacle)
	r.wantSummary(corrected, imageEdit)

	r.Remove("v1/ConfigMap/frozen")
	r.wantCorrected("ConfigMap frozen is missing")
}

func TestAnIdentityThatMayOnlyRead(t *testing.T) {
	r := newRig(t)
	r.deploy("", deployment("", "", "workingDir: /a, resources: {limits: {cpu: 1000m} },"), service)
	r.restrict(`{apiGroups: [apps], resources: [deployments], verbs: [get]}`)
	report, err := r.detect()
	r.wantError(err, `Service $NS/web can't be checked for drift: User "tenant" cannot get resource "services"`)
	r.Equal("the unchecked objects", len(report.Unchecked), 1)
	r.wantSummary(report)

	const lack = `User "tenant" cannot patch resource "deployments" in API group "apps" in the namespace "$NS". ` +
		`Grant that right`
	r.edit("editor", web, newImage)
	r.edit("editor", web, `[{op: remove, path: `+container+`/workingDir}]`)
	r.Remove("v1/ConfigMap/web")
	report, err = r.detect()
	r.wantError(err, "Deployment $NS/web can't be checked for drift: it takes a dry run to compare it, but "+lack)
	r.wantSummary(report, "ConfigMap web is missing", imageEdit+". It can't be corrected: "+lack)
	corrected, err := r.correct()
	r.wantError(err, lack, `ConfigMap $NS/web can't be corrected: User "tenant" cannot create`)
	r.wantSummary(corrected)
}

func TestAnObjectOfAnotherReleaseIsNotTakenBack(t *testing.T) {
	r := newRig(t)
	r.deploy("")
	r.edit(
		"helm",
		"v1/ConfigMap/web",
		"{metadata: {annotations: {meta.helm.sh/release-name: other}}, data: {message: theirs}}",
	)
	_, err := r.correct()
	r.wantError(err, "it now belongs to Helm release $NS/other")
	r.Equal("the message", r.Message("web"), "theirs")
}

func TestAKindThatIsGone(t *testing.T) {
	const (
		group  = "$NS.example.com"
		crd    = "apiextensions.k8s.io/v1/CustomResourceDefinition/widgets." + group
		widget = `{apiVersion: ` + group + `/v1alpha1, kind: Widget, metadata: {name: web} }`
		cause  = "the cluster no longer serves its kind in that version. Install its CRD again, or upgrade the chart"
	)
	r := newRig(t)
	r.deploy("", definition(group, "Widget", anyFields))
	r.awaitKind(group, "Widget")
	r.deploy("", definition(group, "Widget", anyFields), widget)
	r.wantDrift()
	r.Remove(crd)
	r.AwaitGone(crd)
	r.wantCorrected("CustomResourceDefinition widgets."+group+" is missing", "Widget web is missing")

	r.edit("editor", crd, "metadata: {annotations: {helm.sh/resource-policy: keep}}")
	r.deploy("", widget)
	r.Remove(crd)
	r.AwaitGone(crd)
	testenv.Eventually(t, releasetest.Patience, func() error {
		if report, err := r.detect(); err != nil || len(report.Objects) != 1 || report.Objects[0].Obstacle != cause {
			return fmt.Errorf("got %+v and the error %w", report, err)
		}
		return nil
	})
	_, err := r.correct()
	r.wantError(err, "Widget $NS/web can't be corrected: "+cause)
}

func TestAVersionThatIsGone(t *testing.T) {
	const group = "$NS.example.com"
	r := newRig(t)
	r.define(group, "Widget", anyFields)
	widget := func(name string) string {
		return `{apiVersion: ` + group + `/v1alpha1, kind: Widget, metadata: {name: ` + name + `} }`
	}
	r.deploy("", widget("web"), widget("old"))
	old := r.Object(group + "/v1alpha1/Widget/old")
	r.deploy("", widget("web"))
	old.SetResourceVersion("")
	r.Must(r.Client.Create(t.Context(), old))
	r.edit(
		"editor",
		"apiextensions.k8s.io/v1/CustomResourceDefinition/widgets."+group,
		`[{op: replace, path: /spec/versions/0/served, value: false},
		{op: add, path: /spec/versions/-,
			value: {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}}]`,
	)
	testenv.Eventually(t, releasetest.Patience, func() (err error) {
		r.cluster, err = kube.New(r.Config)
		r.Must(err)
		report, err := r.detect()
		if len(report.Unchecked) != 1 || report.Summary() != r.Expand("Widget $NS/old is orphaned") {
			return fmt.Errorf("got %+v", report)
		}
		r.wantError(
			err,
			"Widget $NS/web can't be checked for drift: the cluster serves Widget as "+group+"/v1, and no longer as",
		)
		return nil
	})
}
