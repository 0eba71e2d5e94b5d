package helmrelease_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/helmrun/helmrun/internal/run/engine/local"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// preflightTarget is the most, in percent, that the pre-flight may take of an upgrade's time.
const preflightTarget = 15

// stopwatch reads a local run's times off its log. The pre-flight's line comes straight after the diff.
type stopwatch struct {
	mu        sync.Mutex
	previous  time.Time
	preflight time.Duration
	// ended gets the time of the status step's last line, which follows its write of Ready.
	ended chan time.Time
}

func (s *stopwatch) Init(logr.RuntimeInfo)          {}
func (s *stopwatch) Enabled(int) bool               { return true }
func (s *stopwatch) Error(error, string, ...any)    {}
func (s *stopwatch) WithValues(...any) logr.LogSink { return s }
func (s *stopwatch) WithName(string) logr.LogSink   { return s }

func (s *stopwatch) Info(_ int, _ string, pairs ...any) {
	fields := map[any]any{}
	for i := 0; i+1 < len(pairs); i += 2 {
		fields[pairs[i]] = pairs[i+1]
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch fields[local.TopicKey] {
	case "diff":
		s.previous = time.Now()
	case "preflight":
		s.preflight += time.Since(s.previous)
		s.previous = time.Now()
	case "status":
		s.ended <- time.Now()
	}
}

// hundredObjects are 20 services of five objects each. The value message goes into the images of the first few,
// and with everywhere into a label of every object, as a chart's version does.
func hundredObjects(images int, everywhere bool) string {
	var objects []string
	for i := range 20 {
		name, image := fmt.Sprint("app-", i), "app"
		if i < images {
			image = "'app:{{ .Values.message }}'"
		}
		objects = append(
			objects,
			strings.Replace(releasetest.Deployment(name, "ports: [{containerPort: 80}],"), "image: app",
				"image: "+image, 1),
			"{apiVersion: v1, kind: Service, metadata: {name: "+name+"}, "+
				"spec: {selector: {app: "+name+"}, ports: [{port: 80}]}}",
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: "+name+"}}",
			"{apiVersion: v1, kind: Secret, metadata: {name: "+name+"}, stringData: {password: open-sesame}}",
			configMap(name, "data: {level: info},"),
		)
	}
	// The chart has one ConfigMap of its own.
	objects = objects[:len(objects)-1]
	for i, object := range objects {
		if everywhere {
			objects[i] = strings.Replace(object, "metadata: {",
				"metadata: {labels: {version: '{{ .Values.message }}'}, ", 1)
		}
	}
	return having(objects...)
}

// BenchmarkPreflight times upgrades from the edit of the HelmRelease to Ready. No pod is awaited, so this is the
// largest share that the pre-flight can have.
func BenchmarkPreflight(b *testing.B) {
	for _, load := range []struct{ name, objects string }{
		{"one image changes", hundredObjects(1, false)},
		{"every object changes", hundredObjects(20, true)},
	} {
		b.Run(load.name, func(b *testing.B) {
			server := testenv.Shared(b)
			r := releasetest.New(b, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig})
			setPolicy(r, trustAll)
			watch := &stopwatch{ended: make(chan time.Time, 1)}
			startLogging(r, logr.New(watch))
			r.Create("web", `healthCheckExprs: [{apiVersion: apps/v1, kind: Deployment, current: "true"}]`,
				load.objects)
			<-watch.ended
			r.AwaitRevision("web", 1)
			watch.preflight = 0
			var upgrades time.Duration
			for revision := 2; b.Loop(); revision++ {
				began := time.Now()
				r.Edit("web", fmt.Sprintf("values: {message: v%d}", revision))
				upgrades += (<-watch.ended).Sub(began)
				r.AwaitRevision("web", revision)
				// The monitor's look at the new revision is no part of the next upgrade.
				r.Await("web", "Healthy=True", fmt.Sprintf("Revision %d:", revision))
			}
			share := 100 * watch.preflight.Seconds() / upgrades.Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(upgrades.Milliseconds())/float64(b.N), "upgrade-ms")
			b.ReportMetric(float64(watch.preflight.Milliseconds())/float64(b.N), "preflight-ms")
			b.ReportMetric(share, "percent")
			if share > preflightTarget {
				b.Errorf("the pre-flight takes %.1f%% of the upgrade, and the target is at most %d%%",
					share, preflightTarget)
			}
		})
	}
}
