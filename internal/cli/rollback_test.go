package cli_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func (r *rig) patchWeb(patch string) {
	r.Helper()
	if err := r.client.Patch(r.Context(), r.web(), client.RawPatch(types.MergePatchType, []byte(patch))); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantNoRequest() {
	r.Helper()
	if request, ok := r.web().Annotations[names.RollbackAnnotation]; ok {
		r.Errorf("the request %q is left", request)
	}
}

// twoRevisions has the controller install web with the message one, and upgrade it to two.
func (r *rig) twoRevisions() {
	r.Helper()
	r.manage("web", "values: {message: one}")
	r.helmrun("reconcile", "web", "--wait").want(0, "web.v1")
	r.patchWeb(`{"spec": {"values": {"message": "two"}}}`)
	r.helmrun("reconcile", "web", "--wait").want(0, "web.v2")
}

// unwatched is a HelmRelease that no controller looks after, with the same two revisions.
func (r *rig) unwatched() {
	r.Helper()
	r.apply(release("web", "values: {message: one}")).want(0)
	r.apply(release("web", "values: {message: two}")).want(0)
	r.create(release("web", "values: {message: two}"))
}

func TestRollbackHoldsUntilResumed(t *testing.T) {
	r := fluxRig(t)
	r.twoRevisions()
	tenant := r.as(tenantRules)
	tenant.helmrun("rollback", "web").
		want(0, "is held at revision 3, a rollback to revision 1 by run web-", "helmrun resume web -n "+r.namespace)
	r.wantMessage("web", "one")
	r.wantNoRequest()
	tenant.helmrun("status").want(0, "web False Held")
	tenant.helmrun("reconcile", "web", "--wait").want(1, "is stalled (Held)")

	// The hold that is there must not pass for the answer to these.
	tenant.helmrun("rollback", "web", "9").
		want(2, "has no revision 9. It has: 1 (superseded), 2 (superseded), 3 (deployed)")
	tenant.helmrun("rollback", "web").want(2, "no good revision before revision 1")
	tenant.helmrun("rollback", "web", "1").want(0, "is held at revision 3")
	r.helmrun("history", "web").want(0, "deployed rollback app@1.0.0")

	tenant.helmrun("resume", "web", "--wait").want(0, "lifts its hold", "web.v4")
	r.wantMessage("web", "two")
}

func TestRollbackOfASuspendedReleaseWithoutEvents(t *testing.T) {
	r := fluxRig(t)
	r.twoRevisions()
	tenant := r.as(
		`[{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, list, watch, patch]}]`,
	)
	tenant.helmrun("suspend", "web").want(0)
	tenant.helmrun("rollback", "web", "9").want(2, "was refused", "helmrun history web")
	tenant.helmrun("rollback", "web", "1").want(0, "is held at revision 3")
	r.wantMessage("web", "one")
	tenant.helmrun("resume", "web", "--wait").want(0, "web.v4")
}

func TestARollbackThatFailsSaysWhy(t *testing.T) {
	r := fluxRig(t)
	r.manage("web", "install: {disableWait: true}", "rollback: {timeout: 500ms}", "values: {stuck: true}")
	r.helmrun("reconcile", "web", "--wait").want(0, "web.v1")
	r.patchWeb(`{"spec": {"values": null}}`)
	r.helmrun("reconcile", "web", "--wait").want(0, "web.v2")
	r.helmrun("rollback", "web").
		want(1, "was not rolled back", "Helm rollback failed", "Deployment "+r.namespace+"/web")
	r.wantNoRequest()
	r.helmrun("rollback", "web", "1", "--local").want(1, "Helm rollback failed", "Deployment "+r.namespace+"/web")
}

func TestRollbackWithNoController(t *testing.T) {
	r := fluxRig(t)
	r.unwatched()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan outcome, 1)
	go func() { ended <- r.run(ctx, "", "rollback", "web") }()
	testenv.Eventually(t, patience, func() error {
		if got := r.web().Annotations[names.RollbackAnnotation]; got != names.PreviousRevision {
			return fmt.Errorf("the request is %q", got)
		}
		return nil
	})
	interrupt()
	(<-ended).want(1, "no controller took up the request", "withdrawn", "--local")
	r.wantNoRequest()

	r.helmrun("rollback", "web", "9", "--local").want(2, "has no revision 9. It has: 1 (superseded), 2 (deployed)")
	r.patchWeb(`{"metadata": {"annotations": {"` + names.RollbackAnnotation + `": "previous"}}}`)
	r.helmrun("rollback", "web", "--local").
		want(0, "withdrew an earlier request", "data.message", "a rollback to revision 1 by run helmrun-rollback")
	r.wantMessage("web", "one")
	r.wantNoRequest()
	if hr := r.web(); !status.Held(hr) {
		t.Errorf("the status tells of no hold: %+v", hr.Status.Conditions)
	}
}

func TestALocalRollbackHoldsWithoutTheRightToWriteStatus(t *testing.T) {
	r := fluxRig(t)
	r.unwatched()
	tenant := r.as(`[{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, list]},
		{apiGroups: ["", coordination.k8s.io], resources: [secrets, configmaps, leases], verbs: ["*"]}]`)
	tenant.helmrun("rollback", "web", "--local").
		want(0, "Assuming the default policy", "may not write the HelmRelease's status", "is held at revision 3")

	r.patchWeb(`{"metadata": {"labels": {"` + managed + `": "a"}}}`)
	r.helmrun("reconcile", "web", "--wait").want(1, "is stalled (Held)", "by run helmrun-rollback")
	r.wantRevisions("web", "superseded superseded deployed")
}

func TestALocalRollbackObeysThePolicy(t *testing.T) {
	r := fluxRig(t)
	r.unwatched()
	r.create(policyIn(r.namespace, "defaultServiceAccount: nobody"))
	r.helmrun("rollback", "web", "--local", "--helmrun-namespace", r.namespace).
		want(1, "system:serviceaccount:"+r.namespace+":nobody")
	r.wantMessage("web", "two")
}

func TestRollbackUsage(t *testing.T) {
	r := bareRig(t)
	for line, want := range map[string]string{
		"rollback":                 "perhaps a revision",
		"rollback web 1 2":         "got 3 arguments",
		"rollback web 0":           "must be a number from 1 up",
		"rollback web 1@run":       "must be a number from 1 up",
		"rollback web --timeout=0": "must be above zero",
	} {
		r.helmrun(strings.Fields(line)...).want(2, want)
	}
}

func TestLogsWaitForTheRunOfARollback(t *testing.T) {
	r := fluxRig(t)
	r.create(release("web", "suspend: true"))
	r.helmrun("logs", "web", "-f").want(0, "has had no run")
	r.patchWeb(`{"metadata": {"annotations": {"` + names.RollbackAnnotation + `": "previous"}}}`)

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	output, writer := io.Pipe()
	go func() {
		cli.Run(ctx, []string{"logs", "web", "-f", "--kubeconfig", r.kubeconfig}, cli.Streams{Out: writer, Err: writer})
		_ = writer.Close()
	}()
	defer func() { _ = output.Close() }()
	first, _ := bufio.NewReader(output).ReadString('\n')
	if !strings.Contains(first, "for the controller to start a run") {
		t.Errorf("the first line is %q", first)
	}
}
