package cli_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestApplyInstallsOnceAndThenUpgrades(t *testing.T) {
	r := bareRig(t)
	r.apply(release("web")).want(0, "+ ConfigMap "+r.namespace+"/web-app", "/web installed app@1.0.0 1")
	r.apply(release("web")).want(0, "/web unchanged app@1.0.0 1")
	r.wantRevisions("web", "deployed")

	r.charts.Add(chart("1.1.0"))
	r.apply(release("web", "values: {message: again}")).
		want(0, "~ data.message: hello -> again", "/web upgraded app@1.1.0 2")
	r.wantMessage("web", "again")
}

func TestApplyReadsFilesThenTheClusterAndCreatesNeither(t *testing.T) {
	r := bareRig(t)
	registry := testserver.NewRegistry(t, testserver.Options{})
	registry.Push("charts", chart("2.0.0"))
	r.create(
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: live}, data: {values.yaml: 'message: from the cluster'}}",
	)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.yaml": join(release("a", fromSecret), secretValues("message: "+canary),
			"{apiVersion: v1, kind: Service, metadata: {name: other}}"),
		"b.yml": join(r.source(),
			"{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: app}, "+
				"spec: {interval: 1h, insecure: true, ref: {tag: 2.0.0}, "+
				"url: 'oci://"+registry.Address+"/charts/app'}}"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	stdin := "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: b}, " +
		"spec: {interval: 1h, chartRef: {kind: OCIRepository, name: app}, valuesFrom: [{kind: ConfigMap, name: live}]}}"
	r.run(t.Context(), stdin, "apply", "-o", "json", "-f", dir+"/a.yaml", dir+"/b.yml", "-").
		want(0, "a.yaml:5: skipped Service other").
		wantColumn("releases", "outcome", "installed installed").
		wantColumn("releases", "chartVersion", "1.0.0 2.0.0")
	r.wantMessage("a", canary)
	r.wantMessage("b", "from the cluster")
	for name, object := range map[string]client.Object{"values": &corev1.Secret{}, "other": &corev1.Service{}} {
		err := r.client.Get(t.Context(), client.ObjectKey{Namespace: r.namespace, Name: name}, object)
		if !apierrors.IsNotFound(err) {
			t.Errorf("%T %s was created: %v", object, name, err)
		}
	}
	r.apply(release("a", fromSecret), secretValues("message: new-"+canary)).want(0, "~ data.message", "/a upgraded")
}

func TestApplyGoesInOrderAndAFailureSkipsOnlyItsDependents(t *testing.T) {
	r := bareRig(t)
	sameChart := `readyExpr: "dep.status.history[0].chartVersion == '1.0.0' && ` +
		`dep.status.observedGeneration == dep.metadata.generation"`
	r.run(t.Context(), join(r.source(), secretValues("fail: "+canary),
		release("web", "dependsOn: [{name: db, "+sameChart+"}]"),
		release("grandchild", "dependsOn: [{name: child}]"),
		release("child", "dependsOn: [{name: broken}]"),
		release("broken", fromSecret),
		release("db"),
		release("picky", "dependsOn: [{name: db, readyExpr: 'dep.status.history[0].version > 5'}]"),
		release("lonely", "dependsOn: [{name: elsewhere}]"),
	), "apply", "-f", "-", "-o", "json").
		want(1, "/broken failed", "according to its readyExpr", "/elsewhere is neither in the files nor in the cluster",
			"5 of 7 releases").
		wantColumn("releases", "name", "db web broken child grandchild picky lonely").
		wantColumn("releases", "outcome", "installed installed failed skipped skipped failed failed")
	r.wantRevisions("child", "")
	r.wantRevisions("picky", "")
}

func TestApplyLooksForADependencyInTheCluster(t *testing.T) {
	r := fluxRig(t)
	r.create(release("idle"))
	r.manage("db")
	r.helmrun("reconcile", "db", "--wait").want(0)
	r.apply(release("web", "dependsOn: [{name: db}]"), release("blocked", "dependsOn: [{name: idle}]")).
		want(1, "/web installed", "/idle' is not ready")
	r.apply(release("db")).want(1, "belongs to HelmRelease "+r.namespace+"/db")
	r.applyOverOwner(release("db")).want(0, "its controller will undo", "/db unchanged")
}

func TestApplyLeavesASuspendedReleaseAlone(t *testing.T) {
	r := bareRig(t)
	suspended := release("db", "suspend: true", "values: {message: changed}")
	web := release("web", "dependsOn: [{name: db}]")
	r.apply(suspended, web).want(1, "/db suspended", "/db' is not ready")
	r.wantRevisions("db", "")
	r.apply(release("db")).want(0)
	r.apply(suspended, web).want(0, "spec.suspend is true", "/web installed")
	r.wantMessage("db", "hello")
}

func TestApplyRefusesBadInputBeforeItChangesAnything(t *testing.T) {
	r := bareRig(t)
	good := release("good")
	r.apply(good, release("a", "dependsOn: [{name: b}]"), release("b", "dependsOn: [{name: a}]")).
		want(2, "standard input:3", strings.ReplaceAll("cycle: NS/a -> NS/b -> NS/a", "NS", r.namespace))
	r.apply(good, release("a", "timout: 1m")).want(2, "standard input:3", "Did you mean timeout?")
	r.apply().want(2, "no HelmRelease")
	r.run(t.Context(), strings.Replace(good, "{name: good", "{namespace: prod, name: good", 1), "apply", "-f", "-",
		"-n", r.namespace).
		want(2, "is in namespace prod, but --namespace is")
	r.wantRevisions("good", "")
}

func TestApplySaysWhatIsMissingOrTooLarge(t *testing.T) {
	r := bareRig(t)
	r.run(t.Context(), release("web"), "apply", "-f", "-").
		want(1, "HelmRepository "+r.namespace+"/charts is neither in the files nor in the cluster")
	r.apply(release("web", fromSecret)).
		want(1, "Secret "+r.namespace+"/values is neither in the files nor in the cluster")
	for _, flag := range []string{"--max-chart-size", "--max-values-size"} {
		r.run(t.Context(), join(r.source(), release("web", "values: {message: a long message}")), "apply", "-f", "-",
			flag, "10").
			want(1, flag)
	}
	r.wantRevisions("web", "")
}

func TestApplyRemediatesAFailedUpgrade(t *testing.T) {
	r := bareRig(t)
	r.apply(release("web")).want(0)
	r.apply(release("web", "values: {stuck: true, message: bad}",
		"upgrade: {timeout: 1s, remediation: {remediateLastFailure: true}}")).
		want(1, "/web failed app@1.0.0 3", "Helm upgrade failed", "Helm rollback succeeded")
	r.wantMessage("web", "hello")
}

func TestAnInterruptedApplyLeavesNothingStuck(t *testing.T) {
	r := bareRig(t)
	ctx, interrupt := context.WithCancel(t.Context())
	ended := make(chan outcome, 1)
	go func() {
		ended <- r.run(ctx, join(r.source(), release("web", "values: {stuck: true}"), release("next")), "apply", "-f",
			"-")
	}()
	testenv.Eventually(t, patience, func() error {
		if r.revisions("web") != "pending-install" {
			return errors.New("the install has not begun")
		}
		return nil
	})
	interrupt()
	(<-ended).want(1, "Helm install was interrupted", "/next skipped")
	r.wantRevisions("web", "failed")
	var leases coordinationv1.LeaseList
	err := r.client.List(t.Context(), &leases, client.InNamespace(r.namespace))
	if err != nil || len(leases.Items) > 0 {
		t.Errorf("%d locks are left: %v", len(leases.Items), err)
	}
	r.apply(release("web")).want(0, "/web installed")
}
