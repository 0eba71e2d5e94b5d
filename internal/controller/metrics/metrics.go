// Package metrics is what the controller tells Prometheus. The names and labels are promised.
package metrics

import (
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/notify"
	"github.com/helmrun/helmrun/internal/release/status"
)

// Metrics is one controller's.
type Metrics struct {
	registry *prometheus.Registry

	runs, polls, posts    *prometheus.CounterVec
	checks                *prometheus.CounterVec
	runTime, pollTime     *prometheus.HistogramVec
	pruned, cleanupErrors *prometheus.CounterVec

	// Drifts counts the times that drift was reported.
	Drifts prometheus.Counter
	// Orphans is how many orphaned releases the last clean-up left.
	Orphans prometheus.Gauge
}

// Garbage is a kind of thing that clean-up removes.
type Garbage string

// What clean-up removes.
const (
	Runs     Garbage = "run"
	Leases   Garbage = "lease"
	Releases Garbage = "release"
)

const (
	succeeded = "succeeded"
	failed    = "failed"
)

// New returns the metrics of a controller with these engines, whose state is read from live at each scrape.
func New(engines []string, live Live) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(live)
	auto := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		registry: registry,
		runs:     counter("helmrun_runs_total", "The controller's runs that have ended.", "engine", "outcome"),
		polls:    counter("helmrun_source_polls_total", "Polls of a source for one chart.", "kind", "outcome"),
		posts:    counter("helmrun_event_posts_total", "Events that the controller had for --events-addr.", "outcome"),
		checks:   counter("helmrun_metric_checks_total", "Revisions that their MetricChecks have judged.", "outcome"),
		pruned: counter(
			"helmrun_cleanup_removed_total",
			"Runs, Leases and orphaned releases that were removed.",
			"kind",
		),
		cleanupErrors: counter(
			"helmrun_cleanup_errors_total",
			"Failures to look for or remove runs, Leases and orphaned releases.",
			"kind",
		),
		runTime: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "helmrun_run_duration_seconds", Help: "Time from the start of a run to its outcome.",
			Buckets: []float64{0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600},
		}, []string{"engine", "outcome"}),
		pollTime: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "helmrun_source_poll_duration_seconds", Help: "Time that a poll took.",
			Buckets: []float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60},
		}, []string{"kind"}),
		Drifts: auto.NewCounter(
			prometheus.CounterOpts{
				Name: "helmrun_drift_detections_total",
				Help: "Times that drift was reported in a release.",
			},
		),
		Orphans: auto.NewGauge(
			prometheus.GaugeOpts{
				Name: "helmrun_orphaned_releases",
				Help: "Helm releases whose HelmRelease is gone or names another.",
			},
		),
	}
	// A series that begins at 1 shows no increase.
	for _, engine := range engines {
		ended := []v1alpha1.RunPhase{
			v1alpha1.RunSucceeded, v1alpha1.RunFailed, v1alpha1.RunBlocked, v1alpha1.RunPreempted, v1alpha1.RunAborted,
		}
		for _, phase := range ended {
			m.runs.WithLabelValues(engine, outcomeOf(phase))
			m.runTime.WithLabelValues(engine, outcomeOf(phase))
		}
	}
	for _, outcome := range []notify.Outcome{notify.Delivered, notify.Duplicate, notify.Failed, notify.Dropped} {
		m.posts.WithLabelValues(string(outcome))
	}
	m.checks.WithLabelValues(succeeded)
	m.checks.WithLabelValues(failed)
	for _, kind := range []Garbage{Runs, Leases, Releases} {
		m.Removed(kind, 0)
		m.cleanupErrors.WithLabelValues(string(kind))
	}
	return m
}

func outcomeOf(phase v1alpha1.RunPhase) string { return strings.ToLower(string(phase)) }

// Handler serves these metrics, with those of the Go runtime, the API client and the work queue.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(
		prometheus.Gatherers{ctrlmetrics.Registry, m.registry},
		promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError},
	)
}

// RunEnded counts a run whose phase is final.
func (m *Metrics) RunEnded(run status.Run, took time.Duration) {
	m.runs.WithLabelValues(run.Engine, outcomeOf(run.Phase)).Inc()
	m.runTime.WithLabelValues(run.Engine, outcomeOf(run.Phase)).Observe(took.Seconds())
}

// Polled counts a poll of a source of that kind.
func (m *Metrics) Polled(kind string, took time.Duration, err error) {
	good, bad := m.polls.WithLabelValues(kind, succeeded), m.polls.WithLabelValues(kind, failed)
	if err == nil {
		good.Inc()
	} else {
		bad.Inc()
	}
	m.pollTime.WithLabelValues(kind).Observe(took.Seconds())
}

// Checked counts the verdict of a revision's MetricChecks.
func (m *Metrics) Checked(passed bool) {
	outcome := failed
	if passed {
		outcome = succeeded
	}
	m.checks.WithLabelValues(outcome).Inc()
}

// Posted counts an event for --events-addr.
func (m *Metrics) Posted(outcome notify.Outcome) { m.posts.WithLabelValues(string(outcome)).Inc() }

// Removed counts what clean-up has removed.
func (m *Metrics) Removed(kind Garbage, n int) {
	m.pruned.WithLabelValues(string(kind)).Add(float64(n))
}

// CleanupFailed counts a failure of clean-up.
func (m *Metrics) CleanupFailed(kind Garbage) { m.cleanupErrors.WithLabelValues(string(kind)).Inc() }
