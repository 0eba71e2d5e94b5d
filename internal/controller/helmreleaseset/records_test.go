package helmreleaseset_test

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// awaitingApproval has 1.0.0 in prod and 1.1.0 in the canary, and returns their revisions.
func awaitingApproval(r rig) (old, next string) {
	r.join("canary")
	r.join("prod")
	r.Apply(setYAML(fromRepository, wave("canary"), wave("prod")))
	old = r.awaitComplete()
	r.Apply(setYAML(fromRepository, wave("canary"), wave("prod", "requireApproval: true")))
	r.Repo.Add(r.App("1.1.0", nil))
	r.patchSet("{metadata: {annotations: {reconcile.fluxcd.io/requestedAt: now}}}")
	return old, r.awaitNewRevision(old, "Ready=Unknown/AwaitingApproval")
}

func TestEditingAHelmReleaseGetsNoRevisionPastAnApproval(t *testing.T) {
	r := newRig(t)
	r.start()
	old, next := awaitingApproval(r)
	r.Patch("web-prod", fmt.Sprintf(`metadata: {labels: {helmrun.dev/set-revision: %[1]q},
  annotations: {helmrun.dev/set-record: '{"revision": %[1]q, "wave": "prod"}'}}`, next))
	r.Until("web-prod", "the edit to go", func(hr *helmv2.HelmRelease) bool {
		return hr.Labels[v1alpha1.RevisionLabel] == old && hr.Annotations["helmrun.dev/set-record"] == ""
	})
	r.eventually("events", r.events, "EditReverted HelmRelease web-prod")
	set := r.await("Ready=Unknown/AwaitingApproval")
	r.Equal("prod", []any{set.Status.Waves[1].StableRevision, r.Records("prod")}, []any{old, "1:deployed"})
}

func TestAWriteWhoseRecordWasLostIsNotUndone(t *testing.T) {
	r := newRig(t)
	stop := r.start()
	_, next := awaitingApproval(r)
	before := r.set().Status
	r.helmrun(0, "approve web --yes")
	r.awaitComplete()
	stop()

	// This is the status that a crash right after the write to prod would have left.
	set := r.set()
	set.Status = before
	set.Status.Waves[1].Approval, set.Status.Waves[1].Revision = &v1alpha1.Approval{Revision: next}, next
	set.Status.Members.PendingMoves = []v1alpha1.PendingMove{{HelmRelease: "web-prod", Revision: next, Wave: "prod"}}
	r.Must(r.Client.Status().Update(t.Context(), set))
	annotations := r.Get("web-prod").Annotations
	r.start()
	r.Equal("the revision", r.awaitComplete(), next)
	r.Equal("prod's annotations", r.Get("web-prod").Annotations, annotations)
	r.Equal("prod's records", r.Records("prod"), "1:superseded 2:deployed")
	r.Equal("pending moves", r.set().Status.Members.PendingMoves, "[]")
}

// loadLegacySet has a set of commit dffee3b that awaits approval, on a server of its own.
func loadLegacySet(t *testing.T) rig {
	t.Parallel()
	testenv.Shared(t)
	server, err := testenv.Start(t.Context(), testenv.Options{CRDs: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	r := storedSets[0].rig(t, server)
	storedSets[0].load(r, true)
	return r
}

func TestNoRecordIsLostToACRDThatHasNoPlaceForIt(t *testing.T) {
	r := loadLegacySet(t)
	r.CLI(toolbox.Kubectl, "patch", "crd", "helmreleasesets.helmrun.dev", "--type=json", "-p",
		`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/members"}]`)
	r.eventually("the CRD", func() string {
		set := r.set()
		set.Status.Members = &v1alpha1.Members{}
		r.Must(r.Client.Status().Update(t.Context(), set, client.DryRunAll))
		return fmt.Sprint(set.Status.Members)
	}, "<nil>")
	before := r.Get("web-prod").Annotations
	r.start()
	r.eventually("events", r.events, "Warning WriteFailed the CRD of HelmReleaseSet has no status.members")
	r.Equal("prod's annotations", r.Get("web-prod").Annotations, before)
}

func TestAnUnreadableRecordStopsTheSetUntilItIsRemoved(t *testing.T) {
	r := loadLegacySet(t)
	r.Patch("web-prod", `metadata: {annotations: {helmrun.dev/set-record: '{"revision": '}}`)
	r.start()
	set := r.await("Ready=False/UnreadableRecord",
		"kubectl annotate helmrelease web-prod -n $NS helmrun.dev/set-record-")
	r.Equal("nothing is migrated", set.Status.Members == nil, true)

	r.Patch("web-prod", "metadata: {annotations: {helmrun.dev/set-record: null}}")
	r.await("Ready=Unknown/AwaitingApproval")
	r.Equal("prod", []any{r.installed("prod"), r.Records("prod")}, "[1.0.0 1:deployed]")
}
