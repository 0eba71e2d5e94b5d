package helmrelease_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/helmrun/helmrun/internal/kube"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/run/step"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// byHand runs steps as no controller has asked it to, and returns what went wrong, or "".
func byHand(ctx context.Context, r *rig, sink step.Sink, steps []run.Step) string {
	home, err := kube.New(r.Config)
	if err != nil {
		return err.Error()
	}
	state, err := run.Do(ctx, step.Env{Sink: sink, Home: home, Objects: home.Client}, steps)
	if err != nil {
		return err.Error()
	}
	return state.Report.Problem()
}

func subject(r *rig, name string) step.ReleaseRef {
	return step.ReleaseRef{HelmRelease: r.Namespace + "/web", Run: name}
}

func release(r *rig, name string) []run.Step {
	return run.Release(fetch.Options{ReleaseRef: subject(r, name)}, deploy.Render{})
}

func quiet(step.Entry) {}

func TestTenRunsAtOnceMakeOneRevision(t *testing.T) {
	r := newRig(t)
	r.Create("web", gated)
	var runs, waiters sync.WaitGroup
	waiters.Add(9)
	for i := range 10 {
		waited := sync.OnceFunc(waiters.Done)
		runs.Go(func() {
			problem := byHand(t.Context(), r, func(entry step.Entry) {
				if strings.Contains(entry.Message, "run by-hand-") &&
					strings.Contains(entry.Message, "holds the lock") {
					waited()
				}
			}, release(r, fmt.Sprint("by-hand-", i)))
			r.Equal("the run's problem", problem, "")
		})
	}
	waiters.Wait()
	open(r, "web")
	runs.Wait()
	r.Equal("records", r.Records("web"), "1:deployed")
	r.Expect(r.Get("web"), "Ready=True/InstallSucceeded")
	r.Equal("the lock is left", r.Object("coordination.k8s.io/v1/Lease/helmrun.web") != nil, false)
}

func TestAnOlderRunLeavesANewerRunsWorkAlone(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"spec":  func(r *rig) { r.Edit("web", "values: {message: newer}") },
		"chart": func(r *rig) { r.Repo.Add(r.App("1.1.0")) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Create("web")
			older := release(r, "older")
			install := older[2].Run
			older[2].Run = func(ctx context.Context, s *step.Step) error {
				change(r)
				r.Equal("the newer run's problem", byHand(ctx, r, quiet, release(r, "newer")), "")
				return install(ctx, s)
			}
			if problem := byHand(t.Context(), r, quiet, older); !strings.Contains(problem, "run") {
				t.Errorf("the older run's problem is %q", problem)
			}
			r.Equal("records", r.Records("web"), "1:deployed")
			r.Expect(r.Get("web"), "Ready=True/InstallSucceeded")
			r.AwaitEvent("web", "RunDeclined")
		})
	}
}

func TestTheControllerWaitsForARunByHandAndOvertakesItForAFix(t *testing.T) {
	r := newRig(t)
	r.Create("web", whileBad, "values: {message: bad}")
	problem := make(chan string, 1)
	go func() { problem <- byHand(t.Context(), r, quiet, release(r, "by-hand")) }()
	awaitBad(r)
	start(r)
	r.Equal("runs", releasetest.LastRun(r.Await("web", "Reconciling=True", "run by-hand, which holds")).Attempt, 0)
	r.Edit("web", "values: {message: fixed}")
	r.AwaitRevision("web", 2)
	if got := <-problem; !strings.Contains(got, "overtaken by a new desired state") {
		t.Errorf("the overtaken run's problem is %q", got)
	}
}

func TestAnInterruptedRollbackIsFinishedAndHolds(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	upgraded(r, "", "bad", "second")
	r.Edit("web", whileBad)
	r.AwaitRevision("web", 2)
	stop()
	ctx, interrupt := context.WithCancel(t.Context())
	problem := byHand(ctx, r, func(entry step.Entry) {
		if entry.Level == step.Progress {
			interrupt()
		}
	}, run.Rollback(deploy.Rollback{ReleaseRef: subject(r, "on-call")}))
	r.Equal("interrupted", strings.Contains(problem, "interrupted"), true)

	r.Edit("web", "healthCheckExprs: null")
	start(r)
	r.Await("web", "Stalled=True/Held", "revision 4, a rollback to revision 1 by run on-call")
	r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:failed 4:deployed")
}

func TestARunThatLosesItsLockWritesNoMore(t *testing.T) {
	r := newRig(t)
	r.Create("web", gated)
	problem := make(chan string, 1)
	go func() { problem <- byHand(t.Context(), r, quiet, release(r, "loser")) }()
	r.AwaitObject("v1/ConfigMap/web")
	r.Apply(
		"{apiVersion: coordination.k8s.io/v1, kind: Lease, " +
			"metadata: {name: helmrun.web}, spec: {holderIdentity: another}}",
	)
	if got := <-problem; !strings.Contains(got, "lost the release's lock") {
		t.Errorf("the run's problem is %q", got)
	}
	r.Equal("records", r.Records("web"), "1:pending-install")
	r.Equal("the lock's holder", r.Field("coordination.k8s.io/v1/Lease/helmrun.web", "spec", "holderIdentity"),
		"another")
	r.Equal("retries spent", r.Get("web").Status.InstallFailures, 0)
}

func TestAnOutageSpendsNoRetry(t *testing.T) {
	r := newRig(t)
	var cut atomic.Bool
	flaky := through(r, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			isWrite := request.Method == http.MethodPatch && !request.URL.Query().Has("dryRun")
			if isWrite && strings.HasSuffix(request.URL.Path, "/configmaps/web") && !cut.Swap(true) {
				return nil, errors.New("the API server is away")
			}
			return next.RoundTrip(request)
		})
	})
	start(flaky)
	r.Create("web")
	hr := r.Await("web", "Ready=True/InstallSucceeded", "web.v2")
	r.Equal("retries spent", hr.Status.InstallFailures, 0)
	r.AwaitEvent("web", "the API server is away")
}

func TestALiveUpgradeByTheHelmCLIIsLeftToFinish(t *testing.T) {
	r := newRig(t)
	start(r)
	upgraded(r, "", "first")
	const hook = "apiVersion: v1\nkind: Pod\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}\n" +
		"spec: {containers: [{name: a, image: a}]}"
	helm := exec.CommandContext(t.Context(), testenv.Program(t, toolbox.Helm3), "upgrade", "web",
		r.App("1.0.0").Dir(t), "-n", r.Namespace, "--set-literal", "objects.hook="+hook)
	helm.Env = append(os.Environ(), "KUBECONFIG="+r.Kubeconfig, "HOME="+t.TempDir())
	r.Must(helm.Start())
	r.AwaitObject("v1/Pod/hook")
	r.Edit("web", "values: {message: newer}")
	r.Equal("runs", releasetest.LastRun(r.Await("web", "Reconciling=True", "revision 2 is pending-upgrade")).Attempt, 1)

	pod := r.Object("v1/Pod/hook")
	pod.Object["status"] = map[string]any{"phase": "Succeeded"}
	r.Must(r.Client.Status().Update(t.Context(), pod))
	r.Must(helm.Wait())
	r.AwaitRevision("web", 3)
	r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")
}

func TestADependentWaitsForAChangeThatItsDependencyShares(t *testing.T) {
	r := newRig(t)
	start(r)
	shared := func(message string) {
		r.Apply(
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {values.yaml: 'message: " + message +
				"'}}",
		)
	}
	shared("first")
	const uses = "valuesFrom: [{kind: ConfigMap, name: shared}]"
	r.Create("db", uses, whileBad)
	r.Create("middle", "dependsOn: [{name: db}]")
	r.Create("app", uses, "dependsOn: [{name: middle}]")
	r.AwaitRevision("app", 1)
	shared("bad")
	r.Await("app", "Ready=False/DependencyNotReady", "'$NS/db' is not ready")
	r.Equal("the dependent's records", r.Records("app"), "1:deployed")
	r.Expect(r.Get("middle"), "Ready=True")
	shared("fixed")
	r.AwaitRevision("app", 2)
	r.Equal("message", r.Message("app"), "fixed")
}

func TestAReleaseStaysWhereItsSuccessorHasNoPlace(t *testing.T) {
	r := newRig(t)
	start(r)
	upgraded(r, "{releaseName: web, uninstall: {keepHistory: true}}", "first")
	// The release stays even where the pre-flight lets the change go on.
	annotate(r, "preflight", "warn")
	for _, field := range []string{"storageNamespace", "targetNamespace"} {
		r.Edit("web", "{storageNamespace: null}", field+": typo")
		r.Await("web", "Ready=False", "stays", "spec."+field, `"typo" not found`)
		r.Equal("records", r.Records("web"), "1:deployed")
	}
	other := r.NewNamespace()
	r.Edit("web", "targetNamespace: "+other.Namespace)
	r.AwaitRevision("web", 2)
	r.Equal("message", other.Message("web"), "first")
}

func TestAFailedTakeoverOfAnotherChartIsRolledBackAndLeft(t *testing.T) {
	r := newRig(t)
	start(r)
	theirs := r.App("1.0.0")
	theirs.Name = "theirs"
	r.CLI(toolbox.Helm3, "install", "web", theirs.Dir(t))
	r.Create(
		"web",
		whileBad,
		"{timeout: 1s, values: {message: bad}, rollback: {timeout: 1m}, "+
			"upgrade: {remediation: {remediateLastFailure: true}}}",
	)
	r.Await("web", "Stalled=True/RetriesExceeded")
	r.Equal("runs", r.Runs("web"), 1)
	r.Equal("records", r.Records("web"), "1:superseded 2:failed 3:deployed")
}
