package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func (r *rig) awaitReason(want string) {
	r.Helper()
	testenv.Eventually(r.T, patience, func() error {
		if ready := status.Ready(r.web()); ready.Reason != want {
			return fmt.Errorf("want the reason %s, got %+v", want, ready)
		}
		return nil
	})
}

func TestFreezeAndThaw(t *testing.T) {
	r := fluxRig(t)
	window := r.namespace + "/freeze"
	r.helmrun("freeze", "--until", "2100-01-01T01:00:00+01:00", "--reason", "Stocktaking", "--except", "other").
		want(0, "DeployWindow "+window+", until 2100-01-01T00:00:00Z (Stocktaking)", "helmrun thaw -n "+r.namespace)
	r.apply(release("local"), release("other")).want(1, "/local failed", "denies changes now", "/other installed")
	r.wantRevisions("local", "")

	r.manage("web")
	r.awaitReason("WindowClosed")
	r.helmrun("status").want(0, "web Unknown WindowClosed")
	r.helmrun("status", "web").want(0, "Waits for Window "+window+", until 2100-01-01T00:00:00Z: Stocktaking")
	r.helmrun("status", "-o", "json").want(0).wantColumn("releases", "waiting",
		"map[for:Window name:"+window+" reason:Stocktaking until:2100-01-01T00:00:00Z]")

	r.helmrun("freeze", "-o", "json").want(0, "That replaces").
		wantColumn("windows", "until", "").wantColumn("windows", "except", "[other]")
	r.helmrun("freeze", "-l", managed+",tier!=db", "--until", "1h").want(0)
	r.helmrun("thaw").want(0, "Deleted DeployWindow "+window, "Still in force", "-l '"+managed+",tier notin (db)'")
	r.helmrun("thaw").want(1, "There is no freeze", "nothing was thawed")
	r.wantRevisions("web", "")

	r.helmrun("thaw", "-l", "tier notin (db), "+managed).want(0, "Deleted")
	r.awaitReason("InstallSucceeded")
	r.helmrun("status", "-o", "json").want(0).wantColumn("releases", "waiting", "<nil>")
}

func TestFreezingTheCluster(t *testing.T) {
	r := fluxRig(t)
	// The selector keeps the freeze from the other tests' releases.
	ours := "test=" + r.namespace
	labelled := func(name string) string {
		return strings.Replace(release(name), "metadata: {", "metadata: {labels: {test: "+r.namespace+"}, ", 1)
	}
	r.helmrun("freeze", "-n", names.Namespace, "-l", ours).want(0)
	r.apply(labelled("one")).want(0)
	r.helmrun("freeze", "-A", "-l", ours).want(0, names.Namespace+"/freeze-cluster-")
	r.apply(labelled("two")).want(1, "DeployWindow "+names.Namespace+"/freeze-cluster-")
	r.helmrun("thaw", "-A", "-l", ours).want(0, "Deleted")
	r.apply(labelled("two")).want(0)
	r.helmrun("thaw", "-n", names.Namespace, "-l", ours).want(0, "Deleted")
}

func TestFreezeRefusesBadInput(t *testing.T) {
	r := fluxRig(t)
	for want, args := range map[string][]string{
		"takes no name":         {"web"},
		"neither a duration":    {"--until", "2d"},
		"nor a time such as":    {"--until", "2100-01-01"},
		`--until ""`:            {"--until", ""},
		"has passed":            {"--until", "2020-01-01T00:00:00Z"},
		"--selector":            {"-l", "a b"},
		"can't compare numbers": {"-l", "a>1"},
		"Leave out one":         {"-A", "-n", "shop"},
		"Write namespace/name":  {"-A", "--except", "web"},
		"is not in namespace":   {"--except", "elsewhere/web"},
		"spec.except[0]":        {"--except", "*"},
	} {
		r.helmrun(append([]string{"freeze"}, args...)...).want(2, want)
	}
	r.create("{apiVersion: helmrun.dev/v1alpha1, kind: DeployWindow, metadata: {name: freeze}, spec: {type: Deny}}")
	r.helmrun("freeze").want(2, "helmrun freeze did not make it")
	r.helmrun("thaw").want(1, "kubectl delete deploywindow freeze -n "+r.namespace)
	r.as(`[{apiGroups: [helm.toolkit.fluxcd.io, helmrun.dev], resources: ["*"], verbs: [get, list]}]`).
		helmrun("freeze", "-l", "a").want(1, "forbidden", "helmrun-window-editor")
}

func TestFreezeNeedsTheCRD(t *testing.T) {
	bareRig(t).helmrun("freeze").want(1, "does not serve DeployWindows")
}
