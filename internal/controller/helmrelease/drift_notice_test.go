package helmrelease_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// These tests change something in a way that the watch on a release's objects can't show, with no resync in sight.

const warns = "driftDetection: {mode: warn}"

// createOf creates a release of the given objects, which only reports drift.
func createOf(r *rig, objects string) {
	r.T.Helper()
	files := map[string]string{"templates/objects.yaml": "#\n" + objects}
	r.Repo.Add(testserver.Chart{Name: "given", Version: "1.0.0", Files: files})
	r.Create("web", warns, "chart: {spec: {chart: given}}", "install: {disableWait: true}")
	r.Await("web", "LastRun=True/Succeeded")
	r.Await("web", "Drifted=False")
}

// breakableWatches can end the controller's watches on Helm's objects, and refuse new ones.
type breakableWatches struct {
	mu      sync.Mutex
	broken  bool
	open    []io.Closer
	refused atomic.Int32
}

func (b *breakableWatches) set(broken bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.broken = broken; broken {
		for _, body := range b.open {
			body.Close()
		}
	}
}

func (b *breakableWatches) wrap(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		if !strings.Contains(request.URL.Query().Get("labelSelector"), "managed-by=Helm") {
			return next.RoundTrip(request)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.broken {
			b.refused.Add(1)
			return nil, errors.New("the watch is broken")
		}
		response, err := next.RoundTrip(request)
		if err == nil {
			b.open = append(b.open, response.Body)
		}
		return response, err
	})
}

func TestDriftIsNoticedAfterAGapInTheWatchOrARestart(t *testing.T) {
	r := newRig(t)
	var watches breakableWatches
	fragile := through(r, watches.wrap)
	stop := start(fragile, noPolling)
	r.Create("web", warns)
	r.Await("web", "LastRun=True/Succeeded")
	r.Await("web", "Drifted=False")

	watches.set(true)
	// By the second attempt, the monitor has had its look at the start of the gap.
	testenv.Eventually(t, patience, func() error { return same(watches.refused.Load() >= 2, true) })
	r.Remove("v1/ConfigMap/web")
	watches.set(false)
	r.Await("web", "Drifted=True", "is missing")

	r.Edit("web", "driftDetection: {mode: enabled}")
	awaitCorrected(r, 2)
	stop()
	tamper(r)
	start(r, noPolling)
	awaitCorrected(r, 3)
}

func TestAnObjectThatHasLostHelmsLabelIsPolled(t *testing.T) {
	r := newRig(t)
	start(r, "--health-poll=1s")
	r.Create("web", warns)
	r.Await("web", "LastRun=True/Succeeded")
	r.Await("web", "Drifted=False")
	edit(r, "v1/ConfigMap/web", `{"metadata": {"labels": {"app.kubernetes.io/managed-by": null}}}`)
	r.Await("web", "Drifted=True", "managed-by")
	tamper(r)
	r.Await("web", "Drifted=True", "data.message")
}

func TestDriftFollowsIgnoreRulesRevisionsAndDroppedObjects(t *testing.T) {
	l := installLarge(newRig(t), 2)
	l.Edit("web", "driftDetection: {mode: warn, ignore: [{paths: [/data/message]}]}")
	l.AwaitObserved("web")
	edit(l.rig, "v1/ConfigMap/item-0", `{"data": {"message": "tampered"}}`)
	l.annotate("item-1")
	l.Edit("web", "driftDetection: {ignore: null}")
	l.Await("web", "Drifted=True", "item-0 is modified")

	l.Edit("web", "values: {size: 1}")
	l.Await("web", "Drifted=False", "revision 2")
	l.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: item-1, labels: {app.kubernetes.io/managed-by: Helm},
		annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: $NS}}}`)
	l.Await("web", "Drifted=True", "item-1 is orphaned")
	l.Remove("v1/ConfigMap/item-1")
	l.Await("web", "Drifted=False")
}

func TestDriftIsNoticedWhenTheWebhookThatExcusedItGoes(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	r.Admit("CREATE, UPDATE", func(_ string, response *admissionv1.AdmissionResponse) {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch = []byte(`[{"op": "replace", "path": "/spec/template/spec/containers/0/image",
			"value": "m/app"}]`)
	})
	createOf(r, releasetest.Deployment("web", ""))
	r.Remove("admissionregistration.k8s.io/v1/MutatingWebhookConfiguration/$NS")
	r.Await("web", "Drifted=True", "image")
}

func TestDriftFollowsAnAutoscalerOutsideTheRelease(t *testing.T) {
	r := newRig(t)
	start(r, noPolling)
	createOf(r, strings.Replace(releasetest.Deployment("web", ""), "spec: {", "spec: {replicas: 1,", 1))
	edit(r, "apps/v1/Deployment/web", `{"spec": {"replicas": 3}}`)
	r.Await("web", "Drifted=True", "spec.replicas")
	r.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
		spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	r.Await("web", "Drifted=False")
	edit(r, "autoscaling/v2/HorizontalPodAutoscaler/web", `{"spec": {"maxReplicas": 2}}`)
	r.Await("web", "Drifted=True", "spec.replicas")
}

func TestAnUncheckedObjectIsComparedAgainOnceItsWebhookIsBack(t *testing.T) {
	r := newRig(t)
	start(r, "--health-poll=2s")
	webhook := r.NewWebhook(5).Register()
	createOf(r, "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {message: hello}}")
	webhook.Fail(releasetest.WebhookFault{
		For:    func(request *admissionv1.AdmissionRequest) bool { return *request.DryRun },
		Answer: releasetest.Answers502,
	})
	tamper(r)
	r.Await("web", "Drifted=Unknown", "ConfigMap $NS/web can't be checked")

	// The retry must outlive an attempt that fails again.
	failed := webhook.Failures()
	testenv.Eventually(t, patience, func() error { return same(webhook.Failures() > failed, true) })
	webhook.Recover()
	r.Await("web", "Drifted=True", "data.message")
}
