package cli_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// viewerRules are the part of the view role that the command uses. It has no Secrets.
const viewerRules = `[{apiGroups: [helm.toolkit.fluxcd.io, helmrun.dev], resources: ["*"], verbs: [get, list, watch]},
  {apiGroups: [""], resources: [events, configmaps], verbs: [get, list, watch]}]`

func (r *rig) editWeb(spec string) {
	r.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`))
	if err := r.client.Patch(r.Context(), r.web(), patch); err != nil {
		r.Fatal(err)
	}
}

func TestAViewerReadsLogsAndHistory(t *testing.T) {
	r := fluxRig(t)
	r.create(secretValues("password: " + canary))
	r.manage("web", fromSecret)
	viewer := r.as(viewerRules)
	viewer.helmrun("logs", "web", "-f").
		want(0, "on local, as it is not installed", "fetch chart app@1.0.0", "Helm install succeeded", "-1 succeeded")
	r.helmrun("reconcile", "web", "--wait").want(0)

	r.editWeb(`{"values": {"message": "second"}}`)
	r.helmrun("reconcile", "web", "--wait").want(0, "web.v2")
	viewer.helmrun("logs", "web", "-f").want(0, "hello -> second", "Helm upgrade succeeded")
	r.helmrun("reconcile", "web", "--force", "--wait").want(0, "web.v3")
	r.helmrun("rollback", "web", "1").want(0)
	r.helmrun("rollback", "web", "2", "--local").want(0)

	// The status has only the last two revisions.
	history := viewer.helmrun("history", "web", "-o", "json").wantColumn("revisions", "revision", "1 2 3 4 5")
	runs := strings.Fields(history.column("revisions", "run"))
	viewer.helmrun("history", "web").want(0,
		"superseded install app@1.0.0",
		runs[1]+" - spec.values changed",
		runs[2]+" admin it was forced",
		runs[3]+" admin a rollback to revision 1 was asked for",
		runs[4]+" admin it was started by hand",
	)
	viewer.helmrun("logs", "web").want(0, "on cli", "rollback to revision 2")
	viewer.helmrun("logs", "web", "--run", runs[0]).want(0, "Helm install succeeded")
	if last := viewer.helmrun("status", "web", "-o",
		"json").json()["lastRun"].(map[string]any); last["name"] != runs[3] {
		t.Errorf("the last run is %v, want %s", last, runs[3])
	}
}

func TestFollowingShowsEachLineOnceAndEndsWithTheRun(t *testing.T) {
	r := fluxRig(t)
	r.manage("web", "timeout: 8s", "values: {stuck: true}")
	viewer := r.as(viewerRules)
	followed := make(chan outcome)
	go func() { followed <- viewer.helmrun("logs", "web", "-f") }()
	testenv.Eventually(t, patience, func() error {
		if out := viewer.helmrun("logs", "web").out; !strings.Contains(out, "Deployment") {
			return errors.New(out)
		} else if !strings.Contains(out, "is under way") {
			t.Fatalf("the log came only at the run's end:\n%s", out)
		}
		return nil
	})
	log := (<-followed).want(0, "failed: Helm install failed")
	if count := strings.Count(log.out, "app@1.0.0 from"); count != 1 {
		t.Errorf("a line is shown %d times:\n%s", count, log.out)
	}
}

func TestFollowingARunThatOnlyPlansEnds(t *testing.T) {
	r := fluxRig(t)
	r.manage("web", "suspend: true")
	record := releaserun.New(r.web(), v1alpha1.ReleaseRunSpec{}, v1alpha1.RunPlanned)
	record.Status.LastUpdateTime.Time = time.Now().Add(-releaserun.Heartbeat)
	if err := r.client.Create(t.Context(), record); err != nil {
		t.Fatal(err)
	}
	r.as(viewerRules).helmrun("logs", "web", "-f").want(0, "has planned its change, and has not applied it")
}
