package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const (
	alerts     = chart + "/monitoring/alerts.yaml"
	alertTests = "testdata/alerts_test.yaml"
	dashboard  = chart + "/monitoring/dashboard.json"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), testenv.Program(t, toolbox.Promtool), args...).
		CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	promtool(t, "check", "rules", alerts)
	promtool(t, "test", "rules", alertTests)

	tests := string(must(os.ReadFile(alertTests)))
	for line := range strings.Lines(string(must(os.ReadFile(alerts)))) {
		_, name, ok := strings.Cut(line, "- alert: ")
		if ok && !strings.Contains(tests, "alertname: "+name+"        exp_alerts:") {
			t.Errorf("no test makes %s fire", strings.TrimSpace(name))
		}
	}
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	t.Parallel()
	var board struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal(must(os.ReadFile(dashboard)), &board); err != nil {
		t.Fatal(err)
	}
	var rules []map[string]string
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			rules = append(
				rules,
				map[string]string{
					"record": fmt.Sprint("query", len(rules)),
					"expr":   strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"),
				},
			)
		}
	}
	if len(rules) < len(board.Panels) || len(rules) == 0 {
		t.Fatalf("%d panels have %d queries", len(board.Panels), len(rules))
	}
	path := filepath.Join(t.TempDir(), "queries.yaml")
	err := os.WriteFile(
		path,
		must(yaml.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})),
		0o600,
	)
	if err != nil {
		t.Fatal(err)
	}
	promtool(t, "check", "rules", path)
}

func TestMonitoringObjects(t *testing.T) {
	t.Parallel()
	plain := render(t)
	for _, key := range []string{"ServiceMonitor/helmrun", "PrometheusRule/helmrun", "ConfigMap/helmrun-dashboard"} {
		if plain[key] != nil {
			t.Errorf("%s is there though nobody asked", key)
		}
	}
	service, pod := get[corev1.Service](t, plain, "Service/helmrun-metrics"), controllerPod(t, plain)
	serves := slices.ContainsFunc(
		pod.Spec.Containers[0].Ports,
		func(port corev1.ContainerPort) bool { return port.Name == service.Spec.Ports[0].TargetPort.StrVal },
	)
	if !serves || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
		t.Errorf("the Service does not lead to the controller: %+v", service.Spec)
	}

	all := render(
		t,
		"--set=monitoring.serviceMonitor=true,monitoring.prometheusRule=true,"+
			"monitoring.dashboard=true,monitoring.labels.release=prom",
	)
	selector, _, _ := unstructured.NestedStringMap(all["ServiceMonitor/helmrun"], "spec", "selector", "matchLabels")
	if len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(service.Labels)) {
		t.Errorf("the ServiceMonitor selects %v, and the Service has %v", selector, service.Labels)
	}
	var rules any
	if err := yaml.Unmarshal(must(os.ReadFile(alerts)), &rules); err != nil {
		t.Fatal(err)
	}
	rule := unstructured.Unstructured{Object: all["PrometheusRule/helmrun"]}
	if diff := cmp.Diff(rules, rule.Object["spec"]); diff != "" || rule.GetLabels()["release"] != "prom" {
		t.Errorf("the PrometheusRule has the labels %v, and differs from the file:\n%s", rule.GetLabels(), diff)
	}
	board := get[corev1.ConfigMap](t, all, "ConfigMap/helmrun-dashboard")
	if board.Data["helmrun.json"] != string(must(os.ReadFile(dashboard))) || board.Labels["grafana_dashboard"] != "1" {
		t.Errorf("the dashboard's ConfigMap has the labels %v, or differs from the file", board.Labels)
	}
}

func TestCleanupAndEventValuesReachTheController(t *testing.T) {
	t.Parallel()
	const address = "http://notification-controller.flux-system.svc.cluster.local./"
	objects := render(
		t,
		"--set=cleanup.keepSucceededRuns=0,cleanup.keepFailedRuns=-1,"+
			"cleanup.deleteOrphans=true,cleanup.orphanGrace=1h,eventsAddr="+address,
	)
	args := controllerPod(t, objects).Spec.Containers[0].Args
	for _, want := range []string{"--keep-succeeded-runs=0", "--keep-failed-runs=-1", "--delete-orphans=true",
		"--orphan-grace=1h", "--cleanup-interval=1m"} {
		if !slices.Contains(args, want) {
			t.Errorf("no %s in %q", want, args)
		}
	}
	if got := get[corev1.ConfigMap](t, objects, "ConfigMap/helmrun-env").Data["HELMRUN_EVENTS_ADDR"]; got != address {
		t.Errorf("the controller and the steps are given the address %q", got)
	}
}
