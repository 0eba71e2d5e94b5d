package helmrelease_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// metricsAddress returns one that was free a moment ago.
func metricsAddress(r *rig) string {
	r.T.Helper()
	listener, err := new(net.ListenConfig).Listen(r.T.Context(), "tcp", "127.0.0.1:0")
	r.Must(err)
	r.Must(listener.Close())
	return listener.Addr().String()
}

// awaitMetrics waits until each text is a line of the page, or with a leading ! is nowhere in it. It returns the page.
func awaitMetrics(r *rig, address string, texts ...string) (page string) {
	r.T.Helper()
	testenv.Eventually(r.T, releasetest.Patience, func() error {
		request, err := http.NewRequestWithContext(r.T.Context(), http.MethodGet, "http://"+address+"/metrics",
			http.NoBody)
		r.Must(err)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		page = string(body)
		for _, text := range texts {
			text, absent := strings.CutPrefix(r.Expand(text), "!")
			if absent && strings.Contains(page, text) || !absent && !strings.Contains(page, "\n"+text+"\n") {
				return fmt.Errorf("want %s (absent: %t) in:\n%s",
					text, absent, strings.Join(regexp.MustCompile(`(?m)^helmrun_.*`).FindAllString(page, -1), "\n"))
			}
		}
		return err
	})
	return page
}

func TestMetrics(t *testing.T) {
	r := newRig(t)
	served := metricsAddress(r)
	start(r, "--metrics-addr="+served, "--max-runs=1", "--watch-label-selector=!other")
	r.CreateWith("theirs", "labels: {other: x}")
	r.Create("web", gated)
	r.AwaitRecords("web", "1:pending-install")
	r.CreateWith("bad", pastThePreflight,
		`values: {objects: {bad: "{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name} }"}}`)
	awaitMetrics(r, served, "helmrun_runs_live 1", "helmrun_runs_queued 1", "helmrun_runs_limit 1",
		`helmrun_runs_total{engine="local",outcome="succeeded"} 0`)

	open(r, "web")
	r.AwaitRevision("web", 1)
	r.Await("bad", "Stalled=True")
	r.Create("lost", "chart: {spec: {chart: absent}}")
	r.Await("lost", "Ready=False")
	r.Window("w", "type: Deny, until: 2100-01-01T00:00:00Z, selector: {matchLabels: {frozen: x}}")
	r.Create("paused", "suspend: true")
	r.PatchStatus(
		"theirs",
		`conditions: [{type: Ready, status: "True", reason: Theirs, `+
			`message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}]`,
	)
	r.Create("drifted", "driftDetection: {mode: warn}")
	r.AwaitRevision("drifted", 1)
	r.CreateWith("frozen", "labels: {frozen: x}")
	r.Await("frozen", windowClosed)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: drifted}, data: {message: edited}}")
	page := awaitMetrics(
		r,
		served,
		`helmrun_release_condition{name="web",namespace="$NS",reason="InstallSucceeded",status="True",type="Ready"} 1`,
		`helmrun_release_condition{name="bad",namespace="$NS",reason="RetriesExceeded",status="True",type="Stalled"} 1`,
		`helmrun_release_suspended{name="paused",namespace="$NS"} 1`,
		`helmrun_release_suspended{name="web",namespace="$NS"} 0`,
		`helmrun_release_waiting{for="Suspension",name="paused",namespace="$NS",object=""} 1`,
		`helmrun_release_drifted{name="drifted",namespace="$NS"} 1`,
		"helmrun_drift_detections_total 1",
		`helmrun_runs_total{engine="local",outcome="succeeded"} 2`,
		`helmrun_runs_total{engine="local",outcome="failed"} 1`,
		`helmrun_run_duration_seconds_count{engine="local",outcome="succeeded"} 2`,
		"helmrun_runs_live 0",
		"helmrun_runs_queued 0",
		`!name="theirs"`,
		`!helmrun_source_polls_total{kind="HelmRepository",outcome="succeeded"} 0`,
		`!helmrun_source_polls_total{kind="HelmRepository",outcome="failed"} 0`,
		`!helmrun_run_duration_seconds_sum{engine="local",outcome="succeeded"} 0`+"\n",
	)

	for _, file := range []string{
		"deploy/helmrun/monitoring/alerts.yaml", "deploy/helmrun/monitoring/dashboard.json",
		"docs/reference/monitoring.md",
	} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), file))
		r.Must(err)
		named := regexp.MustCompile(`\bhelmrun_\w+`).FindAllString(string(text), -1)
		if len(named) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, name := range named {
			if !strings.Contains(page, "# TYPE "+name+" ") && !strings.Contains(page, "\n"+name+"{") {
				t.Errorf("%s names %s, which the controller does not serve", file, name)
			}
		}
	}

	r.Delete("web")
	awaitMetrics(r, served, `!name="web"`, `helmrun_runs_total{engine="local",outcome="succeeded"} 3`)
}
