package cli_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const tenantRules = `[{apiGroups: [helm.toolkit.fluxcd.io],
	resources: [helmreleases], verbs: [get, list, watch, patch]},
	{apiGroups: [""], resources: [events], verbs: [list]}]`

// awaitEvent is needed because an event is recorded just after the status that it goes with.
func (r *rig) awaitEvent(name, reason string) {
	r.Helper()
	testenv.Eventually(r.T, patience, func() error {
		got := r.helmrun("status", name, "-o", "json").want(0).column("events", "reason")
		if !strings.Contains(got, reason) {
			return fmt.Errorf("the events are %q", got)
		}
		return nil
	})
}

func TestStatus(t *testing.T) {
	r := fluxRig(t)
	r.helmrun("status").want(0, "Found no HelmReleases in namespace "+r.namespace)
	r.helmrun("status", "-o", "json").want(0).wantColumn("releases", "name", "")
	r.manage("web")
	r.create(release("idle"))
	r.helmrun("reconcile", "web", "--wait").want(0)
	r.awaitEvent("web", "InstallSucceeded")

	r.helmrun("status").want(0, "web True InstallSucceeded app@1.0.0 1", "idle Unknown Pending - -")
	r.helmrun("status", "-A").want(0, "NAMESPACE NAME", r.namespace+" web True")
	r.helmrun("status", "-l", managed, "-o", "json").want(0).wantColumn("releases", "name", "web")
	r.helmrun("status", r.namespace+"/web").
		want(0, "Chart app@1.0.0", "Revision 1", "on local: Succeeded", "Released=True",
			"ConfigMap "+r.namespace+"/web-app", "Normal InstallSucceeded")

	const promised = "appVersion chart chartVersion checks conditions created deletions " +
		"events kept lastRun message name namespace objects omissions orphans " +
		"ready reason releaseName revision source stalled storageNamespace suspended targetNamespace waiting"
	for name, objects := range map[string]string{"web": "web-app", "idle": ""} {
		got := r.helmrun("status", name, "-o", "json").want(0).wantColumn("objects", "name", objects)
		if fields := strings.Join(slices.Sorted(maps.Keys(got.json())), " "); fields != promised {
			t.Errorf("the fields of %s are %s", name, fields)
		}
	}
	r.helmrun("status", "nothing").want(2, "no HelmRelease nothing in namespace "+r.namespace)
}

func TestReconcilePollsAndForces(t *testing.T) {
	r := fluxRig(t)
	r.manage("web", "maxHistory: 0")
	r.helmrun("reconcile", "web", "--wait").want(0, "Helm install succeeded")
	r.helmrun("reconcile", "web", "--wait").want(0)
	r.wantRevisions("web", "deployed")

	r.charts.Add(chart("1.1.0"))
	tenant := r.as(tenantRules)
	tenant.helmrun("reconcile", "web", "--wait").want(0, "web.v2 with chart app@1.1.0")
	for revision := 3; revision <= 6; revision++ {
		tenant.helmrun("reconcile", "web", "--force", "--wait").want(0, fmt.Sprintf("web.v%d", revision))
	}

	r.helmrun("history", "web").want(0, "superseded install app@1.0.0", "deployed upgrade app@1.1.0")
	r.helmrun("history", "web", "-o", "json").
		want(0, `"from": "helm"`).
		wantColumn("revisions", "revision", "1 2 3 4 5 6")
	tenant.helmrun("history", "web", "-o", "json").
		want(0, `"from": "status"`, "shorter history").
		wantColumn("revisions", "revision", "5 6")
}

func TestReconcileReportsAFailureAndResets(t *testing.T) {
	r := fluxRig(t)
	r.manage("web", "timeout: 500ms", "values: {stuck: true}")
	r.helmrun("reconcile", "web", "--wait").want(1, "is stalled (RetriesExceeded)", "Helm install failed", "Deployment")
	r.helmrun("reconcile", "web", "--wait").want(1, "is stalled")
	r.wantRevisions("web", "failed")
	r.helmrun("reconcile", "web", "--reset", "--wait").want(1, "web.v2")

	r.manage("needy", fromSecret)
	r.helmrun("reconcile", "needy", "--wait").want(1, "is not ready (ValuesError)")
	r.create(release("idle"))
	r.helmrun("reconcile", "idle", "--wait", "--timeout=300ms").
		want(1, "--timeout is 300ms", "no controller has taken up the request")
}

func TestSuspendAndResume(t *testing.T) {
	r := fluxRig(t)
	r.manage("web")
	r.helmrun("reconcile", "web", "--wait").want(0)
	r.helmrun("suspend", "web").want(0, "is suspended")
	before := r.web()
	r.helmrun("reconcile", "web").want(2, "helmrun resume web -n "+r.namespace)
	if !maps.Equal(before.Annotations, r.web().Annotations) {
		t.Error("a refused request was made all the same")
	}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"values":{"message":"later"}}}`))
	if err := r.client.Patch(t.Context(), before, patch); err != nil {
		t.Fatal(err)
	}
	r.helmrun("status").want(0, "web True Suspended")
	r.helmrun("resume", "web", "--wait").want(0, "is resumed", "Helm upgrade succeeded")
	r.wantMessage("web", "later")
}

func TestLogsFallBackOnEvents(t *testing.T) {
	r := fluxRig(t)
	r.manage("web")
	r.manage("needy", fromSecret)
	r.helmrun("reconcile", "web", "--wait").want(0)
	r.awaitEvent("web", "InstallSucceeded")
	r.awaitEvent("needy", "ValuesError")

	r.as(tenantRules).helmrun("logs", "web").want(0,
		"you may not read runs' logs", "list releaseruns in namespace "+r.namespace, "Normal InstallSucceeded")
	r.helmrun("logs", "needy", "-f").want(0, "has had no run", "Warning ValuesError")
	r.helmrun("logs", "web", "--run", "other").want(2, "other is not a run of", "Try one of: web-")
	r.helmrun("logs", "nothing", "-f").want(2, "no HelmRelease nothing")
}

func TestUsage(t *testing.T) {
	r := bareRig(t)
	for line, want := range map[string]string{
		"staus":                      "Did you mean this? status",
		"status --nope":              "unknown flag: --nope See helmrun status --help",
		"status -o wide":             "must be text, json or yaml",
		"status web -A":              "can't be combined",
		"status -l =":                "--selector",
		"status --context nowhere":   `context "nowhere" does not exist`,
		"status a/b -n c":            "but --namespace is c",
		"history Web":                "can't be a HelmRelease",
		"apply web.yaml":             "apply needs -f",
		"apply -f no-such.yaml":      "no-such.yaml: can't be read",
		"suspend":                    "takes the name of one HelmRelease",
		"reconcile web --timeout 1m": "no effect without --wait",
		"adopt -A":                   "--watch-label-selector matches. See docs/guides/move-from-flux.md",
	} {
		r.helmrun(strings.Fields(line)...).want(2, want)
	}
	r.helmrun("status").want(1, "does not serve HelmReleases", "helm list")
	r.helmrun("--help").want(0, "Exit codes")
}
