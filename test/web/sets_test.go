package web_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// applySet has a wave for each name and its fields, with one cluster each. All lead to the one API server,
// so each wave has a release name of its own.
func (r rig) applySet(message string, waves ...string) {
	r.T.Helper()
	var targets []string
	for _, wave := range waves {
		name, fields, _ := strings.Cut(wave, " ")
		r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {value: %q},
			metadata: {name: %s, labels: {helmrun.dev/cluster: %[2]s-1, wave: %[2]s}}}`,
			must(os.ReadFile(r.Kubeconfig)), name))
		targets = append(targets, fmt.Sprintf(
			"{name: %s, clusterSelector: {matchLabels: {wave: %[1]s}}, overrides: {releaseName: %[1]s}, %s}",
			name, fields))
	}
	r.Apply(fmt.Sprintf(`{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: web},
		spec: {targets: [%s], template: {spec: {interval: 10m, values: {message: %s},
		chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}}}}}`,
		strings.Join(targets, ", "), message))
}

func TestASetIsApprovedWaveByWaveAndRolledBack(t *testing.T) {
	r := newRig(t)
	const prod = "prod requireApproval: true"
	r.applySet("first", "canary", "prod")
	admin := r.browse(r.serve()).goTo("/sets/$NS/web").seeIn("#answer", "Every cluster is ready").see("Roll back")

	r.applySet("second", "canary soak: 1h", prod)
	admin.seeIn("#wave-canary", "Soaking", "left of a 60m soak", "canary-1 1.0.0 Ready").
		seeIn("#wave-prod", "Waiting", "prod-1 1.0.0 Outdated").looksRight("set")
	r.applySet("second", "canary", prod)

	site := r.serveAs("approver", approverRoles...)
	approver := r.browse(site).press("Sets").seeIn("#list", "$NS/web", "Waiting for approval", "1 of 2").
		looksRight("sets").press("Approvals").seeIn("#inbox", "Wave Roll version 1.0.0 out to wave prod").
		press("$NS/web").see("on cluster canary-1", "first -> second").looksRight("wave")
	r.browse(r.serveAs("viewer", viewerRoles...)).goTo("/sets/$NS/web").
		cannot("Suspend", "permission to patch helmreleasesets.helmrun.dev in").
		press("Review the wave").cannot("Approve", "permission to patch helmreleasesets.helmrun.dev/status")

	stale := r.browse(site).goTo("/sets/$NS/web/waves/prod").see("first -> second").stopRefreshing()
	approver.typeIn("textarea", "the canary is slow").press("Reject").see("Rejected by approver: the canary is slow")
	admin.seeIn("#answer", "A wave has been rejected", "rejected by approver: the canary is slow")

	r.applySet("third", "canary", prod)
	approver.see("This revision has been replaced")
	stale.press("Approve").see("Nothing was changed", "The set has moved on")
	approver.press("Review the new revision").see("second -> third").lacks("Rejected by")
	r.Equal("prod's message", r.Message("prod"), "first")
	approver.press("Approve").see("Approved by approver")
	admin.seeIn("#answer", "Every cluster is ready").press("prod-1").seeIn("#timeline li", "first -> third")

	admin.press("web").press("Roll back").until(`document.querySelectorAll("#choices a").length === 2`).
		until(`(document.querySelector("#choices li:last-child a").click(), true)`).
		seeIn("#changing", "canary-1", "prod-1").looksRight("set-rollback").press("Roll back to version").
		seeIn("#answer", "The set was rolled back", "2 of 2")
	r.Equal("prod's message", r.Message("prod"), "first")
	admin.press("Resume…").press("Lift the hold").seeIn("#answer", "waiting for approval")
	admin.press("Suspend…").press("Suspend").see("The suspension was saved").press("Resume").press("Reconcile").
		see("asked to reconcile")
}

func TestAWaveIsNotShownAnotherRevisionsDiff(t *testing.T) {
	r := newRig(t)
	r.applySet("first", "canary", "prod")
	approver := r.browse(r.serveAs("approver", approverRoles...)).goTo("/sets/$NS/web").see("Every cluster is ready")
	// The set's times are in whole seconds.
	approver.until(fmt.Sprint("Date.now() > ", r.ReleaseRuns("web-canary-1")[0].CreationTimestamp.UnixMilli()+1000))
	r.applySet("first", "canary", `prod requireApproval: true, valuesExpr: "{'message': 'only in prod'}"`)
	approver.press("Review the wave").seeIn("#change", "No cluster of an earlier wave has a record")
}

func TestApprovingARemoval(t *testing.T) {
	r := newRig(t)
	r.applySet("first", "canary", "prod")
	approver := r.browse(r.serveAs("approver", approverRoles...)).goTo("/sets/$NS/web").see("Every cluster is ready")
	r.applySet("first", "canary")
	approver.press("Approvals").seeIn("#inbox", "Removal Uninstall from cluster prod-1").press("$NS/web").
		seeIn("#removed", "prod-1", "No target has the cluster").looksRight("removal")
	r.Equal("prod's records", r.Records("prod"), "1:deployed")
	approver.press("Approve").see("1 of 1")
	r.AwaitRecords("prod", "")
}
