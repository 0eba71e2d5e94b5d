// Package e2e is the behaviour suite: it drives helmrun as installed in the sandbox, on each engine.
package e2e

import (
	"context"
	"flag"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/test/sandbox"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	kube.RouteLibraryLogs(logr.Discard())
	os.Exit(m.Run())
}

type rig = releasetest.Rig

// on runs a scenario in a fresh namespace on each of the engines.
func on(t *testing.T, scenario func(*rig), engines ...string) {
	t.Helper()
	t.Parallel()
	box := sandbox.Require(t)
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			if engine == names.ArgoEngine && !box.Argo {
				t.Skip("the sandbox has no Argo Workflows: make test ARGO=1 adds it")
			}
			r := releasetest.New(t, releasetest.Cluster{
				Config: box.Config, Kubeconfig: box.Kubeconfig, Host: box.Host, Image: box.Image, Engine: engine,
			})
			t.Cleanup(func() { removeRuns(r) })
			scenario(r)
		})
	}
}

// trusted moves a scenario to a namespace whose releases may reach beyond it.
func trusted(scenario func(*rig)) func(*rig) {
	return func(r *rig) {
		r = r.Trusted()
		r.T.Cleanup(func() { removeRuns(r) })
		scenario(r)
	}
}

// removeRuns spares the kubelet the containers of finished runs. Those of a failed test stay, to be looked at.
func removeRuns(r *rig) {
	if r.T.Failed() {
		return
	}
	runs := &unstructured.Unstructured{}
	runs.SetAPIVersion("tekton.dev/v1")
	runs.SetKind("PipelineRun")
	if r.Engine == names.ArgoEngine {
		runs.SetAPIVersion("argoproj.io/v1alpha1")
		runs.SetKind("Workflow")
	}
	r.Must(r.Client.DeleteAllOf(context.WithoutCancel(r.T.Context()), runs,
		client.InNamespace(names.Namespace), client.MatchingLabels{names.RunNamespaceLabel: r.Namespace}))
}

// mainPath runs a scenario on every engine.
func mainPath(t *testing.T, scenario func(*rig)) {
	t.Helper()
	on(t, scenario, names.LocalEngine, names.TektonEngine, names.ArgoEngine)
}

// anyEngine runs a scenario on the local engine, and in `make test-full` on every engine.
// It is for behaviour in which the engine has no part, since each run in a pod costs seconds of CPU time.
func anyEngine(t *testing.T, scenario func(*rig)) {
	t.Helper()
	if testing.Short() {
		locally(t, scenario)
	} else {
		mainPath(t, scenario)
	}
}

// locally runs a scenario on the local engine. The steps are the same code on every engine.
func locally(t *testing.T, scenario func(*rig)) {
	t.Helper()
	on(t, scenario, names.LocalEngine)
}

// onTekton runs a scenario that is about PipelineRuns.
func onTekton(t *testing.T, scenario func(*rig)) {
	t.Helper()
	on(t, scenario, names.TektonEngine)
}

// onArgo runs a scenario that is about Workflows.
func onArgo(t *testing.T, scenario func(*rig)) {
	t.Helper()
	on(t, scenario, names.ArgoEngine)
}
