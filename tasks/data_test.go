package tasks

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestTasksKeepDataUnlessAParameterSaysOtherwise(t *testing.T) {
	r := newRig(t)
	r.Provision()
	r.run("helm-deploy", r.app(with{"values": "claim: true"})).succeeds()
	claim := r.AwaitBound("web-data")

	r.as("helm-viewer").run("helm-diff", r.app(nil)).
		succeeds("0 removed, 1 kept", "= PersistentVolumeClaim $NS/web-data (kept, as it is bound to a volume)")
	r.as("helm-viewer").run("helm-diff", r.app(with{"allow-delete": "*"})).
		succeeds("1 removed", "- PersistentVolumeClaim $NS/web-data (deleted with its data")

	renamed := with{"values": "{claim: true, fullnameOverride: shop}"}
	r.run("helm-deploy", r.app(renamed)).fails("set the parameter start-empty to PersistentVolumeClaim/web-data")
	r.Equal("records", r.Records("web"), "1:deployed")
	r.run("helm-deploy", r.app(renamed.and(with{"start-empty": "PersistentVolumeClaim/web-data"}))).succeeds()
	claim.ExpectKept()
	second := r.AwaitBound("shop-data")

	r.run("helm-rollback", with{"release": "web", "allow-delete": "PersistentVolumeClaim/shop-data"}).succeeds()
	claim.ExpectInUse()
	second.ExpectDeleted()

	r.run("helm-uninstall", with{"release": "web", "allow-delete": "yes"}).
		fails(`the parameter allow-delete: "yes" is not of the form Kind/name`)
	r.run("helm-uninstall", with{"release": "web"}).succeeds("PersistentVolumeClaim $NS/web-data, as it is bound")
	claim.ExpectKept()
}

func TestANarrowTaskDeletesADeploymentAndKeepsWhatItCannotJudge(t *testing.T) {
	r := newRig(t)
	r.Apply(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: narrow}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: narrow}, rules: [
  {apiGroups: ["", apps, $NS.test], resources: [secrets, configmaps, deployments, widgets], verbs: ["*"]},
  {apiGroups: [helmrun.dev], resources: [deploywindows], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: narrow},
  roleRef: {kind: Role, name: narrow}, subjects: [{kind: ServiceAccount, name: narrow}]}`)
	r.CLI(toolbox.Helm3, "install", "crd", "app", "--repo", r.Repo.URL, "--set", "crd="+r.Namespace+".test")
	narrow := r.as("narrow")
	narrow.run("helm-deploy", r.app(with{"wait": "false", "values": `{workload: ready, objects: {
		a: "{apiVersion: $NS.test/v1, kind: Widget, metadata: {name: db}}",
		b: "{apiVersion: v1, kind: Secret, metadata: {name: token}}"}}`})).succeeds()
	widget := r.Track("$NS.test/v1/Widget/db")
	plain := []releasetest.Tracked{r.Track("apps/v1/Deployment/web"), r.Track("v1/Secret/token")}

	narrow.run("helm-uninstall", with{"release": "web"}).
		succeeds("Widget $NS/db, as it can't be found out whether it holds data", "persistentvolumeclaims is forbidden")
	widget.ExpectKept()
	for _, object := range plain {
		object.ExpectDeleted()
	}
}
