package helmrelease_test

import (
	"strings"
	"testing"
)

func TestAKeptObjectStaysInSight(t *testing.T) {
	r, claim := withData(t)
	const command = "kubectl delete persistentvolumeclaim web-data -n $NS"
	r.Edit("web", "values: {claim: false}")
	r.AwaitRevision("web", 2)
	shown := typed(r, "status web", 0, "Kept objects PersistentVolumeClaim $NS/web-data", command)
	r.Equal("it is listed as left over too", strings.Contains(shown, "Left from earlier revisions"), false)
	typed(r, "status web -o json", 0, `"command": "`+command+`"`)
	typed(r, "cleanup -o json", 0, `"kept": []`)

	r.Delete("web")
	typed(r, "cleanup --delete", 0, "Kept objects whose release has gone PersistentVolumeClaim $NS/web-data", command)
	claim.ExpectKept()
}

func TestTheCleanUpOfAnOrphanKeepsItsClaim(t *testing.T) {
	r := newRig(t)
	r.Provision()
	stop := start(r)
	r.Create("web", withClaim)
	r.AwaitRevision("web", 1)
	claim := r.AwaitBound("web-data")
	stop()
	orphan(r, "web")
	typed(r, "cleanup --delete", 0, "removed", "Kept objects whose release has gone PersistentVolumeClaim $NS/web-data")
	r.Equal("records", r.Records("web"), "")
	claim.ExpectKept()
}

func TestAPlanShowsWhatBecomesOfAClaimAndHoldsToIt(t *testing.T) {
	r := newRig(t)
	r.Provision()
	r.Create("web", withClaim)
	r.Equal("the problem of the install", approved(r, "install").apply(), "")
	claim := r.AwaitBound("web-data")

	r.Edit("web", "values: {claim: false}")
	keeping := approved(r, "keeping")
	says(r, planOf(r).Spec.Change.Diff, r.Expand("= PersistentVolumeClaim $NS/web-data (kept, as it is bound"))
	annotate(r, "allow-delete", "*")
	says(r, keeping.apply(), "the annotation helmrun.dev/allow-delete has changed")
	claim.ExpectInUse()

	deleting := approved(r, "deleting")
	says(r, planOf(r).Spec.Change.Diff, r.Expand("- PersistentVolumeClaim $NS/web-data (deleted with its data"))
	r.Equal("the problem of the upgrade", deleting.apply(), "")
	claim.ExpectDeleted()
}

func TestNobodyIsAskedToApproveAChangeThatPutsDataAtRisk(t *testing.T) {
	r := newRig(t)
	r.Provision()
	r.Create("web", withClaim)
	r.Equal("the problem of the install", approved(r, "install").apply(), "")
	r.Edit("web", "releaseName: shop")
	says(r, newGatedRun(r, "rename").plan(true), "helmrun.dev/start-empty")
	r.Expect(r.Get("web"), "Stalled=True/DataAtRisk")
	r.Equal("a plan is open", planOf(r).Open(), false)
}

func TestTheDiffOfARevertShowsWhatOnlyTheFailedRevisionHad(t *testing.T) {
	r := newRig(t)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand}}")
	r.Create("web", failing)
	r.Equal("the problem of the install", approved(r, "install").apply(), "")
	r.Edit("web", broken, having("{apiVersion: v1, kind: ConfigMap, metadata: {name: by-hand}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: made}}"))
	says(r, approved(r, "break").apply(), "upgrade failed")

	r.Edit("web", "values: null")
	planned(r, "revert")
	change := planOf(r).Spec.Change
	r.Equal("summary", change.Summary, "0 added, 0 changed, 1 removed, 1 kept")
	r.Equal("diff", change.Diff, "= ConfigMap $NS/by-hand (kept, as it was there before the release took it over)\n"+
		"- ConfigMap $NS/made\n")
}
