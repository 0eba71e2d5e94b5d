package releasetest

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// ErrorRate is the query of a release's share of failed requests, over a range that outlasts a busy machine's pauses.
const ErrorRate = `(sum(rate(errors_total{namespace="$namespace",release="$release"}[30s])) or vector(0)) / ` +
	`sum(rate(requests_total{namespace="$namespace",release="$release"}[30s]))`

// Faulty is the value message with which a release of App fails half of its requests.
const Faulty = "faulty"

// Prometheus is a real one.
type Prometheus struct {
	URL string
	// Stop returns when it is down.
	Stop func()
}

// StartPrometheus runs a Prometheus on host, or on loopback, that scrapes target. target may be nil.
func StartPrometheus(t testing.TB, host string, target http.Handler) *Prometheus {
	t.Helper()
	dir, config := t.TempDir(), "{}"
	if target != nil {
		config = fmt.Sprintf(
			"scrape_configs: [{job_name: app, scrape_interval: 500ms, static_configs: [{targets: [%q]}]}]",
			testserver.Serve(t, testserver.Options{}, target).Address)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))
	program := testenv.Program(t, toolbox.Prometheus)
	log, err := os.Create(filepath.Join(dir, "log"))
	must(err)
	defer log.Close()
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), "0"))
	must(err)
	must(free.Close())

	ctx, kill := context.WithCancel(t.Context())
	command := exec.CommandContext(ctx, program, "--web.listen-address="+free.Addr().String())
	command.Dir, command.Stderr = dir, log
	p := &Prometheus{URL: "http://" + free.Addr().String(), Stop: sync.OnceFunc(func() {
		kill()
		// It has been killed, which is all that the error says.
		_ = command.Wait()
	})}
	t.Cleanup(p.Stop)
	must(command.Start())
	p.await(t, "vector(1)", log.Name())
	return p
}

// await waits until a query gives a series.
func (p *Prometheus) await(t testing.TB, query, log string) {
	t.Helper()
	testenv.Eventually(t, Patience, func() error {
		connection, err := api.NewClient(api.Config{Address: p.URL})
		if err != nil {
			return err
		}
		value, _, err := promv1.NewAPI(connection).Query(t.Context(), query, time.Time{})
		if series, _ := value.(model.Vector); len(series) == 0 {
			return fmt.Errorf("the query %s gives %v: %w\n%s", query, value, err, testenv.LogTail(log))
		}
		return nil
	})
}

// Monitor sends make-believe requests to releases of App, and has a Prometheus scrape the counts.
// They fail while the release's ConfigMap, as it is in the cluster, has the message Faulty.
func (r *Rig) Monitor(releases ...string) *Prometheus {
	r.T.Helper()
	registry := prometheus.NewRegistry()
	counter := func(name string) *prometheus.CounterVec {
		counts := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name}, []string{"namespace", "release"})
		registry.MustRegister(counts)
		return counts
	}
	requests, failures := counter("requests_total"), counter("errors_total")
	var traffic sync.WaitGroup
	r.T.Cleanup(traffic.Wait)
	traffic.Go(func() {
		wait.UntilWithContext(r.T.Context(), func(ctx context.Context) {
			for _, release := range releases {
				var app corev1.ConfigMap
				err := r.Client.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: release}, &app)
				requests.WithLabelValues(r.Namespace, release).Add(10)
				if err == nil && app.Data["message"] == Faulty {
					failures.WithLabelValues(r.Namespace, release).Add(5)
				}
			}
		}, 250*time.Millisecond)
	})
	p := StartPrometheus(r.T, r.Host, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	p.await(r.T, fmt.Sprintf("count(rate(requests_total[30s]) > 0) == %d", len(releases)), os.DevNull)
	return p
}

// MetricCheck applies one of that name, with each part of a spec merged over a query of the server at address.
func (r *Rig) MetricCheck(name, address, query string, spec ...string) {
	r.T.Helper()
	base := fmt.Sprintf(`{prometheus: {address: %q, query: %q}, max: "0.01", count: 1, interval: 100ms}`,
		address, query)
	r.Apply(fmt.Sprintf(`{apiVersion: helmrun.dev/v1alpha1, kind: MetricCheck, metadata: {name: %s}, spec: %s}`,
		name, r.toJSON(append([]string{base}, spec...)...)))
}
