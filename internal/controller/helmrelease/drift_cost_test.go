package helmrelease_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// Targets, in requests. The release's size is no part of them.
const (
	noticeTarget  = 10
	correctTarget = 100
)

// largeRelease is a release of ConfigMaps called item-0 and so on, under a controller whose requests are noted.
type largeRelease struct {
	*rig
	mu       sync.Mutex
	requests []string
}

func installLarge(r *rig, size int) *largeRelease {
	l := &largeRelease{rig: r}
	r.Repo.Add(testserver.Chart{Name: "large", Version: "1.0.0", Files: map[string]string{"templates/configmap.yaml": `
{{- range until (int .Values.size) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: item-{{ . }}}
data: {message: hello}
{{- end }}`}})
	start(spy(r, func(request *http.Request) {
		// The controller renews its watches whatever the releases do.
		if !request.URL.Query().Has("watch") {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.requests = append(l.requests, request.Method+" "+request.URL.Path)
		}
	}), noPolling)
	r.Create("web", "chart: {spec: {chart: large}}", fmt.Sprintf("values: {size: %d}", size), whileWell,
		"{driftDetection: {mode: enabled}, install: {disableWait: true}, timeout: 15m}")
	testenv.Eventually(r.T, 5*patience, func() error { return same(r.Records("web"), "1:deployed") })
	r.AwaitRevision("web", 1)
	r.Await("web", "LastRun=True/Succeeded")
	r.Await("web", "Healthy=True")
	r.Await("web", "Drifted=False")
	return l
}

func (l *largeRelease) since(first int) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.requests[first:])
}

// cost counts the requests from before a touch of item-0 until the monitor has also dealt with a later one of item-1.
// It fails if any other item is read.
func (l *largeRelease) cost(touch func()) int {
	l.T.Helper()
	first := len(l.since(0))
	touch()
	l.annotate("item-1")
	requests := l.since(first)
	for _, request := range requests {
		_, item, isItem := strings.Cut(request, "/configmaps/item-")
		if isItem && item != "0" && item != "1" {
			l.T.Fatalf("an untouched object was read, among %d requests: %s", len(requests), request)
		}
	}
	return len(requests)
}

// annotate makes a harmless change, and waits until the object has been read for its health and for drift.
func (l *largeRelease) annotate(item string) {
	l.T.Helper()
	first := len(l.since(0))
	edit(l.rig, "v1/ConfigMap/"+item, fmt.Sprintf(`{"metadata": {"annotations": {"note": "%d"}}}`, first))
	testenv.Eventually(l.T, patience, func() error {
		reads := slices.DeleteFunc(l.since(first), func(r string) bool { return !strings.HasSuffix(r, "/"+item) })
		return same(len(reads) >= 2, true)
	})
}

func (l *largeRelease) awaitCorrection(attempt int) {
	l.T.Helper()
	l.Await("web", "LastRun=True/Succeeded", fmt.Sprintf("Attempt %d ", attempt))
	l.Equal("message", l.Message("item-0"), "hello")
	l.Await("web", "Drifted=False")
	l.Await("web", "Healthy=True")
}

// touchCosts returns the requests for each kind of touch.
func (l *largeRelease) touchCosts() map[string]int {
	const item = "v1/ConfigMap/item-0"
	// The first lets the install's last checks end.
	l.annotate("item-1")
	marker := l.cost(func() {})
	costs := map[string]int{}
	costs["annotation"] = l.cost(func() { l.annotate("item-0") }) - marker
	costs["unready"] = l.cost(func() {
		edit(l.rig, item, `{"data": {"sick": "yes"}}`)
		l.Await("web", "Healthy=False", "item-0")
		edit(l.rig, item, `{"data": {"sick": null}}`)
		l.Await("web", "Healthy=True")
	}) - marker
	costs["edit"] = l.cost(func() {
		edit(l.rig, item, `{"data": {"message": "tampered"}}`)
		l.awaitCorrection(2)
	}) - marker
	costs["deletion"] = l.cost(func() {
		l.Remove(item)
		l.awaitCorrection(3)
	}) - marker
	return costs
}

func checkTouchCosts(t testing.TB, size int, costs map[string]int) {
	t.Helper()
	targets := map[string]int{
		"annotation": noticeTarget, "unready": 3 * noticeTarget, "edit": correctTarget, "deletion": correctTarget,
	}
	for touch, target := range targets {
		if costs[touch] > target {
			t.Errorf("%s: %d requests among %d objects, and the target is %d", touch, costs[touch], size, target)
		}
	}
}

func TestATouchedObjectCostsTheSameInAnyRelease(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, size := range []int{3, 40} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			costs := installLarge(newRig(t), size).touchCosts()
			t.Log(costs)
			checkTouchCosts(t, size, costs)
		})
	}
}

func TestACorrectionCoversEveryObjectThatHasDrifted(t *testing.T) {
	l := installLarge(newRig(t), 12)
	l.Edit("web", "driftDetection: {mode: warn}")
	l.AwaitObserved("web")
	edit(l.rig, "v1/ConfigMap/item-10", `{"data": {"message": "tampered"}}`)
	l.Await("web", "Drifted=True", "item-10 is modified")
	l.Remove("v1/ConfigMap/item-0")
	l.Await("web", "Drifted=True", "item-0 is missing", "item-10 is modified")
	edit(l.rig, "v1/ConfigMap/item-5", `{"data": {"message": "tampered"}}`)
	l.Await("web", "Drifted=True", "item-0 is missing", "item-10 is modified", "item-5 is modified")
	edit(l.rig, "v1/ConfigMap/item-5", `{"data": {"message": "hello"}}`)
	l.Until("web", "no word of item-5", func(hr *helmv2.HelmRelease) bool {
		return !strings.Contains(fmt.Sprint(hr.Status.Conditions), "item-5")
	})

	l.Edit("web", "driftDetection: {mode: enabled}")
	l.awaitCorrection(2)
	l.Equal("message", l.Message("item-10"), "hello")
	runs := l.ReleaseRuns("web")
	l.Equal("the run's objects", *runs[len(runs)-1].Spec.Cause.Drifted, "{1 [0 10]}")
}

// Such a run has not rendered the chart, so it has put nothing before the gate or the pre-flight.
func TestACorrectionMakesNoRevisionThatHasBecomeDueMeanwhile(t *testing.T) {
	r := newRig(t)
	var armed atomic.Bool
	start(spy(r, func(request *http.Request) {
		locks := request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/leases")
		if locks && armed.CompareAndSwap(true, false) {
			r.Remove("v1/Secret/sh.helm.release.v1.web.v1")
		}
	}), noPolling, "--min-retry-delay=100ms")
	r.Create("web", "driftDetection: {mode: enabled}")
	r.Await("web", "LastRun=True/Succeeded")
	armed.Store(true)
	tamper(r)
	awaitCorrected(r, 3)
	runs := r.ReleaseRuns("web")
	r.Equal("what the correction did", len(runs[1].Status.Results), 0)
	r.Equal("what the next run did", runs[2].Status.Action, "install")
}

// BenchmarkTouchedObject counts the controller's requests, with those of the run, when one object is touched.
func BenchmarkTouchedObject(b *testing.B) {
	for _, size := range []int{200, 2000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				costs := installLarge(benchmarkRig(b), size).touchCosts()
				b.ReportMetric(0, "ns/op")
				for touch, requests := range costs {
					b.ReportMetric(float64(requests), "requests/"+touch)
				}
				checkTouchCosts(b, size, costs)
			}
		})
	}
}
