package e2e

import (
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// failing makes an action fail at once, after it has written its objects.
const failing = "values: {jobs: {check: {script: 'exit 1', hook: 'post-install,post-upgrade'}}}"

func TestAnUpgradeKeepsWhatHoldsData(t *testing.T) {
	mainPath(t, trusted(func(r *rig) {
		r.Provision()
		const values = `{apiVersion: v1, kind: ConfigMap, metadata: {name: storage},
			data: {values.yaml: "{claim: true, crd: $NS.test, namespace: $NS-tenant}"}}`
		r.Apply(values)
		r.Create("web", "valuesFrom: [{kind: ConfigMap, name: storage, optional: true}]")
		r.AwaitRevision("web", 1)
		tenant := r.In(r.Namespace + "-tenant")
		tenant.Provision()
		tenant.Apply(releasetest.Claim("theirs"))
		r.Apply("{apiVersion: $NS.test/v1, kind: Widget, metadata: {name: theirs}}")
		contents := []releasetest.Tracked{tenant.AwaitBound("theirs"), r.Track("$NS.test/v1/Widget/theirs")}
		protected := []releasetest.Tracked{
			r.AwaitBound("web-data"),
			r.Track("apiextensions.k8s.io/v1/CustomResourceDefinition/widgets.$NS.test"),
			r.Track("v1/Namespace/$NS-tenant"),
		}

		r.Remove("v1/ConfigMap/storage")
		r.AwaitRevision("web", 2)
		for _, object := range protected {
			object.ExpectKept()
		}
		r.AwaitEvent("web", "Warning DataKept")
		r.AwaitEvent("web", "To delete it: kubectl delete persistentvolumeclaim web-data -n $NS")

		r.Apply(values)
		r.AwaitRevision("web", 3)
		for _, object := range append(contents, protected...) {
			object.ExpectInUse()
		}

		r.Patch("web", `metadata: {annotations: {helmrun.dev/allow-delete: "*"}}`)
		r.Remove("v1/ConfigMap/storage")
		r.AwaitRevision("web", 4)
		for _, object := range protected {
			object.ExpectDeleted()
		}
	}))
}

func TestARenameStallsBeforeItUninstalls(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Provision()
		r.Create("web", "values: {claim: true}")
		r.AwaitRevision("web", 1)
		claim := r.AwaitBound("web-data")

		r.Edit("web", "releaseName: shop")
		r.Await("web", "Stalled=True/DataAtRisk", "helmrun.dev/start-empty to PersistentVolumeClaim/web-data")
		claim.ExpectInUse()
		r.Equal("records", r.Records("web")+r.Records("shop"), "1:deployed")

		r.Patch("web", "metadata: {annotations: {helmrun.dev/start-empty: PersistentVolumeClaim/web-data}}")
		r.Await("web", "Ready=True", "shop.v1")
		claim.ExpectKept()
		r.AwaitBound("shop-data")
	})
}

func TestUndoingAFailureLeavesWhatWasThereBefore(t *testing.T) {
	anyEngine(t, func(r *rig) {
		r.Provision()
		r.Apply(releasetest.Claim("web-data") + "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand}}")
		claim, settings := r.AwaitBound("web-data"), r.Track("v1/ConfigMap/by-hand")
		const takeOver = `values: {claim: true, ` +
			`objects: {a: "{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand}}"}}`

		r.Create("web", takeOver, failing, "install: {remediation: {remediateLastFailure: true}}")
		r.Await("web", "Stalled=True/RetriesExceeded")
		r.Equal("records after the remediation", r.Records("web"), "")
		claim.ExpectKept()
		settings.ExpectInUse()

		r.Edit("web", "values: null")
		r.AwaitRevision("web", 1)
		r.Edit("web", takeOver, failing)
		r.Await("web", "Stalled=True/RetriesExceeded")
		r.Edit("web", "values: null")
		r.AwaitRevision("web", 3)
		claim.ExpectKept()
		settings.ExpectInUse()
	})
}

func TestADatabaseOutlivesItsRelease(t *testing.T) {
	for _, whenDeleted := range []string{"Retain", "Delete"} {
		t.Run(whenDeleted, func(t *testing.T) {
			locally(t, func(r *rig) {
				r.Provision()
				database := "values: {database: " + whenDeleted + "}"
				r.Create("web", database)
				r.AwaitRevision("web", 1)
				claim, secret := r.AwaitBound("data-web-db-0"), r.Track("v1/Secret/web-db")
				password := r.Field("v1/Secret/web-db", "data", "password")

				r.Delete("web")
				r.AwaitGone("apps/v1/StatefulSet/web-db")
				// The garbage collector would have taken the claim along with the pod.
				r.AwaitGone("v1/Pod/web-db-0")
				claim.ExpectKept()
				secret.ExpectKept()

				r.Create("web", database)
				r.AwaitRevision("web", 1)
				r.Equal("the password is the same", r.Field("v1/Secret/web-db", "data", "password") == password, true)

				for _, edit := range []string{"releaseName: shop",
					"{releaseName: null, values: {fullnameOverride: shop}}"} {
					r.Edit("web", edit)
					hr := r.Await("web", "Stalled=True/DataAtRisk")
					r.Expect(hr, "Ready=False/DataAtRisk", "PersistentVolumeClaim $NS/data-web-db-0")
				}
				r.Equal("records", r.Records("web")+r.Records("shop"), "1:deployed")
				claim.ExpectInUse()
				secret.ExpectInUse()
			})
		})
	}
}
