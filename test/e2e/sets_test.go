package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// The chart's own roles and a real garbage collector are what the tests on a bare API server lack.
func TestASetRollsOutInWavesOnTekton(t *testing.T) {
	testenv.Slow(t)
	onTekton(t, func(r *rig) {
		const set = "helmrun.dev/v1alpha1/HelmReleaseSet/web"
		kubeconfig, err := os.ReadFile(r.Kubeconfig)
		r.Must(err)
		r.Apply(
			fmt.Sprintf(
				"{apiVersion: v1, kind: Secret, metadata: {name: far, labels: {helmrun.dev/cluster: far}}, "+
					"stringData: {value: %q}}",
				kubeconfig,
			),
		)
		r.Secret("login", map[string][]byte{"password": []byte("first-password")})
		r.Apply(`{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: web}, spec: {
			template: {metadata: {annotations: {helmrun.dev/engine: tekton}},
				spec: {interval: 10m, chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}},
					valuesFrom: [{kind: Secret, name: login, valuesKey: password, targetPath: password}]}},
			valuesExpr: "{'message': cluster.name}",
			targets: [{name: canary, local: true}, {name: prod, clusterSelector: {}, overrides: {releaseName: far}}]}}`)
		testenv.Eventually(r.T, releasetest.Patience, func() error {
			told := fmt.Sprint(r.Field(set, "status", "conditions"))
			if !strings.Contains(told, "message:2 of 2 clusters are ready on version 1.0.0") {
				return fmt.Errorf("the set is not ready: %s", told)
			}
			return nil
		})
		canary, prod := r.Get("web-local"), r.Get("web-far")
		r.Equal(
			"messages and engines",
			[]any{
				r.Message("web"),
				r.Message("far"),
				releasetest.LastRun(canary).Engine,
				releasetest.LastRun(prod).Engine,
			},
			"[local far tekton tekton]",
		)
		if healthy := status.HealthOf(canary).Since; prod.CreationTimestamp.Time.Before(healthy) {
			r.T.Errorf("prod was begun at %s, before the canary was healthy at %s", prod.CreationTimestamp, healthy)
		}
		snapshot := "v1/Secret/" + releaseset.SnapshotsOf(prod)["Secret/login"]
		r.Equal("what the snapshot is of",
			r.Field(snapshot, "metadata", "annotations", v1alpha1.SnapshotOfAnnotation), "login")
		r.Remove(set)
		r.AwaitGone(set)
		r.AwaitGone(snapshot)
		r.Equal("records", r.Records("web")+r.Records("far"), "")
	})
}
