package manual_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/kube/manifest"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/approve"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// The controller and Prometheus are real. PipelineRuns are only stored, and the test carries out their steps.
func TestSettingUpProduction(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	examples := manual.Examples(t, 10)
	values, roles, guards, release := examples[0], examples[1], examples[2], examples[3]
	waiting, approval, rolledBack := examples[4], examples[5], examples[6]
	except, unexcept, freeze := examples[7], examples[8], examples[9]

	w := gatedWorld(t, values)
	// The weekend has begun an hour ago.
	began := time.Now().Add(-time.Hour).In(must(time.LoadLocation("Europe/Berlin")))
	w.standIn("0 16 * * FRI", fmt.Sprintf("%d %d * * %d", began.Minute(), began.Hour(), began.Weekday()),
		"http://prometheus.monitoring.svc:9090", w.Monitor("web").URL, "90s", "100ms", "30s", "500ms")
	w.sh.Run(roles)
	alice := w.approverShell("alice")
	applyGuards := func() {
		write(alice, "guards.yaml", guards.Text)
		testenv.Eventually(t, releasetest.Patience, func() error {
			if output, err := alice.Try("kubectl apply --validate=false -f guards.yaml"); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		})
	}
	applyGuards()
	w.apply(release)
	const show = "helmrun status web -n shop"
	w.awaitShown(waiting, show)
	w.Equal("runs at the weekend", w.Runs("web"), 0)

	alice.Run(except)
	w.carryOutGatedRun(1, func() { alice.Run(approval) })
	w.Expect(w.AwaitRevision("web", 1), "MetricCheckSuccess=True")

	// The check goes on until it has seen the errors, however slow the machine is.
	guards.Text = strings.Replace(guards.Text, "count: 5", "count: 300", 1)
	applyGuards()
	w.Edit("web", "values: {message: "+releasetest.Faulty+"}")
	w.carryOutGatedRun(2, func() { alice.Run(approval) })
	w.awaitShown(rolledBack, show)
	w.Equal("what is deployed", w.Message("web"), "hello")

	alice.Run(unexcept)
	wantIn(alice, alice.Run(freeze), "Deleted DeployWindow shop/freeze", "Still in force: DeployWindow shop/weekend")
	// A release that has failed goes on alerting while its fix waits.
	w.Edit("web", "values: {message: fixed}")
	w.Await("web", "Ready=False/WindowClosed", "No deploys over the weekend")
}

// gatedWorld has a server of its own, with the policy and the roles that the chart makes of some values.
func gatedWorld(t *testing.T, values manual.Block) *world {
	t.Helper()
	testenv.Shared(t)
	server := must(testenv.Start(t.Context(), testenv.Options{CRDs: true}))
	t.Cleanup(server.Stop)
	testenv.AddTektonCRDs(t, server.Config)
	w := worldOn(t, server)
	// With no controllers, nothing would fill the role that aggregates others.
	for _, object := range must(manifest.Objects(w.renderChart(values.Text + "  namespaceRole: cluster-admin\n"))) {
		if strings.Contains(object.GetKind(), "Role") || object.GetName() == names.PolicyConfigMap {
			w.Apply(string(must(object.MarshalJSON())))
		}
	}
	var controller sync.WaitGroup
	t.Cleanup(controller.Wait)
	controller.Go(func() { w.controlOn(t.Context(), names.TektonEngine, "") })
	return w
}

// carryOutGatedRun does what Tekton would for the controller's run of that attempt. decide is the approver's part.
func (w *world) carryOutGatedRun(attempt int, decide func()) {
	w.T.Helper()
	name := releasetest.LastRun(w.Until("web", "a run", func(hr *helmv2.HelmRelease) bool {
		return releasetest.LastRun(hr).Attempt == attempt
	})).Name
	pipelineRun := "tekton.dev/v1/PipelineRun/" + name
	w.In(names.Namespace).AwaitObject(pipelineRun)

	home := must(kube.New(w.Config))
	env := step.Env{Home: home, Objects: home.Client, Sink: func(step.Entry) {}}
	subject := step.ReleaseRef{HelmRelease: w.Namespace + "/web", Run: name, PolicyNamespace: names.Namespace}
	steps := run.Release(fetch.Options{ReleaseRef: subject}, deploy.Render{})
	result := filepath.Join(w.T.TempDir(), "plan")
	plan := approve.Plan{NeedsApproval: true, Results: []string{"plan=" + result}}
	planning := must(run.Do(w.T.Context(), env, []run.Step{steps[0], steps[1], {Name: "plan", Run: plan.Run}}))
	w.Equal("the problem of planning", planning.Report.Problem(), "")
	w.Await("web", "Ready=Unknown/AwaitingApproval")

	decide()
	steps[2].Run = (&deploy.Planned{Plan: new(string(must(os.ReadFile(result))))}).Run
	outcome := "True"
	if must(run.Do(w.T.Context(), env, steps)).Report.Problem() != "" {
		outcome = "False"
	}
	patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Succeeded", "status": %q}]}}`, outcome)
	w.Must(w.Client.Status().Patch(w.T.Context(), w.In(names.Namespace).Object(pipelineRun),
		client.RawPatch(types.MergePatchType, patch)))
}
