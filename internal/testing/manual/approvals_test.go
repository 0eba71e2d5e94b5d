package manual_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/release/approval"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// installApprovals installs the chart's role for approvers, and its admission policies.
func (w *world) installApprovals() {
	for _, object := range must(manifest.Objects(w.renderChart(""))) {
		if object.GetName() == "helmrun-approver" || strings.HasPrefix(object.GetKind(), "ValidatingAdmissionPolicy") {
			w.Apply(string(must(object.MarshalJSON())))
		}
	}
}

// approverShell is that of a user whose only permissions are those of the page's group.
func (w *world) approverShell(user string) *manual.Shell {
	config, path := must(clientcmd.LoadFromFile(w.Kubeconfig)), filepath.Join(w.T.TempDir(), "kubeconfig")
	current := config.Contexts[config.CurrentContext]
	current.Namespace = w.Namespace
	config.AuthInfos[current.AuthInfo].Impersonate = user
	config.AuthInfos[current.AuthInfo].ImpersonateGroups = []string{"release-managers"}
	w.Must(clientcmd.WriteToFile(*config, path))
	sh := *w.sh
	sh.Env = append(slices.Clone(sh.Env), "KUBECONFIG="+path)
	return &sh
}

// awaitRefusal waits for a patch of a status to be refused: roles and admission policies take a moment to apply.
func awaitRefusal(sh *manual.Shell, object, patch, want string) {
	sh.T.Helper()
	testenv.Eventually(sh.T, time.Minute, func() error {
		output, _ := sh.Try(patchStatus(object, patch) + " --dry-run=server")
		if !strings.Contains(output, want) {
			return errors.New(output)
		}
		return nil
	})
}

func patchStatus(object, patch string) string {
	return "kubectl patch " + object + " --subresource=status --type=merge -p '{\"status\": " + patch + "}'"
}

// The test offers the plan that a run on Tekton would. test/e2e has that run.
func TestApprovingAPlan(t *testing.T) {
	w, examples := idleWorld(t), manual.Examples(t, 4)
	w.installApprovals()
	w.Create("web")
	plans := approval.Store{Client: w.Client, Release: w.Get("web")}
	inputs := v1alpha1.PlanInputs{Generation: 1, Chart: "app@1.0.0"}
	change := v1alpha1.PlannedChange{PlanInputs: inputs, Action: string(decide.Install), Why: "it is new"}
	byHand := v1alpha1.PlanRun{Engine: names.ArgoEngine, Namespace: names.Namespace, Name: "by-hand"}
	w.standIn("3f9a1c07b2de", must(plans.Offer(t.Context(), change, true, byHand)).ID())
	w.Must(status.Record(t.Context(), w.Client, w.Get("web"), status.Event{Reason: "Planned", Message: "an event"}))
	w.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: workflows.argoproj.io},
  spec: {group: argoproj.io, names: {kind: Workflow, plural: workflows}, scope: Namespaced,
    versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)

	w.sh.Run(examples[0])
	alice := w.approverShell("alice")
	const forgery = "status.by must be your own user name, alice"
	awaitRefusal(alice, "releaseplan/web", `{"decision": "Approved", "by": "boss"}`, forgery)
	awaitRefusal(alice, "releaseplan/web", `{"decision": "Approved"}`, forgery)

	wantIn(alice, alice.Run(examples[1]), "was rejected by alice", "was approved by alice", "argo resume by-hand")
	decided := must(plans.Get(t.Context())).Status
	w.Equal("decisions", []any{decided.History, decided.PlanDecision},
		"[[rejected by alice: wait for the migration] approved by alice]")

	w.PatchStatus("web", `conditions: [{type: Ready, status: "True", reason: InstallSucceeded, message: done,
  observedGeneration: 1, lastTransitionTime: "2026-01-02T03:04:05Z"}]`)
	w.PatchStatus("web", "observedGeneration: 1")
	wantIn(alice, alice.Run(examples[2]), "condition met", "an event")

	w.sh.Do("kubectl delete crd workflows.argoproj.io")
	w.sh.Run(examples[3])
	w.Equal("pipeline", w.Get("web").Annotations[names.PipelineAnnotation], approval.Pipeline)
}

func TestASetsApprovalsCarryTheApproversName(t *testing.T) {
	w := idleWorld(t)
	w.installApprovals()
	w.sh.Do("kubectl create rolebinding approvers --clusterrole=helmrun-approver --group=release-managers")
	w.Apply(`{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: web}, spec: {
  template: {spec: {interval: 1h, chartRef: {kind: OCIRepository, name: app}}},
  targets: [{name: prod, clusterSelector: {}, requireApproval: true}]}}`)
	const set = "helmreleaseset/web"
	w.sh.Do(patchStatus(set, `{"revision": "r1", "waves": [{"name": "prod"}],
  "pendingRemoval": {"id": "x1", "observedGeneration": 1, "clusters": []}}`))
	alice, bob := w.approverShell("alice"), w.approverShell("bob")

	const forgery = "approval.by must be your own user name, alice"
	awaitRefusal(alice, set, `{"waves": [{"name": "prod", "approval": {"revision": "r1", "by": "boss"}}]}`, forgery)
	awaitRefusal(alice, set, `{"pendingRemoval": {"approval": {"id": "x1", "by": "boss"}}}`, forgery)
	awaitRefusal(alice, set, `{"waves": [{"name": "prod", "rejection": {"revision": "r1", "by": "boss"}}]}`, forgery)

	const erasure = "can't be changed or erased"
	bob.Do("helmrun approve hrset/web --wave prod --reject --yes")
	awaitRefusal(alice, set, `{"waves": [{"name": "prod"}]}`, erasure)
	// A rejection can't be passed off as its author's approval.
	awaitRefusal(alice, set, `{"waves": [{"name": "prod", "approval": {"revision": "r1", "by": "bob"}}]}`, forgery)

	alice.Do("helmrun approve hrset/web --wave prod --yes")
	bob.Do("helmrun approve hrset/web --removal x1 --yes")
	bob.Do("helmrun approve hrset/web --wave prod --yes")
	awaitRefusal(bob, set, `{"waves": [{"name": "prod", "approval": {"revision": "r1", "by": "bob"}}]}`, erasure)
	awaitRefusal(alice, set, `{"pendingRemoval": null}`, erasure)

	// The controller's writes carry approvals over, and drop them.
	w.sh.Do(patchStatus(set, `{"readyClusters": 1}`))
	approvers := "kubectl get " + set +
		" -o jsonpath='{.status.waves[0].approval.by} {.status.pendingRemoval.approval.by}'"
	w.Equal("approvers", w.sh.Do(approvers), "alice bob")
	w.sh.Do(patchStatus(set, `{"waves": [{"name": "prod"}], "pendingRemoval": null}`))
	w.sh.Do("kubectl delete " + set)
}
