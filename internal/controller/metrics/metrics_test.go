package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmrun/helmrun/internal/controller/metrics"
)

func scraper(tb testing.TB, releases int, leads bool) func() string {
	tb.Helper()
	state := metrics.State{Releases: make([]helmv2.HelmRelease, releases)}
	for i := range state.Releases {
		hr := &state.Releases[i]
		hr.Namespace, hr.Name = "shop", fmt.Sprint("web-", i)
		for _, kind := range []string{"Ready", "Released", "LastRun", "Healthy", "Drifted"} {
			hr.Status.Conditions = append(
				hr.Status.Conditions,
				metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: "Succeeded"},
			)
		}
	}
	handler := metrics.New([]string{"local"}, func() (metrics.State, bool) { return state, leads }).Handler()
	return func() string {
		page := httptest.NewRecorder()
		handler.ServeHTTP(page, httptest.NewRequestWithContext(tb.Context(), http.MethodGet, "/metrics", http.NoBody))
		return page.Body.String()
	}
}

// The alert for a controller that is down rests on this.
func TestOnlyTheLeaderReportsReleasesAndTheQueue(t *testing.T) {
	for _, leads := range []bool{true, false} {
		page := scraper(t, 1, leads)()
		for _, name := range []string{"helmrun_release_condition", "helmrun_runs_limit"} {
			if strings.Contains(page, name) != leads {
				t.Errorf("leads is %t, and whether %s is served is not", leads, name)
			}
		}
	}
}

func BenchmarkScrapeAThousandReleases(b *testing.B) {
	scrape := scraper(b, 1000, true)
	b.ReportAllocs()
	for b.Loop() {
		scrape()
	}
}
