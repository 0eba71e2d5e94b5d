package e2e

import (
	"fmt"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestARenamedReleaseGoesOnlyOnceTheNewOneRenders(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Create("web", "")
		r.AwaitRevision("web", 1)
		r.Edit("web", "releaseName: new", object("bad", `{{ fail "not yet" }}`))
		r.Await("web", "Ready=False/InstallFailed", "not yet")
		r.Equal("the old records", r.Records("web"), "1:deployed")

		r.Edit("web", "values: null")
		hr := r.Await("web", "Ready=True/InstallSucceeded", "$NS/new.v1")
		r.Equal("records", r.Records("web")+"|"+r.Records("new"), "|1:deployed")
		r.Equal("history", len(hr.Status.History), 1)
		r.Equal("the old ConfigMap", r.Object("v1/ConfigMap/web") == nil, true)
	})
}

func TestMovingBetweenNamespaces(t *testing.T) {
	locally(t, trusted(func(r *rig) {
		other := r.Trusted()
		r.Create("web", "releaseName: web")
		r.AwaitRevision("web", 1)
		r.Edit("web", "targetNamespace: "+other.Namespace)
		r.Await("web", "Ready=True/InstallSucceeded", other.Namespace+"/web.v1")
		r.Equal(
			"the old and the new ConfigMap",
			[]any{r.Object("v1/ConfigMap/web") == nil, other.Message("web")},
			"[true hello]",
		)

		r.Edit("web", "storageNamespace: "+other.Namespace)
		r.Equal("storage namespace", r.AwaitRevision("web", 1).Status.StorageNamespace, other.Namespace)
		r.Equal("records", r.Records("web")+"|"+other.Records("web"), "|1:deployed")
		r.Equal("message", other.Message("web"), "hello")
	}))
}

func TestChangingTheChartsName(t *testing.T) {
	for strategy, records := range map[string]string{
		"null":          "1:deployed",
		"Reinstall":     "1:deployed",
		"InPlaceUpdate": "1:superseded 2:deployed",
	} {
		t.Run(strategy, func(t *testing.T) {
			locally(t, func(r *rig) {
				renamed := r.App("1.0.0")
				renamed.Name = "other"
				r.Repo.Add(renamed)
				r.Create("web", "upgrade: {chartNameChangeStrategy: "+strategy+"}")
				r.AwaitRevision("web", 1)
				r.Edit("web", "chart: {spec: {chart: other}}")
				r.Await("web", "Ready=True", "other@1.0.0")
				r.Equal("records", r.Records("web"), records)
			})
		})
	}
}

func TestAdoptingTheHelmCLIsRelease(t *testing.T) {
	for name, helm := range map[string]toolbox.Program{"helm3": toolbox.Helm3, "helm4": toolbox.Helm4} {
		t.Run(name, func(t *testing.T) {
			anyEngine(t, func(r *rig) {
				const data = "{apiVersion: v1, kind: ConfigMap, metadata: {name: data}, data: {%s}}"
				values := fmt.Sprintf(`{"count": 3, "objects": {"data": %q}}`, fmt.Sprintf(data, "kept: a, dropped: b"))
				r.CLI(
					helm,
					"install",
					"web",
					r.App("1.0.0").Dir(r.T),
					"--set",
					"count=3",
					"--set-literal",
					"objects.data="+fmt.Sprintf(data, "kept: a, dropped: b"),
				)
				record, before := r.Field(
					"v1/Secret/sh.helm.release.v1.web.v1",
					"data",
				), r.Object("v1/ConfigMap/web").
					GetResourceVersion()

				r.Create("web", "values: "+values)
				r.AwaitRevision("web", 1)
				r.AwaitEvent("web", "Normal Adopted")
				r.Equal("the record", r.Field("v1/Secret/sh.helm.release.v1.web.v1", "data"), record)
				r.Equal("the object's version", r.Object("v1/ConfigMap/web").GetResourceVersion(), before)

				r.Edit("web", object("data", fmt.Sprintf(data, "kept: a")))
				r.AwaitRevision("web", 2)
				r.Equal("data", r.Field("v1/ConfigMap/data", "data"), "map[kept:a]")
			})
		})
	}
}

func TestAStrangersReleaseIsNotUninstalledByAFailedTakeover(t *testing.T) {
	locally(t, func(r *rig) {
		r.CLI(toolbox.Helm3, "install", "web", r.App("1.0.0").Dir(r.T))
		r.Create("web", object("a", "{apiVersion: nowhere.test/v1, kind: Thing, metadata: {name: a}}"))
		r.Await("web", "Ready=False/PreflightFailed", "Thing")
		r.Delete("web")
		r.Equal("records", r.Records("web"), "1:deployed")
	})
}

func TestASecondHelmReleaseForOneReleaseIsRefused(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("first", "releaseName: web")
		r.AwaitRevision("first", 1)
		r.Create("second", "{releaseName: web, values: {message: second}}")
		r.Await("second", "Ready=False/AccessDenied", "belongs to HelmRelease $NS/first")
		r.Delete("second")
		r.Equal("records", r.Records("web"), "1:deployed")
		r.Equal("message", r.Message("web"), "hello")
	})
}

func TestTheHelmCLIsWorkIsUndone(t *testing.T) {
	locally(t, func(r *rig) {
		r.Create("web", "")
		r.AwaitRevision("web", 1)
		r.CLI(toolbox.Helm4, "upgrade", "web", r.App("1.0.0").Dir(r.T), "--set", "message=by-hand")
		r.AwaitRevision("web", 3)
		r.Equal("message", r.Message("web"), "hello")
		r.CLI(toolbox.Helm4, "uninstall", "web")
		r.Await("web", "Ready=True/InstallSucceeded", "web.v1")
		r.Equal("message", r.Message("web"), "hello")
	})
}
