package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

func TestAnErrorRateStopsASetAtItsCanary(t *testing.T) {
	testenv.Slow(t)
	mainPath(t, func(r *rig) {
		prometheus := r.Monitor("web", "far")
		r.MetricCheck("errors", prometheus.URL, releasetest.ErrorRate, "count: 3")
		kubeconfig, err := os.ReadFile(r.Kubeconfig)
		r.Must(err)
		r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: far, labels: {helmrun.dev/cluster: far}},
			stringData: {value: %q}}`, kubeconfig))
		rollOut := func(message string) {
			r.Apply(fmt.Sprintf(`{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: web}, spec: {
				template: {metadata: {annotations: {helmrun.dev/engine: %s}}, spec: {interval: 10m,
					chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}},
					upgrade: {remediation: {remediateLastFailure: true}}, values: {workload: ready, message: %s}}},
				targets: [{name: canary, local: true},
					{name: prod, clusterSelector: {}, overrides: {releaseName: far}}]}}`,
				r.Engine, message))
		}
		awaitSet := func(text string) {
			testenv.Eventually(r.T, releasetest.Patience, func() error {
				told := fmt.Sprint(r.Field("helmrun.dev/v1alpha1/HelmReleaseSet/web", "status", "conditions"))
				if !strings.Contains(told, text) {
					return fmt.Errorf("the set does not say %q: %s", text, told)
				}
				return nil
			})
		}
		rollOut("first")
		awaitSet("2 of 2 clusters are ready")
		rollOut("good")
		r.Expect(r.AwaitRevision("web-far", 2), "MetricCheckSuccess=True")

		r.MetricCheck("errors", prometheus.URL, releasetest.ErrorRate, "{count: 120, interval: 1s, failureLimit: 1}")
		rollOut(releasetest.Faulty)
		hr := r.Await("web-local", "Ready=False/MetricCheckFailed", "back to revision 2", "has 2 bad of")
		r.Expect(hr, "Released=True/UpgradeSucceeded")
		awaitSet("reason:RolloutFailed")
		run := r.AwaitReleaseRun("web-local", 3, v1alpha1.RunFailed)
		r.Equal("the run", []any{run.Spec.Engine, run.Status.Checks[0].Verdict}, []any{r.Engine, "Failed"})

		prometheus.Stop()
		rollOut("unseen")
		r.Await("web-local", "Ready=False/MetricCheckFailed", "connection refused")
		awaitSet("reason:RolloutFailed")
		r.Equal("what is deployed", []any{r.Message("web"), r.Records("far")}, "[good 1:superseded 2:deployed]")
	})
}

func TestAPodThatIsKilledDuringItsCheckHasNotPassed(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		address := releasetest.StartPrometheus(r.T, r.Host, nil).URL
		r.Create("web", "upgrade: {remediation: {remediateLastFailure: true}}")
		r.AwaitRevision("web", 1)
		r.MetricCheck("errors", address, "vector(0)", "{count: 2, interval: 1h}")
		r.Edit("web", "values: {message: unproven}")
		r.Await("web", "Ready=Unknown/AwaitingMetrics")

		r.MetricCheck("errors", address, "vector(1)")
		r.Must(r.Client.DeleteAllOf(r.T.Context(), &corev1.Pod{}, client.InNamespace(names.Namespace),
			client.MatchingLabels{names.RunNamespaceLabel: r.Namespace}, client.GracePeriodSeconds(0)))
		r.Await("web", "Ready=False/MetricCheckFailed", "back to revision 1")
		// Tekton gives the run a second pod, which takes the readings again and makes no revision of its own.
		r.Expect(r.Get("web"), "MetricCheckSuccess=False", "Readings: 1 (bad). Query: vector(1)")
		r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")
	})
}

func TestDeployTakesAMetricCheckOnArgo(t *testing.T) {
	testenv.Slow(t)
	onArgo(t, func(r *rig) {
		withoutController(r, "helm-deploy")
		check := fmt.Sprintf(`{prometheus: {address: %q, query: 'absent(up{release="$release"})'}, max: 0, count: 1}`,
			releasetest.StartPrometheus(r.T, r.Host, nil).URL)
		r.Secret("login", map[string][]byte{"token": []byte("canary-token")})
		run := submit(r, "checked", "helm-deploy", fmt.Sprintf(`arguments: {parameters: [
			{name: repo, value: %q}, {name: chart, value: app}, {name: release, value: web},
			{name: metric-check, value: %q}, {name: metric-credentials-secret, value: login},
			{name: uninstall-on-failure, value: "true"}]}`, r.Repo.URL, check))
		run.expect("Failed", `Readings: 1 (bad). Query: absent(up{release="web"})`)
		r.Equal("records", r.Records("web"), "")
	})
}
