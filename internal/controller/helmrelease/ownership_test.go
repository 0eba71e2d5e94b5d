package helmrelease_test

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// sharing makes a release hold the ConfigMap shared, with its own name in it.
const sharing = `values: {objects: {shared: '{apiVersion: v1, kind: ConfigMap, ` +
	`metadata: {name: shared}, data: {by: "{{ .Release.Name }}"}}'}}`

func sharedBy(r *rig) any { return r.Field("v1/ConfigMap/shared", "data", "by") }

func TestAnotherHelmReleasesObjectIsNotTakenOver(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("first", sharing)
	r.AwaitRevision("first", 1)

	r.Create("second", sharing)
	r.Await("second", "Ready=False/InstallFailed", "ConfigMap $NS/shared belongs to HelmRelease $NS/first")
	r.Equal("the second's records", r.Records("second"), "")
	r.Delete("second")
	r.Equal("the shared object's maker", sharedBy(r), "first")

	r.Create("third")
	r.AwaitRevision("third", 1)
	r.Edit("third", sharing)
	r.Await("third", "Ready=False/UpgradeFailed", "belongs to HelmRelease $NS/first")
	r.Equal("the third's records", r.Records("third"), "1:deployed")
	r.Delete("third")
	r.Equal("the shared object's maker", sharedBy(r), "first")
}

func TestAnAdoptedReleasesObjectIsNotTakenOver(t *testing.T) {
	r := newRig(t)
	r.CLI(toolbox.Helm3, "install", "first", "app", "--repo", r.Repo.URL)
	start(r)
	r.Create("first")
	r.AwaitRevision("first", 1)
	r.Create("second", `values: {objects: {a: '{apiVersion: v1, kind: ConfigMap, metadata: {name: first}}'}}`)
	r.Await("second", "Ready=False", "ConfigMap $NS/first belongs to HelmRelease $NS/first")
}

func TestAnObjectThatWasLetGoCanMove(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("first", sharing)
	r.AwaitRevision("first", 1)
	edit(r, "v1/ConfigMap/shared", `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	r.Edit("first", "values: null")
	r.AwaitRevision("first", 2)

	r.Create("second", sharing)
	r.AwaitRevision("second", 1)
	r.Equal("the shared object's maker", sharedBy(r), "second")
}

func TestAnObjectThatAnotherReleaseHasTakenIsNotRemoved(t *testing.T) {
	for name, drop := range map[string]func(*rig){
		"upgrade":   func(r *rig) { r.Edit("first", "values: null"); r.AwaitRevision("first", 2) },
		"uninstall": func(r *rig) { r.Delete("first"); r.AwaitGone("v1/ConfigMap/first") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			start(r)
			r.Create("first", sharing)
			r.AwaitRevision("first", 1)
			edit(r, "v1/ConfigMap/shared", `{"metadata": {"annotations": {"meta.helm.sh/release-name": "other"}}}`)
			drop(r)
			r.Equal("the shared object's maker", sharedBy(r), "first")
		})
	}
}

func TestOneReleaseNameInTwoStorageNamespacesIsRefused(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web")
	r.AwaitRevision("web", 1)
	r.Create(
		"second",
		"{releaseName: web, storageNamespace: "+r.NewNamespace().Namespace+"}",
		"values: {message: second}",
	)
	r.Await("second", "Ready=False/InstallFailed", "ConfigMap $NS/web belongs to HelmRelease $NS/web")
	r.Delete("second")
	r.Equal("message", r.Message("web"), "hello")
}

func TestARollbackTakesNoObjectBack(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", sharing)
	r.AwaitRevision("web", 1)
	r.Edit("web", "values: null")
	r.AwaitRevision("web", 2)
	r.Create("second", sharing)
	r.AwaitRevision("second", 1)

	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: '1'}}")
	r.AwaitEvent("web", "ConfigMap $NS/shared belongs to HelmRelease $NS/second")
	r.Equal("the shared object's maker", sharedBy(r), "second")
	r.Equal("records", r.Records("web"), "1:superseded 2:deployed")
}

func TestARollbackDeploysNoStrangersRecord(t *testing.T) {
	r := newRig(t)
	staging := r.NewNamespace()
	staging.CLI(toolbox.Helm3, "install", "web", "app", "--repo", r.Repo.URL)
	start(r)
	r.CreateWith(
		"web",
		"annotations: {helmrun.dev/rollback: '1'}",
		"{suspend: true, storageNamespace: "+staging.Namespace+"}",
	)
	r.AwaitEvent("web", "has never been this HelmRelease's")
	r.Equal("records", staging.Records("web"), "1:deployed")
}

func TestARollbackStaysInTheReleasesNamespace(t *testing.T) {
	r := newRig(t)
	start(r)
	upgraded(r, "releaseName: web", "first", "second")
	other := r.NewNamespace()
	r.Edit("web", "{suspend: true, targetNamespace: "+other.Namespace+"}")
	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: '1'}}")
	r.AwaitEvent("web", "RollbackSucceeded")
	r.Equal("message", r.Message("web"), "first")
	r.Equal("there is a copy in the other namespace", other.Object("v1/ConfigMap/web") != nil, false)
}
