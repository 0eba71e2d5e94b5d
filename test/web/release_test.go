package web_test

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

func TestTheTimelineExplainsAFailure(t *testing.T) {
	r := newRig(t)
	r.upgraded("web", r.withSecret(), "first")
	r.Edit("web", "timeout: 2s", "upgrade: {remediation: {remediateLastFailure: true}}",
		"values: {message: second, workload: unready}")
	failed := r.AwaitReleaseRun("web", 2, v1alpha1.RunFailed)

	admin := r.browse(r.serve()).goTo("/releases/$NS/web").
		seeIn("#answer", "The upgrade failed, and was rolled back. Read the run's log, and push a fix.", "Deployment").
		seeIn("#run-"+failed.Name,
			"Upgrade app 1.0.0", "Failed", "Changed spec.values",
			"upgrade (revision 2) failed; rollback (revision 3) succeeded",
			"+ Deployment $NS/web", "~ data.message: first -> second",
			"It found no problem", "Steps fetch Succeeded", "install Failed", "Log", "Helm rollback").
		looksRight("failure")

	// A run has a URL of its own, which opens it.
	first := r.ReleaseRuns("web")[0].Name
	admin.goTo("/releases/$NS/web?run="+first).seeIn("#run-"+first, "+ ConfigMap $NS/web")
	admin.goTo("/releases/$NS/web?run=older").see("no longer kept")

	r.Await("web", "Stalled=True/RetriesExceeded")
	admin.press("Try again").see("The controller was asked to try again")
	r.AwaitReleaseRun("web", 3, v1alpha1.RunFailed)
}

func TestARunIsFollowedWithoutLosingTheReadersPlace(t *testing.T) {
	r := newRig(t)
	r.upgraded("web", "", "first")
	first := r.ReleaseRuns("web")[0].Name
	admin := r.browse(r.serve()).goTo("/releases/$NS/web").press("Conditions").see("Ready=True")
	admin.press("Suspend…").typeIn("[name=reason]", "half a thou")
	admin.until("window.loaded = true")

	r.Edit("web", "values: {message: second}", waitsToOpen)
	second := "#run-" + r.AwaitReleaseRun("web", 2, v1alpha1.RunRunning).Name
	admin.seeIn("#answer", "A change is under way").seeIn(second, "Running", "first -> second", "waiting")
	r.open("web")
	admin.seeIn(second, "Succeeded", "Helm upgrade succeeded").seeIn("#answer", "Revision 2 is deployed")

	admin.until(`window.loaded && document.querySelector("#run-` + first + ` details").open`).
		until(`document.getElementById("conditions").open && document.querySelector(":popover-open") !== null`).
		until(`document.activeElement.value === "half a thou"`).
		until(`((log) => log.scrollHeight - log.scrollTop - log.clientHeight < 4)(document.querySelector(".log"))`)
}

func TestObjectsValuesRevisionsAndDependencies(t *testing.T) {
	r := newRig(t)
	r.Provision()
	r.Create("database")
	r.Secret("credentials", map[string][]byte{
		"values.yaml": []byte("password: " + canary + "\npin: 12"), "token": []byte("old-" + canary),
	})
	r.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {values.yaml: "limits: {cpu: 4}"}}`)
	r.Create("web", `valuesFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: credentials},
		{kind: Secret, name: credentials, valuesKey: token, targetPath: api.token}]`,
		"dependsOn: [{name: database}]", "values: {message: first, claim: true}")
	r.AwaitBound("web-data")
	r.AwaitRevision("web", 1)
	r.Edit("web", "values: {message: second, claim: false}")
	r.AwaitRevision("web", 2)
	r.Secret("credentials", map[string][]byte{
		"values.yaml": []byte("password: rotated-secret\npin: 13"), "token": []byte("rotated-token"),
	})
	r.Edit("web", "values: {message: third}")
	r.Until("web", "its third message", func(hr *helmv2.HelmRelease) bool {
		return r.Has(hr, "Ready=True") && r.Message("web") == "third"
	})
	r.CreateWith("frontend",
		`annotations: {helmrun.dev/depends-on: "[{apiVersion: batch/v1, kind: Job, name: migrate}]"}`,
		"dependsOn: [{name: web}, {name: missing}]")

	admin := r.browse(r.serve()).goTo("/releases/$NS/web/objects").
		seeIn("#objects", "ConfigMap $NS/web Ready").
		seeIn("#kept", "PersistentVolumeClaim $NS/web-data", "To delete it: kubectl delete").looksRight("objects")

	admin.press("Values").seeIn("#values",
		"api.token Hidden valuesFrom[2]: Secret credentials, key token",
		"limits.cpu 4 valuesFrom[0]: ConfigMap settings",
		"limits.memory 2 Chart default",
		`message "third" Inline, in spec.values`,
		"password Hidden valuesFrom[1]: Secret credentials",
		"pin Hidden",
	).lacks("rotated").looksRight("values")
	admin.typeIn("#search", "rotated").see("No value matches")

	admin.press("Revisions").seeIn("#revisions", "Deployed", "Superseded").
		choose("#from", "1").seeIn("#comparison", "first -> third", "- PersistentVolumeClaim $NS/web-data").
		lacks("rotated").looksRight("revisions").
		choose("#from", "2").choose("#to", "1").seeIn("#comparison", "second -> first", "+ PersistentVolumeClaim").
		until(`location.search === "?from=2&to=1"`).
		goTo("/releases/$NS/web/revisions?from=9&to=1").see("has no revision 9")

	const drawn = `[...document.querySelectorAll("#graph a title")].map((e) => e.textContent).join("; ")`
	admin.press("Dependencies").until(drawn + ` ===
		"It depends on $NS/database: Ready; $NS/web: Ready; It is needed by $NS/frontend: Waiting"`).
		until(`document.querySelectorAll("#graph .edge").length === 2`)
	admin.goTo("/releases/$NS/frontend/graph").until(drawn + `.includes("$NS/missing: Does not exist")`).
		until(drawn + `.includes("Job $NS/migrate: Not ready")`).
		looksRight("graph")
}

func TestRollingBack(t *testing.T) {
	r := newRig(t)
	r.upgraded("web", r.withSecret(), "first", "second", "third")
	site := r.serveAs("editor", editorRoles...)
	editor := r.browse(site).goTo("/releases/$NS/web").press("Roll back").
		seeIn("[aria-current=true]:not(nav *)", "Revision 2", "Last good").seeIn("#comparison", "third -> second").
		press("Revision 1").seeIn("#comparison", "third -> first").looksRight("rollback")

	// Neither a live page nor a stale one rolls back another change than the one that it showed.
	stale := r.browse(site).goTo("/releases/$NS/web/rollback?to=1").seeIn("#comparison", "third -> first").
		stopRefreshing()
	r.Edit("web", "values: {message: fourth}")
	r.AwaitRevision("web", 4)
	editor.see("The release has moved on from revision 3").lacks("Roll back to revision")
	stale.press("Roll back to revision 1").see("Nothing was changed", "has moved on to revision 4")
	r.Equal("runs", r.Runs("web"), 4)

	editor.press("See what would change now").seeIn("#comparison", "fourth -> first").press("Roll back to revision 1").
		seeIn("#answer", "The release was rolled back, and is held there").
		seeIn("#timeline li", "Rollback", "Succeeded", "asked for, by editor")
	r.Equal("the message", r.Message("web"), "first")

	// Nor does either lift the hold of another rollback.
	stale.goTo("/releases/$NS/web").stopRefreshing().press("Resume…")
	editor.press("Resume…").see("This undoes the rollback").looksRight("resume")
	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: '2'}}")
	editor.seeIn("#answer", "held at revision 6").until(`!document.querySelector(":popover-open")`)
	stale.press("Lift the hold").see("Nothing was changed")

	editor.press("Resume…").press("Lift the hold").seeIn("#answer", "Revision 7 is deployed")
	r.Equal("the message", r.Message("web"), "fourth")
}

func TestReconcileSuspendAndResume(t *testing.T) {
	r := newRig(t)
	r.upgraded("web", "", "first")
	site := r.serve()
	admin := r.browse(site).goTo("/releases/$NS/web")
	r.Repo.Add(r.App("1.1.0"))
	admin.press("Reconcile").see("The controller was asked to reconcile").seeIn("#facts", "app 1.1.0").
		until(`location.search === ""`)

	admin.press("Suspend…").typeIn("[name=reason]", "a migration").choose("[name=for]", "4h").press("Suspend").
		seeIn("#answer", "The release is suspended", "until", "a migration")
	r.Equal("suspended", r.Get("web").Spec.Suspend, true)

	// Ending the suspension must not undo a rollback that the reader has not seen.
	stale := r.browse(site).goTo("/releases/$NS/web").stopRefreshing()
	admin.press("Roll back").press("Roll back to revision 1").seeIn("#states", "Held", "Suspended")
	stale.press("Resume").see("Nothing was changed", "Someone has rolled this back")
	admin.press("Resume…").press("Lift the hold").seeIn("#answer", "Revision 4 is deployed")

	admin.press("Suspend…").press("Suspend").seeIn("#states", "Suspended").press("Resume").seeIn("#states", "Ready")
	r.Equal("suspended", r.Get("web").Spec.Suspend, false)
}

func TestASecretThatTheSpecNoLongerNamesStaysHidden(t *testing.T) {
	r := newRig(t)
	admin := r.browse(r.serve())
	r.upgraded("preserving", r.withSecret(), "first")
	r.Edit("preserving", "valuesFrom: null", "upgrade: {preserveValues: true}", "values: {message: second}")
	r.AwaitRevision("preserving", 2)
	admin.goTo("/releases/$NS/preserving/values").seeIn("#values", `message "second"`)
	r.Edit("preserving", "upgrade: null")
	r.AwaitObserved("preserving")
	admin.goTo("/releases/$NS/preserving/values").seeIn("#values", "limits.cpu 1 Chart default")

	// Helm's own revisions don't say where their values came from.
	chart := r.App("1.0.0").Dir(t)
	r.CLI(toolbox.Helm4, "install", "adopted", chart, "--set=message="+canary)
	r.CLI(toolbox.Helm4, "upgrade", "adopted", chart, "--set=message=open")
	r.Create("adopted", "values: {message: open}")
	r.Await("adopted", "Ready=True")
	admin.goTo("/releases/$NS/adopted/revisions?from=1").seeIn("#comparison", "data.message").
		goTo("/releases/$NS/adopted/rollback?to=1").seeIn("#comparison", "data.message").
		press("Roll back to revision 1").seeIn("#timeline li", "Rollback", "Succeeded", "data.message")
}

func TestARefusedRollbackIsExplained(t *testing.T) {
	r := newRig(t)
	r.upgraded("web", "", "first")
	admin := r.browse(r.serve()).goTo("/releases/$NS/web")
	r.Patch("web", "metadata: {annotations: {helmrun.dev/rollback: '7'}}")
	admin.seeIn("#refusal", "has no revision 7")

	unserved := rig{releasetest.New(t, r.Cluster)}
	unserved.Create("web")
	admin.goTo("/releases/"+unserved.Namespace+"/web").seeIn("#answer", "No controller has taken up", "helmrun check")
}

func TestAWindowAndAMetricCheckShowOnThePage(t *testing.T) {
	r := newRig(t)
	r.upgraded("web", "", "first")
	admin := r.browse(r.serve()).goTo("/releases/$NS/web")
	r.MetricCheck("errors", releasetest.StartPrometheus(t, "", nil).URL, "vector(1)", "{count: 4, failureLimit: 3}")
	r.Apply(`{apiVersion: helmrun.dev/v1alpha1, kind: DeployWindow, metadata: {name: freeze},
		spec: {type: Deny, until: "2100-01-01T00:00:00Z", reason: the sale is on, namespaceSelector: {
			matchLabels: {kubernetes.io/metadata.name: $NS}}}}`)
	r.Edit("web", "values: {message: second}")
	admin.seeIn("#answer", "A change is waiting for a deploy window").
		seeIn("#facts", "Window $NS/freeze, until Fri 1 Jan 2100", "the sale is on")

	r.Remove("helmrun.dev/v1alpha1/DeployWindow/freeze")
	admin.seeIn("#answer", "The new revision's metrics were bad").
		seeIn("#timeline li", "Metric check errors Failed", "4 of 4 readings taken, 4 bad").
		until(`document.querySelectorAll(".plot .point.bad").length === 4 && !!document.querySelector(".plot line")`).
		until(`((log) => log.scrollHeight - log.scrollTop - log.clientHeight < 4)(document.querySelector(".log"))`).
		looksRight("check")
}
