package helmrelease_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	tektonv1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmrun/helmrun/internal/install/catalog"
	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/run/engine/local"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const teamPipeline = `{apiVersion: tekton.dev/v1, kind: Pipeline, metadata: {name: team}, spec: {
  tasks: [{name: release, taskRef: {name: helm-release}}, {name: smoke-test, taskRef: {name: smoke}, timeout: 10m}],
  finally: [{name: report, taskRef: {name: report}}]}}`

// The server has Tekton's CRDs, and nothing that runs a PipelineRun. test/e2e has Tekton itself.
func TestRunTimeouts(t *testing.T) {
	t.Parallel()
	testenv.Shared(t)
	server, err := testenv.Start(t.Context(), testenv.Options{CRDs: true})
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	testenv.AddTektonCRDs(t, server.Config)

	for name, scenario := range map[string]func(*rig){
		"no Task ends before Helm's timeout": noTaskEndsEarly,
		"only an idle run is ended":          onlyAnIdleRunIsEnded,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := releasetest.New(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
			setPolicy(r, "{}")
			scenario(r)
		})
	}
}

func awaitTyped[T any](r *rig, ref string) *T {
	r.T.Helper()
	r.AwaitObject(ref)
	object := new(T)
	r.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(r.Object(ref).Object, object))
	return object
}

// taskTimeouts returns the timeout of each TaskRun, by the rules that all supported releases of Tekton share.
func taskTimeouts(run *tektonv1.PipelineRun, pipeline *tektonv1.Pipeline) map[string]time.Duration {
	timeouts := map[string]time.Duration{}
	for _, task := range append(pipeline.Spec.Tasks, pipeline.Spec.Finally...) {
		timeouts[task.Name] = time.Hour
		if task.Timeout != nil {
			timeouts[task.Name] = task.Timeout.Duration
		}
		if override := run.GetTaskRunSpec(task.Name).Timeout; override != nil {
			timeouts[task.Name] = override.Duration
		}
	}
	return timeouts
}

func noTaskEndsEarly(r *rig) {
	objects, err := catalog.Objects(os.DirFS(testenv.Root()), catalog.PlaceholderImage)
	r.Must(err)
	for _, object := range objects {
		if object.GetKind() == "Pipeline" {
			object.SetNamespace(r.Namespace)
			r.Must(r.Client.Create(r.T.Context(), object))
		}
	}
	r.Apply(teamPipeline)
	start(r, "--engines=tekton")

	for name, test := range map[string]struct{ pipeline, spec, run, tasks string }{
		"default":   {"helm-release", "{}", "100h0m0s", "map[release:100h0m0s]"},
		"long":      {"helm-release", "timeout: 2h", "2400h0m0s", "map[release:2400h0m0s]"},
		"reinstall": {"helm-release", "uninstall: {timeout: 2h}", "2400h0m0s", "map[release:2400h0m0s]"},
		"endless":   {"helm-release", "upgrade: {timeout: 0s}", "0s", "map[release:0s]"},
		"centuries": {"helm-release", "timeout: 2000000h", "0s", "map[release:0s]"},
		"gated": {"helm-release-gated", "timeout: 2h", "2400h0m0s",
			"map[apply:2400h0m0s approval:2400h0m0s plan:2400h0m0s]"},
		"team": {"team", "timeout: 2h", "2400h0m0s", "map[release:2400h0m0s report:2400h0m0s smoke-test:10m0s]"},
	} {
		r.CreateWith(name, "annotations: {helmrun.dev/pipeline: "+test.pipeline+"}", test.spec)
		runName := releasetest.LastRun(r.Await(name, "LastRun=Unknown")).Name
		run := awaitTyped[tektonv1.PipelineRun](r, "tekton.dev/v1/PipelineRun/"+runName)
		pipeline := awaitTyped[tektonv1.Pipeline](r, "tekton.dev/v1/Pipeline/"+test.pipeline)
		r.Equal(name+": the run's timeout", run.PipelineTimeout(r.T.Context()), test.run)
		r.Equal(name+": the Tasks' timeouts", taskTimeouts(run, pipeline), test.tasks)
		if err := run.Validate(r.T.Context()); err != nil {
			r.T.Errorf("%s: Tekton's webhook would refuse the run: %v", name, err)
		}
	}
}

func onlyAnIdleRunIsEnded(r *rig) {
	start(r, "--engines=tekton", "--run-idle-timeout=2s")
	r.Create("web", "timeout: 100ms")
	first := releasetest.LastRun(r.Await("web", "LastRun=Unknown")).Name
	r.AwaitObject("tekton.dev/v1/PipelineRun/" + first)

	// The run holds the lock, as through many hooks, or waits for another that does.
	holder := liveHolder(r, "helmrun.web", leaseSeconds, 0)
	for i := range 6 {
		// Each request has the controller look at the run.
		r.Patch("web", fmt.Sprintf("metadata: {annotations: {reconcile.fluxcd.io/requestedAt: '%d'}}", i))
		holder.keepOnFor(1)
	}
	r.Equal("the run after three idle timeouts", releasetest.LastRun(r.Get("web")).Name, first)
	r.Expect(r.Get("web"), "LastRun=Unknown")

	holder.stop()
	r.Remove(webLease)
	r.AwaitEvent("web", "Run "+first+" failed: it was ended, as Helm did nothing in it for 2s")
	r.AwaitGone("tekton.dev/v1/PipelineRun/" + first)
}

func TestALocalRunWithNoDeadlineGoesOnUntilItIsAbandoned(t *testing.T) {
	r := newRig(t)
	r.Create("web", gated, "timeout: 0s")
	home, err := kube.New(r.Config)
	r.Must(err)
	ended := make(chan types.NamespacedName, 1)
	wake := func(key types.NamespacedName) { ended <- key }
	runs := local.New(local.Options{Home: home, Log: logr.Discard(), Wake: wake})
	web := types.NamespacedName{Namespace: r.Namespace, Name: "web"}
	r.Must(runs.Submit(t.Context(), engine.Request{Name: "endless", Release: web, Pipeline: names.ReleasePipeline}))
	r.AwaitObject("v1/ConfigMap/web")

	r.Must(runs.Abandon(t.Context(), "endless"))
	select {
	case <-ended:
	case <-time.After(releasetest.Patience):
		t.Fatal("the run has not ended")
	}
	run, err := runs.Find(t.Context(), web, "endless")
	r.Must(err)
	if !run.Done || !strings.Contains(run.Message, "the controller has ended the run") {
		t.Errorf("the run is %+v", run)
	}
	r.Equal("whether its lock is left", r.Object(webLease) != nil, false)
}
