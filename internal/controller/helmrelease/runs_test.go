package helmrelease_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaserun"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run/engine"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestStatusDefaultsWithNoController(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	r.Equal("observed generation", r.Get("web").Status.ObservedGeneration, -1)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// through returns the rig as it is for a controller whose requests go through a wrapped transport.
func through(r *rig, wrap func(http.RoundTripper) http.RoundTripper) *rig {
	wrapped := *r
	wrapped.Config = rest.CopyConfig(r.Config)
	wrapped.Config.Wrap(wrap)
	return &wrapped
}

// spy returns the rig as it is for a controller each of whose requests is shown to see.
func spy(r *rig, see func(*http.Request)) *rig {
	return through(r, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			see(request)
			return next.RoundTrip(request)
		})
	})
}

func TestASettledReleaseCausesNoWritesAndNoSecretIsListedWhole(t *testing.T) {
	r := newRig(t)
	r.Create("web", "interval: 50ms")
	stop := start(r)
	r.AwaitRevision("web", 1)
	r.Await("web", "Healthy=True")
	r.Source("HelmRepository", "charts").Await("Ready=True")
	stop()

	var writes, looks, records, wholeSecrets atomic.Int32
	start(spy(r, func(request *http.Request) {
		switch {
		case request.Method != http.MethodGet:
			writes.Add(1)
		case strings.HasSuffix(request.URL.Path, "/secrets/sh.helm.release.v1.web.v1"):
			records.Add(1)
		case !strings.HasSuffix(request.URL.Path, "/secrets"):
		case strings.Contains(request.Header.Get("Accept"), "PartialObjectMetadata"):
			// They count from the monitor's first look on.
			looks.Add(records.Load())
		default:
			wholeSecrets.Add(1)
		}
	}))
	testenv.Eventually(t, releasetest.Patience, func() error {
		if n := looks.Load(); n < 20 {
			return fmt.Errorf("the release has been looked at %d times", n)
		}
		return nil
	})
	r.Equal("writes, and lists of whole Secrets", []int32{writes.Load(), wholeSecrets.Load()}, "[0 0]")
	r.Equal("reads of the release's record, which names its objects", records.Load(), 1)
}

func TestAnErrorThatChangesNothingBacksOff(t *testing.T) {
	r := newRig(t)
	start(r, "--min-retry-delay=1h", "--max-retry-delay=1h")
	const broken = `values: {objects: ` +
		`{a: '{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "cause") }}{{ fail "broken" }}{{ end }}'}}`
	r.Create("web", "interval: 10ms", broken)
	hr := r.Await("web", "Ready=False/InstallFailed", "broken")
	r.Expect(hr, "Reconciling=True/ProgressingWithRetry")
	r.Expect(hr, "LastRun=False/Blocked")

	// Another release's whole life is time enough for a retry that is not held back.
	r.Patch("web", "metadata: {labels: {woken: again}}")
	r.Create("other")
	r.AwaitRevision("other", 1)
	r.Delete("other")
	hr = r.Get("web")
	r.Equal("runs and counters",
		[]any{releasetest.LastRun(hr).Attempt, hr.Status.Failures, hr.Status.InstallFailures}, "[1 1 0]")

	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: cause}}")
	r.Request("web")
	r.AwaitRevision("web", 1)
}

func TestARetryHealsWhatNoEventAnnounces(t *testing.T) {
	r := newRig(t)
	start(r, "--min-retry-delay=100ms", "--max-retry-delay=1s")
	r.Create("web", "{targetNamespace: $NS-later, releaseName: web, storageNamespace: $NS-later}")
	r.Await("web", refusedByPreflight, "$NS-later", "not found")
	r.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-later}}")
	r.AwaitRevision("web", 1)
}

func TestAnOutageKeepsTheLastGoodChart(t *testing.T) {
	r := newRig(t)
	start(r)
	var down atomic.Bool
	repo := testserver.NewHelmRepository(t, testserver.Options{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if down.Load() {
				http.Error(w, "closed", http.StatusForbidden)
			} else {
				next.ServeHTTP(w, request)
			}
		})
	}}, r.App("1.0.0"))
	r.Apply(
		`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, ` +
			`metadata: {name: charts}, spec: {interval: 200ms, url: "` + repo.URL + `"}}`,
	)
	r.Create("web")
	r.AwaitRevision("web", 1)

	down.Store(true)
	r.Expect(r.Await("web", "SourceReady=False", repo.URL, "403"), "Ready=True", "The last poll of its source failed",
		"403")
	r.AwaitEvent("web", "Warning SourceNotReady")
	treeSource{rig: r}.forgetCopies()
	r.Edit("web", "values: {message: new}")
	r.Equal(
		"runs during the outage",
		releasetest.LastRun(r.Await("web", "Ready=False/SourceNotReady", "403")).Attempt,
		1,
	)

	down.Store(false)
	r.ExpectPlain(r.AwaitRevision("web", 2))
}

func TestMaxRuns(t *testing.T) {
	r := newRig(t)
	start(r, "--max-runs=1", "--concurrent=1")
	r.Create("first", gated)
	r.AwaitRecords("first", "1:pending-install")
	for _, name := range []string{"second", "third"} {
		r.Create(name, gated)
		r.Await(name, "Reconciling=True", "Waiting for a turn")
	}
	open(r, "first")
	r.AwaitRecords("second", "1:pending-install")
	r.Equal("the records of the last in line", r.Records("third"), "")
	open(r, "second")
	open(r, "third")
	r.AwaitRevision("third", 1)
}

func TestAChangeDuringARunGetsOneMoreRun(t *testing.T) {
	r := newRig(t)
	start(r)
	r.Create("web", gated)
	r.AwaitRecords("web", "1:pending-install")
	r.Edit("web", "values: {message: second}")
	r.Edit("web", "values: {message: third}")
	open(r, "web")
	r.AwaitRevision("web", 2)
	r.Equal("message", r.Message("web"), "third")
	r.Equal("runs", r.Runs("web"), 2)
}

func TestAnotherLeaderFinishesWhatTheFirstBegan(t *testing.T) {
	r := newRig(t)
	stop := start(r, "--leader-elect")
	r.Create("web", gated)
	r.AwaitObject("v1/ConfigMap/web")
	var standbyWrites atomic.Int32
	asked := make(chan struct{}, 1)
	start(spy(r, func(request *http.Request) {
		if strings.Contains(request.URL.Path, "/leases/helmrun-controller-") {
			select {
			case asked <- struct{}{}:
			default:
			}
		} else if request.Method != http.MethodGet {
			standbyWrites.Add(1)
		}
	}), "--leader-elect")
	<-asked
	r.Create("other")
	r.AwaitRevision("other", 1)
	r.Equal("writes by the standby", standbyWrites.Load(), 0)

	stop()
	r.AwaitEvent("web", "the controller is shutting down")
	r.AwaitRecords("web", "1:failed 2:pending-install")
	open(r, "web")
	hr := r.Await("web", "Ready=True/InstallSucceeded", "web.v2")
	r.Equal("retries spent", hr.Status.InstallFailures, 0)
}

func TestARunThatVanishedHasAnOutcome(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	hr := r.Get("web")
	run := status.Run{Attempt: 7, Name: engine.RunName(hr, 7), Engine: "local", Phase: v1alpha1.RunRunning}
	spec := v1alpha1.ReleaseRunSpec{Attempt: 7, Engine: "local", Run: v1alpha1.EngineRun{Name: run.Name}}
	r.Must(r.Client.Create(t.Context(), releaserun.New(hr, spec, run.Phase)))
	status.SetLastRun(hr, run)
	r.Must(r.Client.Status().Update(t.Context(), hr))
	start(r)
	r.AwaitEvent("web", "Warning RunFailed Run "+run.Name+" failed: it is gone")
	r.Equal("attempt", r.AwaitReleaseRun("web", 2, v1alpha1.RunSucceeded).Spec.Attempt, 8)
	vanished := r.ReleaseRuns("web")[0].Status
	r.Equal("its record", []any{vanished.Phase, vanished.CompletionTime != nil}, "[Aborted true]")
	says(r, vanished.Message, "it is gone")
}

func TestARunThatWasNeverMadeHasAnOutcome(t *testing.T) {
	r := newRig(t)
	r.Create("web")
	r.PatchStatus(
		"web",
		fmt.Sprintf(`conditions: [{type: LastRun, status: Unknown, reason: Running, lastTransitionTime: %q,
  message: "any words"}]`, time.Now().Format(time.RFC3339)),
	)
	start(r)
	r.AwaitEvent("web", "Warning RunFailed The last run failed: it is gone")
	r.AwaitRevision("web", 1)
}

func TestALostStatusStartsNoRun(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	r.Create("web", "test: {enable: true}")
	r.Request("web", "force")
	r.Await("web", "Ready=True/TestSucceeded")
	stop()
	records := r.Records("web")
	hr := r.Get("web")
	hr.Status = helmv2.HelmReleaseStatus{}
	r.Must(r.Client.Status().Update(t.Context(), hr))

	start(r)
	r.Equal("runs", releasetest.LastRun(r.Await("web", "Ready=True/TestSucceeded")).Attempt, 0)
	r.Equal("records", r.Records("web"), records)
}

func TestWithoutTekton(t *testing.T) {
	r := newRig(t)
	start(r, "--engines=tekton,local")
	r.Create("web")
	r.Await("web", "Ready=False/RunFailed", "no Tekton", "helmrun.dev/engine")
	r.Patch("web", "metadata: {annotations: {helmrun.dev/engine: argo}}")
	r.Await("web", "Stalled=True/Unsupported", `"argo"`, "tekton, local")
	r.Patch("web", "metadata: {annotations: {helmrun.dev/engine: local}}")
	r.AwaitRevision("web", 1)
}

func TestAReleaseLeftUninstallingIsRemovedAndInstalledAgain(t *testing.T) {
	r := newRig(t)
	stop := start(r)
	r.Create("web", "timeout: 1s")
	r.AwaitRevision("web", 1)
	stop()
	record := r.Object("v1/Secret/sh.helm.release.v1.web.v1")
	labels, before := record.GetLabels(), r.Object("v1/ConfigMap/web").GetUID()
	labels["status"] = "uninstalling"
	record.SetLabels(labels)
	r.Must(r.Client.Update(t.Context(), record))

	start(r)
	r.AwaitEvent("web", "UninstallSucceeded")
	r.Await("web", "Ready=True/InstallSucceeded")
	r.Equal("the object is new", r.Object("v1/ConfigMap/web").GetUID() != before, true)
	var leases coordinationv1.LeaseList
	r.Equal("runs", r.Runs("web"), 2)
	r.Must(r.Client.List(t.Context(), &leases, client.InNamespace(r.Namespace)))
	r.Equal("leases", len(leases.Items), 0)
}

func TestARunThatOnlyWaitsLetsAnotherStart(t *testing.T) {
	r := newRig(t)
	start(r, "--max-busy-runs=1", "--max-runs=2")
	r.Create("first", gated)
	r.AwaitRecords("first", "1:pending-install")
	r.Create("second", gated)
	r.Await("second", "Reconciling=True", "Waiting for a turn", "1 at work")
	r.AwaitRecords("second", "1:pending-install")
	r.Create("third")
	r.Await("third", "Reconciling=True", "Waiting for a turn", "at most 2 runs")
	r.Equal("the records of the first", r.Records("first"), "1:pending-install")
	open(r, "second")
	r.AwaitRevision("third", 1)
	open(r, "first")
	r.AwaitRevision("first", 1)
}
