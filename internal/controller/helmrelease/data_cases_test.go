package helmrelease_test

import (
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// withDatabase returns a rig whose release web has a StatefulSet, with its bound claim and its password.
func withDatabase(t *testing.T, whenDeleted string) (r *rig, claim, password releasetest.Tracked) {
	t.Helper()
	r = newRig(t)
	r.Provision()
	start(r)
	r.Create("web", noWait, "values: {database: "+whenDeleted+"}")
	r.AwaitRevision("web", 1)
	// No controller makes it here.
	r.Apply(releasetest.Claim("data-web-db-0"))
	return r, r.AwaitBound("data-web-db-0"), r.Track("v1/Secret/web-db")
}

// statefulSet is web-db, with further fields of its spec and a Secret for its pods.
func statefulSet(spec, secret string) string {
	return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web-db}, spec: {` + spec + `
		selector: {matchLabels: {app: web-db}}, template: {metadata: {labels: {app: web-db}},
		spec: {containers: [{name: app, image: a, envFrom: [{secretRef: {name: ` + secret + `}}]}]}}}}`
}

const (
	claimTemplate = "volumeClaimTemplates: [{metadata: {name: data}, " +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}],"
	noDatabase = "values: {database: null}"
)

func TestADatabasesPasswordIsKept(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"after an upgrade that the server refused": func(r *rig) {
			annotate(r, "preflight", "warn")
			r.Edit("web", noDatabase, having(statefulSet("", "web-db")))
			r.Await("web", "Ready=False/UpgradeFailed")
			r.Delete("web")
		},
		"when only its claim, which stays, may be deleted": func(r *rig) {
			annotate(r, "allow-delete", "PersistentVolumeClaim/data-web-db-0")
			r.Delete("web")
		},
		"when it becomes the existingSecret": func(r *rig) {
			r.Edit("web", noDatabase, having(statefulSet(claimTemplate, "web-db")))
			r.AwaitRevision("web", 2)
		},
		"when the existingSecret has a typo": func(r *rig) {
			r.Edit("web", noDatabase, having(statefulSet(claimTemplate, "wbe-db")))
			r.AwaitRevision("web", 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, claim, password := withDatabase(t, "Retain")
			change(r)
			password.ExpectKept()
			r.Equal("the claim is intact", claim.Intact(), true)
		})
	}
}

func TestASecretThatTheChartReplacesIsDeleted(t *testing.T) {
	r, _, password := withDatabase(t, "Retain")
	r.Edit("web", noDatabase,
		having(statefulSet(claimTemplate, "v2"), "{apiVersion: v1, kind: Secret, metadata: {name: v2}}"))
	r.AwaitRevision("web", 2)
	password.ExpectDeleted()
}

func TestKeepWinsOverAllowDeleteForAStatefulSetsClaim(t *testing.T) {
	r, claim, _ := withDatabase(t, "Delete")
	own(r, "v1/PersistentVolumeClaim/data-web-db-0", "apps/v1/StatefulSet/web-db")
	edit(
		r,
		"v1/PersistentVolumeClaim/data-web-db-0",
		`{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`,
	)
	annotate(r, "allow-delete", "*")
	r.Delete("web")
	claim.ExpectKept()
	r.Equal("the claim's owners", r.Object("v1/PersistentVolumeClaim/data-web-db-0").GetOwnerReferences(), "[]")
}

func TestScalingAClaimAwayStalls(t *testing.T) {
	r, _, _ := withDatabase(t, "Retain")
	const none = "replicas: 0, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},"
	r.Edit("web", noDatabase, having(statefulSet(none+claimTemplate, "web-db")))
	r.Await("web", "Stalled=True/DataAtRisk", "helmrun.dev/allow-delete to PersistentVolumeClaim/data-web-db-0")
	annotate(r, "allow-delete", "PersistentVolumeClaim/data-web-db-0")
	r.AwaitRevision("web", 2)
}

func TestTheClaimsOfAnOperatorsStatefulSetCount(t *testing.T) {
	r := newRig(t)
	r.Provision()
	start(r)
	version := widgets(r)
	database := having("{apiVersion: "+version+", kind: Widget, metadata: {name: db}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: password}}")
	r.Create("web", database)
	r.AwaitRevision("web", 1)
	r.Apply(statefulSet(claimTemplate, "password") + "\n---\n" + releasetest.Claim("data-web-db-0"))
	own(r, "apps/v1/StatefulSet/web-db", version+"/Widget/db")
	claim, password := r.AwaitBound("data-web-db-0"), r.Track("v1/Secret/password")

	r.Edit("web", "releaseName: shop")
	r.Await("web", "Stalled=True/DataAtRisk", "PersistentVolumeClaim $NS/data-web-db-0")
	r.Delete("web")
	claim.ExpectKept()
	password.ExpectKept()

	r.Create("web", database)
	r.AwaitRevision("web", 1)
	claim.ExpectInUse()
}

func TestACRDIsKeptForAHookThatOwnsAClaim(t *testing.T) {
	r := newRig(t)
	r.Provision()
	start(r)
	r.Create("web", "values: {crd: $NS.test}")
	r.AwaitRevision("web", 1)
	r.Edit(
		"web",
		having(
			"{apiVersion: $NS.test/v1, kind: Widget, metadata: {name: db, annotations: {helm.sh/hook: post-upgrade}}}",
		),
	)
	r.AwaitRevision("web", 2)
	r.Apply(releasetest.Claim("db-1"))
	r.AwaitBound("db-1")
	own(r, "v1/PersistentVolumeClaim/db-1", "$NS.test/v1/Widget/db")
	crd := r.Track("apiextensions.k8s.io/v1/CustomResourceDefinition/widgets.$NS.test")
	r.Delete("web")
	crd.ExpectKept()
}

func TestANamespaceThatIsAHookAndHoldsTheReleaseIsReused(t *testing.T) {
	r := newRig(t)
	start(r)
	home := r.Track("v1/Namespace/$NS")
	r.Create(
		"web",
		having("{apiVersion: v1, kind: Namespace, metadata: {name: $NS, annotations: {helm.sh/hook: pre-install}}}"),
	)
	r.AwaitRevision("web", 1)
	home.ExpectInUse()
}

func TestThePolicyAllowsNoDeletionOutsideItsNamespaces(t *testing.T) {
	r := newRig(t)
	production := r.NewNamespace()
	production.Provision()
	setPolicy(r, "namespaces: [{match: $NS, allowDelete: true}]")
	start(r)
	shared := strings.Replace(releasetest.Claim("shared"), "metadata: {",
		"metadata: {namespace: "+production.Namespace+", ", 1)
	r.Create("web", "values: {crd: $NS.test}", having(shared))
	r.AwaitRevision("web", 1)
	production.Apply("{apiVersion: " + r.Namespace + ".test/v1, kind: Widget, metadata: {name: theirs}}")
	claim := production.AwaitBound("shared")
	crd := r.Track("apiextensions.k8s.io/v1/CustomResourceDefinition/widgets.$NS.test")
	r.Delete("web")
	claim.ExpectKept()
	crd.ExpectKept()
}
