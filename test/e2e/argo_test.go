package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// workflow is a Workflow in the rig's namespace.
type workflow struct {
	*rig
	name string
}

func lastWorkflow(r *rig) workflow {
	return workflow{r.In(names.Namespace), releasetest.LastRun(r.Get("web")).Name}
}

func (w workflow) ref() string { return "argoproj.io/v1alpha1/Workflow/" + w.name }

func (w workflow) selector() string { return "--selector=workflows.argoproj.io/workflow=" + w.name }

func (w workflow) log() string {
	w.T.Helper()
	return w.CLI(toolbox.Kubectl, "logs", "--all-containers", "--ignore-errors", "--tail=-1", w.selector())
}

// nodes returns a line for each node: its short name, type, phase and message.
func (w workflow) nodes() string {
	w.T.Helper()
	var lines string
	nodes, _ := w.Field(w.ref(), "status", "nodes").(map[string]any)
	for _, item := range nodes {
		node, _ := item.(map[string]any)
		lines += fmt.Sprintln(node["displayName"], node["type"], node["phase"], node["message"])
	}
	return lines
}

// expect waits for the Workflow to end in a phase, with the texts in its log.
func (w workflow) expect(phase string, texts ...string) {
	w.T.Helper()
	testenv.Eventually(w.T, 2*releasetest.Patience, func() error {
		if w.Field(w.ref(), "status", "finishedAt") == nil {
			return fmt.Errorf("%s has not ended:\n%s", w.name, w.nodes())
		}
		return nil
	})
	if got := w.Field(w.ref(), "status", "phase"); got != phase {
		w.T.Fatalf(
			"%s is %s, want %s: %v\n%s%s",
			w.name,
			got,
			phase,
			w.Field(w.ref(), "status", "message"),
			w.nodes(),
			w.log(),
		)
	}
	w.Must(lacking(w.rig, w.log(), texts...))
}

func TestArgoLogsRollbackAndPruning(t *testing.T) {
	onArgo(t, func(r *rig) {
		r.Create("web", "values: {message: sound}")
		log := helmrun(
			r,
			"logs",
			"web",
			"-f",
		).expect(0, "Workflow helmrun-system/web-", "task release", "fetch chart app@1.0.0",
			"status status HelmRelease $NS/web is Ready=True", "-1 succeeded")
		if lacking(r, log.text, "argo=true") == nil {
			r.T.Errorf("the log has the executor's chatter:\n%s", log.text)
		}
		first := lastWorkflow(r)
		r.Must(
			lacking(
				r,
				fmt.Sprint(first.Field(first.ref(), "status", "nodes", first.name, "outputs")),
				"name:action value:install",
				"name:revision value:1",
			),
		)
		r.Edit("web", "values: {message: faulty}")
		r.AwaitRevision("web", 2)

		helmrun(r, "rollback", "web").expect(0, "is held at revision 3, a rollback to revision 1")
		r.Equal("message", r.Message("web"), "sound")
		r.Equal(
			"the rollback's template",
			lastWorkflow(r).Field(lastWorkflow(r).ref(), "spec", "workflowTemplateRef", "name"),
			names.RollbackPipeline,
		)
		awaitLog(r, "task rollback", "faulty", "Ready=False (Held)")
		helmrun(r, "logs", "web", "--run", first.name).expect(0, first.name+" succeeded")

		// Three runs that succeeded are kept.
		helmrun(r, "resume", "web", "--wait").expect(0, "web.v4")
		first.AwaitGone(first.ref())
		awaitText(
			r,
			func() string { return first.CLI(toolbox.Kubectl, "get", "pods", first.selector()) },
			"No resources found",
		)
		awaitLog(r, "-4 succeeded")
	})
}

func TestArgoRunsAgainAfterACancelledRun(t *testing.T) {
	onArgo(t, func(r *rig) {
		r.Create("web", "{timeout: 10m, values: {workload: unready}}")
		r.AwaitRecords("web", "1:pending-install")
		run := lastWorkflow(r)
		r.Must(
			r.Client.Patch(
				r.T.Context(),
				run.Object(run.ref()),
				client.RawPatch(types.MergePatchType, []byte(`{"spec": {"shutdown": "Terminate"}}`)),
			),
		)
		r.AwaitEvent("web", "Run "+run.name+" failed: it was cancelled")
		r.Edit("web", "values: {workload: ''}")
		r.Await("web", "Ready=True")
	})
}

func TestAWorkflowThatCannotStartOrFailsSaysWhy(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		container, condition string
		message              []string
	}{
		"image": {"image: '$REGISTRY/absent:1'", "Ready=False/RunNotStarted",
			[]string{"can't start: task gate", "can't pull", "/absent:1"}},
		"quota": {"image: '$IMAGE', resources: {limits: {example.com/$NS: 1}}", "Ready=False/RunNotStarted",
			[]string{"can't start: task gate", "exceeded quota: $NS"}},
		"unschedulable": {"image: '$IMAGE', resources: {limits: {example.com/gadget: 1}}", "Ready=False/RunNotStarted",
			[]string{"is unschedulable", "Insufficient example.com/gadget"}},
		"failing": {"image: '$IMAGE'", "Ready=False/RunFailed",
			[]string{"task gate: step main exited with code 7"}},
		"no template": {"", "Ready=False/RunFailed", []string{`"$NS" not found`}},
	} {
		t.Run(name, func(t *testing.T) {
			onArgo(t, func(r *rig) {
				home := r.In(names.Namespace)
				if name == "quota" {
					forbidWidgets(home, r.Namespace, "example.com/"+r.Namespace)
					removeLater(home, "v1/ResourceQuota/"+r.Namespace)
				}
				if test.container != "" {
					templateWith(r, test.container)
				}
				r.CreateWith("web", "annotations: {helmrun.dev/pipeline: $NS}")
				r.Await("web", test.condition, test.message...)
				first := lastWorkflow(r)

				r.Patch("web", "metadata: {annotations: {helmrun.dev/pipeline: null, helmrun.dev/engine: local}}")
				r.Equal("retries spent", r.AwaitRevision("web", 1).Status.InstallFailures, 0)
				if test.condition == "Ready=False/RunNotStarted" {
					home.AwaitGone(first.ref())
					awaitText(
						r,
						func() string { return home.CLI(toolbox.Kubectl, "get", "pods", first.selector()) },
						"No resources found",
					)
				}
			})
		})
	}
}

// templateWith makes a WorkflowTemplate named for the rig's namespace, whose one container has these fields and fails.
func templateWith(r *rig, container string) {
	r.T.Helper()
	home := r.In(names.Namespace)
	home.Apply(
		strings.ReplaceAll(
			r.Expand(
				`{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate,
  metadata: {name: $NS}, spec: {entrypoint: main, `+restrictedExecutor+`,
  templates: [{name: main, dag: {tasks: [{name: gate, template: check}]}},
    {name: check, container: {command: [sh, -c, exit 7], securityContext: `+restricted+`, `+container+`}}]}}`,
			),
			"$REGISTRY",
			sandboxRegistry(r),
		),
	)
	removeLater(home, "argoproj.io/v1alpha1/WorkflowTemplate/"+r.Namespace)
}

// What a pod of the tests' own needs in a restricted namespace.
const (
	restricted = "{runAsNonRoot: true, allowPrivilegeEscalation: false, " +
		"capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault} }"
	restrictedExecutor = `podSpecPatch: "initContainers: [{name: init, securityContext: ` + restricted +
		` }]\ncontainers: [{name: wait, securityContext: ` + restricted + ` }]"`
)
