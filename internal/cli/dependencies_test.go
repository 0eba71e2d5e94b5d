package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

// waitingFor gives a HelmRelease the annotation that lists objects to wait for.
func waitingFor(release, list string) string {
	return strings.Replace(release, "metadata: {",
		fmt.Sprintf("metadata: {annotations: {helmrun.dev/depends-on: %q}, ", list), 1)
}

func TestApplyWaitsForObjects(t *testing.T) {
	r := bareRig(t)
	const gate = "[{apiVersion: v1, kind: ConfigMap, name: gate}]"
	r.apply(release("db"), waitingFor(release("web"), "gate")).want(2, "helmrun.dev/depends-on: it is not a list")
	r.wantRevisions("db", "")

	r.apply(waitingFor(release("web", "timeout: 1s"), gate), release("shop", "dependsOn: [{name: web}]")).
		want(1, "after 1s, which is spec.timeout, dependency ConfigMap "+r.namespace+"/gate does not exist",
			"shop skipped")
	r.wantRevisions("web", "")

	// This cluster has no HelmReleases, so db can only be the one in the files.
	both := "[{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: db}, " + gate[1:]
	done := make(chan outcome, 1)
	go func() { done <- r.apply(waitingFor(release("web"), both), release("db")) }()
	testenv.Eventually(t, patience, func() error {
		if got := r.revisions("db"); got != "deployed" {
			return fmt.Errorf("the revisions of db are %q", got)
		}
		return nil
	})
	r.wantRevisions("web", "")
	r.create("{apiVersion: v1, kind: ConfigMap, metadata: {name: gate}}")
	(<-done).want(0, "web installed")
}

func TestGraphAndRenderKnowObjectsAndSets(t *testing.T) {
	t.Parallel()
	run := func(command string, documents ...string) outcome {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "all.yaml"), []byte(join(documents...)), 0o600); err != nil {
			t.Fatal(err)
		}
		var out, err strings.Builder
		args := append(strings.Fields(command), folder, "--offline", "--cache-dir", t.TempDir())
		code := cli.Run(t.Context(), args, cli.Streams{Out: &out, Err: &err})
		return outcome{t, code, out.String(), err.String()}
	}
	const graph = "graph --inputs=false"
	run(graph, release("db"), waitingFor(release("web"), `
- {apiVersion: batch/v1, kind: Job, name: migrate}
- {apiVersion: v1, kind: Namespace, name: shop}
- {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: db}`)).
		want(0, `n2{{"Job<br>default/migrate"}} n3{{"Namespace<br>shop"}}`, "n0 ==> n1 n2 ==> n1 n3 ==> n1")
	for _, command := range []string{graph, "render"} {
		const mistake = "annotation helmrun.dev/depends-on: it is not a list"
		got := run(command, waitingFor(release("web"), "Job/migrate")).want(2, "all.yaml:1: ", mistake)
		if strings.Count(got.err, mistake) != 1 {
			t.Errorf("%s repeats itself:\n%s", command, got.err)
		}
	}

	set := func(name, selector, spec string) string {
		return "{apiVersion: helmrun.dev/v1alpha1, kind: HelmReleaseSet, metadata: {name: " + name + "}, spec: {" +
			"targets: [{name: all, clusterSelector: " + selector + "}], template: {spec: {interval: 1h, " +
			"chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}, " + spec + "}}}}"
	}
	cluster := func(name string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: " + name +
			", labels: {helmrun.dev/cluster: " + name + "}}}"
	}
	web := set("web", "{}", "dependsOn: [{name: db}]")
	run(graph, cluster("east"), cluster("west"), web, set("db", "{}", "")).want(0, "n0 ==> n2 n1 ==> n3")
	run(graph, cluster("east"), cluster("west"), web, set("db", "{matchLabels: {helmrun.dev/cluster: east}}", "")).
		want(0, "HelmReleaseSet default/db, which has no HelmRelease for cluster west")
	run(graph, cluster("east"), web, set("db", "{}", "dependsOn: [{name: web}]")).
		want(2, "cycle: default/db-east -> default/web-east -> default/db-east")
}
