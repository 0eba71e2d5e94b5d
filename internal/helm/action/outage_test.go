package action_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/helm/action"
	"github.com/helmrun/helmrun/internal/kube/apply"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// etcdIsGone is what an API server answers for a request that was in flight when its etcd was killed.
const etcdIsGone = "rpc error: code = Unavailable desc = error reading from server: EOF"

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// answering returns the fixture with the requests for which answer returns a response kept from the API server.
func (f *fixture) answering(answer func(*http.Request) *http.Response) *fixture {
	helm := f.helm
	var err error
	helm.Cluster, err = helm.Cluster.With(func(config *rest.Config) {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				if response := answer(request); response != nil {
					return response, nil
				}
				return next.RoundTrip(request)
			})
		})
	})
	f.Must(err)
	return &fixture{f.Rig, helm}
}

func refusal(code int, message string) *http.Response {
	body, _ := json.Marshal(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Message: message,
	})
	return &http.Response{
		StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(body)),
	}
}

// inputWith is input, with further files.
func (f *fixture) inputWith(version string, files map[string]string) action.Input {
	in := f.input(version)
	in.Archive = testserver.Chart{Name: "app", Version: version, Files: files}.Archive(f.T)
	return in
}

func (f *fixture) upgradeWith(files map[string]string) status.ActionResult {
	return f.helm.Upgrade(f.T.Context(), f.inputWith("2.0.0", files), f.history())
}

func (f *fixture) expectInterrupted(result status.ActionResult, text string) {
	f.T.Helper()
	f.fails(result, text)
	f.Equal("it was interrupted", result.Interrupted, true)
	f.Equal("why the revision failed", f.history().Last().Labels.FailureReason, decide.ReasonInterrupted)
}

func (f *fixture) expectBlamed(result status.ActionResult, text string) {
	f.T.Helper()
	f.fails(result, text)
	f.Equal("it was stored, and interrupted", []bool{result.Stored, result.Interrupted}, []bool{true, false})
	f.Equal("why the revision failed", f.history().Last().Labels.FailureReason, decide.ReasonFailed)
}

// Each request of an action in turn is the one that meets the outage, whether it is for an object, a hook or a record.
func TestNoRequestThatMeetsAnOutageOfEtcdSpendsARetry(t *testing.T) {
	t.Parallel()
	var group sync.WaitGroup
	for _, name := range []string{"install", "upgrade that prunes", "rollback", "test with a filter", "uninstall"} {
		group.Go(func() { t.Run(name, storageCases[name].failEachRequest) })
	}
	group.Wait()
}

func (c storageCase) failEachRequest(t *testing.T) {
	f := newFixture(t, c.spec)
	c.setUp(f)
	start := f.snapshot()
	for n, reached := int32(1), true; reached; n++ {
		f := f.restore(t, start)
		var sent atomic.Int32
		failed := ""
		result := c.act(f.answering(func(request *http.Request) *http.Response {
			// The fixture lists the records' metadata, for the history that it passes to the action.
			if strings.Contains(request.Header.Get("Accept"), "MetadataList") || sent.Add(1) != n {
				return nil
			}
			failed = request.Method + " " + request.URL.Path
			return refusal(http.StatusInternalServerError, etcdIsGone)
		}))
		if reached = sent.Load() >= n; !result.Failed() {
			c.expectDone(f)
			continue
		}
		last := f.history().Last()
		blamed := last.Number == result.Revision && last.Labels.FailureReason == decide.ReasonFailed
		if !result.Interrupted || blamed && result.Type != decide.Uninstall || last.Labels.Tests == decide.TestsFailed {
			t.Errorf("request %d, %s, is blamed on the chart: %s", n, failed, result.Message())
		}
	}
}

func TestARequestThatIsPostponedIsAnOutageOnlyIfItNeverGetsThrough(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}")
	f.succeeds(f.install("1.0.0"))
	busyFor := func(times int32) *fixture {
		var refused atomic.Int32
		return f.answering(func(request *http.Request) *http.Response {
			if request.Method != http.MethodPatch || refused.Add(1) > times {
				return nil
			}
			response := refusal(http.StatusTooManyRequests, "too many requests")
			response.Header.Set("Retry-After", "0")
			return response
		})
	}
	f.succeeds(busyFor(2).upgrade("2.0.0"))
	f.expectInterrupted(busyFor(1000).upgrade("3.0.0"), "too many requests")
}

func named(name string) func(*admissionv1.AdmissionRequest) bool {
	return func(request *admissionv1.AdmissionRequest) bool { return request.Name == name }
}

func TestAWebhookThatIsDownSpendsNoRetryAndOneThatRefusesDoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{upgrade: {cleanupOnFail: true}, test: {enable: true}}")
	webhook := f.NewWebhook(3).Register()
	f.succeeds(f.install("1.0.0"))
	const unanswered = `failed calling webhook "flaky.example.com"`
	for _, answer := range []releasetest.WebhookAnswer{
		releasetest.HangsUp, releasetest.TimesOut, releasetest.Answers502,
	} {
		webhook.Fail(releasetest.WebhookFault{For: named("app-app"), Answer: answer})
		f.expectInterrupted(f.upgrade("2.0.0"), unanswered)
		f.Equal("the next action", f.next("2.0.0"), decide.Upgrade)
		f.Equal("the new object was cleaned up", f.Object("v1/ConfigMap/only-2.0.0") == nil, false)
	}
	webhook.Fail(releasetest.WebhookFault{For: named("hook"), Answer: releasetest.HangsUp})
	f.expectInterrupted(f.upgrade("2.0.0"), unanswered)
	f.expectInterrupted(f.rollbackToFirst(), unanswered)

	// Neither its code nor its words make a refusal an outage.
	for _, code := range []int32{http.StatusForbidden, http.StatusInternalServerError, http.StatusServiceUnavailable} {
		webhook.Fail(releasetest.WebhookFault{For: named("app-app"), Answer: releasetest.Denies(code, etcdIsGone)})
		f.expectBlamed(f.upgrade("2.0.0"), "denied the request")
	}

	webhook.Recover()
	f.succeeds(f.upgrade("2.0.0"))
	webhook.Fail(releasetest.WebhookFault{For: named("quick"), Answer: releasetest.Answers502})
	f.fails(f.test(), unanswered)
	f.Equal("the action after tests that could not run", f.next("2.0.0"), decide.Test)
}

func TestAChartsOwnWebhookHasTheTimeOutToComeUp(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{timeout: 3s, test: {enable: true}}")
	webhook := f.NewWebhook(10)
	files := map[string]string{
		"templates/webhook.yaml": webhook.Configuration,
		"templates/hook.yaml":    configMap("hook", "post-upgrade"),
		"templates/test.yaml":    configMap("quick", "test"),
	}
	f.succeeds(f.helm.Install(t.Context(), f.inputWith("1.0.0", files), nil))
	webhook.AwaitCalls()

	webhook.Fail(releasetest.WebhookFault{For: named("hook"), Answer: releasetest.HangsUp})
	f.expectBlamed(f.upgradeWith(files), `failed calling webhook "flaky.example.com"`)
	if tries := webhook.Failures(); tries > 3 {
		t.Errorf("it was tried %d times in 3 s", tries)
	}

	var calls atomic.Int32
	starting := func(request *admissionv1.AdmissionRequest) bool { return request.Name == "hook" && calls.Add(1) == 1 }
	webhook.Fail(releasetest.WebhookFault{For: starting, Answer: releasetest.HangsUp})
	f.succeeds(f.upgradeWith(files))

	webhook.Fail(releasetest.WebhookFault{For: named("quick"), Answer: releasetest.HangsUp})
	f.fails(f.test(), "failed calling webhook")
	f.Equal("the result of the tests", f.history().Last().Labels.Tests, decide.TestsFailed)
}

func TestARollbackRestoresWhatMendsItsOwnWebhookBeforeItWaitsForThat(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{timeout: 20s}")
	webhook := f.NewWebhook(10)
	files := map[string]string{"templates/webhook.yaml": webhook.Configuration}
	mended := maps.Clone(files)
	mended["templates/zz.yaml"] = configMap("mends", "")
	f.succeeds(f.helm.Install(t.Context(), f.inputWith("1.0.0", mended), nil))
	webhook.AwaitCalls()
	f.succeeds(f.upgradeWith(files))

	var restored atomic.Bool
	webhook.Fail(releasetest.WebhookFault{
		Answer: releasetest.HangsUp,
		For: func(request *admissionv1.AdmissionRequest) bool {
			restored.CompareAndSwap(false, request.Name == "mends")
			return request.Name == "app-app" && !restored.Load()
		},
	})
	f.succeeds(f.rollbackToFirst())
	f.Equal("the webhook has missed a write", webhook.Failures() > 0, true)
	f.Equal("the objects", f.objects(), "app-app1.0.0 mends")
}

func TestAWaitsClockStandsStillInAnOutage(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{timeout: 1s, install: {disableWait: true},
  healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "has(data.open)"}]}`)
	f.succeeds(f.helm.Install(t.Context(), f.inputWith("1.0.0", nil), nil))
	var probes atomic.Int32
	away := f.answering(func(request *http.Request) *http.Response {
		if !strings.HasSuffix(request.URL.Path, ".v0") || f.history().Last().State != decide.PendingUpgrade {
			return nil
		}
		// The cluster is back, and has got on with its work, only after twice the time-out.
		if probes.Add(1) == 2 {
			f.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: app-app}, data: {open: now}}`)
		}
		return refusal(http.StatusInternalServerError, "etcdserver: request timed out")
	})
	f.succeeds(away.upgradeWith(nil))

	f.expectBlamed(f.upgradeWith(map[string]string{"templates/shut.yaml": configMap("shut", "")}), "timed out")
}

func TestAWaitForPodsThatAWebhookKeepsOutSpendsNoRetry(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{"poller", "legacy"} {
		f := newFixture(t, "{timeout: 1s, install: {disableWait: true}, waitStrategy: {name: "+strategy+"}}")
		deployment := strings.ReplaceAll(releasetest.Deployment("app", ""), "\t", " ")
		files := map[string]string{"templates/app.yaml": deployment}
		f.succeeds(f.helm.Install(t.Context(), f.inputWith("1.0.0", files), nil))
		refusePods := func(message string) {
			app := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: "app"}}
			f.Must(f.Client.Status().Patch(t.Context(), app, client.RawPatch(types.MergePatchType, fmt.Appendf(nil,
				`{"status": {"conditions": [{"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate",
				"message": %q}]}}`, message))))
		}
		// The wait's clock asks for this record at each of its ticks.
		var ticks atomic.Int32
		timed := f.answering(func(request *http.Request) *http.Response {
			if strings.HasSuffix(request.URL.Path, ".app.v0") {
				ticks.Add(1)
			}
			return nil
		})
		refusePods(`Internal error occurred: failed calling webhook "mesh.example.com": connection refused`)
		f.expectInterrupted(timed.upgradeWith(files), "mesh.example.com")
		f.Equal("whether the clock of "+strategy+" stood still", ticks.Load() > 1, strategy == "poller")
		refusePods(`admission webhook "mesh.example.com" denied the request: no`)
		f.expectBlamed(f.upgradeWith(files), "mesh.example.com")
	}
}

func TestTheChartsOwnAggregatedAPIIsNoPartOfTheCluster(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{timeout: 1s}")
	f.succeeds(f.helm.Install(t.Context(), f.input("1.0.0"), nil))
	// Only this fixture is told that the group is down. The APIService is local, so it troubles no other test.
	group := f.Namespace + ".example.com"
	f.Apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.` + group +
		`}, spec: {group: ` + group + `, scope: Namespaced, names: {plural: widgets, kind: Widget},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	f.AwaitObject("apiregistration.k8s.io/v1/APIService/v1." + group)
	testenv.Eventually(t, releasetest.Patience, func() error {
		_, err := f.helm.Cluster.ServedVersion(schema.GroupKind{Group: group, Kind: "Widget"})
		return err
	})
	broken := f.answering(func(request *http.Request) *http.Response {
		if strings.Contains(request.URL.Path, "/widgets") && request.Method != http.MethodGet {
			return refusal(http.StatusServiceUnavailable, "the server is down")
		}
		return nil
	})
	files := map[string]string{
		"templates/widget.yaml": "{apiVersion: " + group + "/v1, kind: Widget, metadata: {name: a} }",
	}
	f.expectInterrupted(broken.upgradeWith(files), "the server is down")
	files["templates/api.yaml"] = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1." +
		group + "}, spec: {group: " + group + ", version: v1, groupPriorityMinimum: 1000, versionPriority: 100} }"
	f.expectBlamed(broken.upgradeWith(files), "the server is down")
}

func TestClaimsThatCantBeReadInAnOutageDoNotStallARelease(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{install: {disableWait: true}}")
	having := func(claim string) action.Input {
		return f.inputWith("1.0.0", map[string]string{"templates/claim.yaml": releasetest.Claim(claim)})
	}
	f.succeeds(f.helm.Install(t.Context(), having("old"), nil))
	// The data has been copied to the new claim, so the change is safe.
	f.Apply(releasetest.Claim("new"))
	f.ProvisionOnce(t.Context())
	refusalFor := func(f *fixture) *failure.Error {
		preview, err := f.helm.Preview(t.Context(), having("new"), f.history())
		f.Must(err)
		return failure.Of(preview.Refusal, "")
	}
	f.Equal("it is refused", refusalFor(f) != nil, false)
	refused := refusalFor(f.answering(func(request *http.Request) *http.Response {
		if strings.HasSuffix(request.URL.Path, "/persistentvolumeclaims/new") {
			return refusal(http.StatusInternalServerError, etcdIsGone)
		}
		return nil
	}))
	if refused == nil || refused.Stalled || !strings.Contains(refused.Message, etcdIsGone) {
		t.Errorf("want a refusal that is retried and names the outage, but got %+v", refused)
	}
}

// An operator may register a webhook itself. The Service that the API server calls then tells whose it is.
func TestAWebhookBehindTheChartsServiceIsItsOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{timeout: 1s}")
	files := map[string]string{
		"templates/service.yaml": "{apiVersion: v1, kind: Service, metadata: {name: operator}, " +
			"spec: {clusterIP: None} }",
	}
	f.succeeds(f.helm.Install(t.Context(), f.inputWith("1.0.0", files), nil))
	register := func(service string) {
		f.Apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {name: $NS}, webhooks: [{name: runtime.example.com, admissionReviewVersions: [v1], sideEffects: None,
  timeoutSeconds: 1, clientConfig: {service: {namespace: $NS, name: ` + service + `}},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]}]}`)
		testenv.Eventually(t, releasetest.Patience, func() error {
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: "probe"}}
			err := f.Client.Create(t.Context(), probe, client.DryRunAll)
			if apply.DownWebhook(err).Service.Name != service {
				return fmt.Errorf("the Service %s is not called yet: %w", service, err)
			}
			return nil
		})
	}
	register("another")
	f.expectInterrupted(f.upgradeWith(files), "runtime.example.com")
	register("operator")
	f.expectBlamed(f.upgradeWith(files), "runtime.example.com")
}

func TestAnOwnConversionWebhookThatBreaksDuringTheWaitIsAFailure(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{timeout: 1s, install: {disableWait: true},
  healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: "has(data.open)"}]}`)
	files := map[string]string{
		"templates/service.yaml": "{apiVersion: v1, kind: Service, metadata: {name: operator}, " +
			"spec: {clusterIP: None} }",
	}
	f.succeeds(f.helm.Install(t.Context(), f.inputWith("1.0.0", files), nil))
	var watched atomic.Bool
	broken := f.answering(func(request *http.Request) *http.Response {
		switch {
		case !strings.Contains(request.URL.Path, "/configmaps"):
		case request.URL.Query().Has("watch"):
			watched.Store(true)
			return refusal(http.StatusTooManyRequests, "storage is (re)initializing")
		case watched.Load() && request.Method == http.MethodGet:
			return refusal(http.StatusInternalServerError, "conversion webhook for example.com/v1, Kind=Widget "+
				`failed: Post "https://operator.`+f.Namespace+`.svc:443/convert?timeout=30s": EOF`)
		}
		return nil
	})
	f.expectBlamed(broken.upgradeWith(files), "app-app")
}
