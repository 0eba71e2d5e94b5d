package helmrelease_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/helmrun/helmrun/internal/release/status"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/testing/manual"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
)

const awaitsDependency = "Ready=False/DependencyNotReady"

// dependingOn returns the metadata of a HelmRelease that waits for objects.
func dependingOn(entries ...string) string {
	return fmt.Sprintf("annotations: {helmrun.dev/depends-on: %q}", "- {"+strings.Join(entries, "}\n- {")+"}")
}

func onJob(name string) string { return "apiVersion: batch/v1, kind: Job, name: " + name }

func TestAReleaseWaitsForAJobAndACustomResource(t *testing.T) {
	r := newRig(t)
	log := startLoggingRequests(r)
	const database = "$NS.test/v1/Database/db"
	r.CreateWith("web", dependingOn(onJob("migrate"), "apiVersion: $NS.test/v1, kind: Database, name: db"))
	r.Create("shop", "dependsOn: [{name: web}]")

	r.Await("web", awaitsDependency, "dependency Job $NS/migrate does not exist")
	r.Apply(releasetest.Job("migrate"))
	hr := r.Await("web", awaitsDependency, "dependency Job $NS/migrate has not finished")
	r.Equal("the wait", status.Waiting(hr), "Dependency Job $NS/migrate")
	r.Equal("the dependent's wait", status.Waiting(r.Await("shop", awaitsDependency)), "Dependency $NS/web")
	r.AwaitEvent("web", "Normal DependencyNotReady dependency Job $NS/migrate")

	r.CompleteJob("migrate")
	r.Await("web", awaitsDependency, "Database $NS/db is of a kind that the cluster does not serve")
	r.Apply(releasetest.DatabaseCRD)
	r.Await("web", awaitsDependency, "Database $NS/db does not exist")
	r.Apply("{apiVersion: $NS.test/v1, kind: Database, metadata: {name: db}}")
	r.Await("web", awaitsDependency, "Database $NS/db has no status yet")
	r.SetReady(database, false)
	r.Await("web", awaitsDependency, "Database $NS/db is not ready (the volume is being made)")
	r.Equal("runs while it waits", len(r.ReleaseRuns("web")), 0)
	r.SetReady(database, true)
	r.Equal("the wait once Ready", status.Waiting(r.AwaitRevision("web", 1)), "<nil>")
	r.AwaitRevision("shop", 1)

	// A release that has nothing to do stays Ready, and reads nothing. Its next change waits.
	r.SetReady(database, false)
	reads := len(log.matching("/databases"))
	r.Equal("runs", r.Runs("web"), 1)
	r.Expect(r.Get("web"), "Ready=True")
	r.Equal("reads of a settled release", len(log.matching("/databases")), reads)
	r.Edit("web", "values: {message: later}")
	r.Await("web", awaitsDependency, "Database $NS/db is not ready")
	r.SetReady(database, true)
	r.AwaitRevision("web", 2)
}

func TestDependenciesAreReadAsTheReleasesIdentity(t *testing.T) {
	r := newRig(t)
	setPolicy(r, "namespaceRole: cluster-admin")
	other := r.NewNamespace()
	other.Secret("login", map[string][]byte{"password": []byte("open-sesame")})
	log := startLoggingRequests(r, "--watch-label-selector=case=identity")
	grant(r, "deployer")
	create := func(name, entry string) {
		r.CreateWith(name, "labels: {case: identity}\n"+dependingOn(entry), "serviceAccountName: deployer")
	}

	// Whether an object exists is not for the release to learn either.
	for _, name := range []string{"login", "absent"} {
		create(name, "apiVersion: v1, kind: Secret, namespace: "+other.Namespace+", name: "+name+
			", readyExpr: has(dep.data.password)")
		r.Await(name, awaitsDependency, "can't be read as the release's identity", "serviceaccount:$NS:deployer")
	}
	r.Secret("own", map[string][]byte{"password": []byte("open-sesame")})
	create("quoting",
		"apiVersion: v1, kind: Secret, name: own, readyExpr: 'dep[string(base64.decode(dep.data.password))]'")
	hr := r.Await("quoting", awaitsDependency, "its readyExpr gives an error")
	r.AwaitEvent("quoting", "its readyExpr gives an error")
	if told := fmt.Sprint(hr, r.Events("quoting")); strings.Contains(told, "open-sesame") {
		t.Errorf("the Secret's value is told: %s", told)
	}

	create("web", onJob("migrate"))
	r.Await("web", awaitsDependency, "does not exist")
	r.Equal("a watch was opened", len(log.matching("/jobs?fieldSelector=metadata.name")) > 0, true)
	for _, request := range slices.Concat(log.matching("/jobs"), log.matching(other.Namespace)) {
		r.Equal("the user of "+request.url, request.user, "system:serviceaccount:$NS:deployer")
	}
}

func TestATenantsDependencyIsNeverReadWithTheRunnersPermissions(t *testing.T) {
	home := newRig(t)
	setPolicy(home, "namespaceRole: cluster-admin")
	r := home.NewNamespace()
	start(home, "--watch-namespace="+r.Namespace)
	r.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, " +
		"spec: {url: '" + home.Repo.URL + "'}}")
	// The monitor may read what has a release's labels, wherever that is.
	home.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: former, labels: " +
		"{helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: " + r.Namespace + "}}}")
	r.CreateWith("web", dependingOn("apiVersion: v1, kind: ConfigMap, name: former, namespace: "+home.Namespace))
	r.Await("web", awaitsDependency, "can't be read as the release's identity", "forbidden")

	r.Patch("web", "metadata: {"+dependingOn("apiVersion: v1, kind: ConfigMap, name: go")+"}")
	r.Await("web", awaitsDependency, "ConfigMap $NS/go does not exist")
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: go}}")
	r.AwaitRevision("web", 1)
}

func TestARemoteReleaseWaitsForAnObjectOfItsOwnCluster(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	server, err := testenv.Start(t.Context(), testenv.Options{})
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	start(r)
	kubeconfig, err := os.ReadFile(server.Kubeconfig)
	r.Must(err)
	r.Secret("remote", map[string][]byte{"value.yaml": kubeconfig})
	remote := releasetest.Connect(t, releasetest.Cluster{Config: server.Config}).In(r.Namespace)
	remote.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}")
	r.Apply(releasetest.Job("migrate"))
	r.CompleteJob("migrate")
	remote.Apply(releasetest.Job("migrate"))

	r.CreateWith("web", dependingOn(onJob("migrate")), "kubeConfig: {secretRef: {name: remote}}")
	r.Await("web", awaitsDependency, "Job $NS/migrate has not finished")
	remote.CompleteJob("migrate")
	r.AwaitRevision("web", 1)
}

func TestMistakesAndMissingInputsBesideObjectDependencies(t *testing.T) {
	r := newRig(t)
	start(r)
	r.CreateWith("web", "annotations: {helmrun.dev/depends-on: Job/migrate}",
		"valuesFrom: [{kind: Secret, name: made}]")
	hr := r.Await("web", "Stalled=True/ReconcileError", "annotation helmrun.dev/depends-on: it is not a list")
	r.Equal("the wait of a stalled release", status.Waiting(hr), "<nil>")
	depend := func(entry string) { r.Patch("web", "metadata: {"+dependingOn(entry)+"}") }
	depend(onJob("migrate") + ", readyExpr: 'dep.'")
	r.Await("web", "Stalled=True/InvalidCELExpression", "the readyExpr of entry 1")
	depend("apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: web")
	r.Await("web", "Stalled=True/DependencyNotReady", "makes a cycle: $NS/web -> $NS/web")

	// The Job may be what makes the Secret, so it is named first.
	depend(onJob("migrate"))
	r.Await("web", awaitsDependency, "Job $NS/migrate does not exist")
	r.Apply(releasetest.Job("migrate"))
	r.CompleteJob("migrate")
	r.Await("web", "Ready=False/ValuesError")
	r.Secret("made", map[string][]byte{"values.yaml": []byte("message: made")})
	r.AwaitRevision("web", 1)
}

func TestARunByHandIsRefusedWhileAnObjectIsNotReady(t *testing.T) {
	r := newRig(t)
	r.CreateWith("web", dependingOn(onJob("migrate")))
	r.Apply(releasetest.Job("migrate"))
	problem := byHand(t.Context(), r, quiet, release(r, "early"))
	if !strings.Contains(problem, "Job "+r.Namespace+"/migrate has not finished") {
		t.Errorf("the run's problem is %q", problem)
	}
	r.Equal("records", r.Records("web"), "")
	r.CompleteJob("migrate")
	r.Equal("the problem afterwards", byHand(t.Context(), r, quiet, release(r, "later")), "")
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestTheManualsObjectDependencies(t *testing.T) {
	r := newRig(t)
	start(r)
	example := manual.Examples(t, 1)[0].Text
	r.Apply(strings.NewReplacer("namespace: shop", "namespace: $NS", "example.com", "$NS.test").Replace(example))
	r.Await("web", awaitsDependency, "Job $NS/migrate does not exist")
	r.Apply(releasetest.DatabaseCRD + "\n---\n" + releasetest.Job("migrate"))
	r.CompleteJob("migrate")
	r.Await("web", awaitsDependency, "Database $NS/orders does not exist")
	r.Apply("{apiVersion: $NS.test/v1, kind: Database, metadata: {name: orders}}")
	r.Await("web", awaitsDependency, "Database $NS/orders is not ready according to its readyExpr")
	r.PatchStatusOf("$NS.test/v1/Database/orders", "phase: Available")
	r.AwaitRevision("web", 1)
}

func TestARemediationThatIsLeftToALaterRunWaitsForNoDependency(t *testing.T) {
	r := newRig(t)
	r.Create("web", "upgrade: {remediation: {remediateLastFailure: true}}")
	r.Equal("the install", byHand(t.Context(), r, quiet, release(r, "install")), "")
	r.Edit("web", gated, "values: {message: second}", "upgrade: {timeout: 1s}", "rollback: {disableWait: true}")
	steps := slices.DeleteFunc(release(r, "upgrade"), func(s run.Step) bool { return s.Name == "rollback" })
	r.Equal("the upgrade failed", strings.Contains(byHand(t.Context(), r, quiet, steps), "upgrade failed"), true)
	r.Equal("records", r.Records("web"), "1:deployed 2:failed")
	r.Patch("web", "metadata: {"+dependingOn(onJob("gone"))+"}")
	start(r)
	r.AwaitRecords("web", "1:superseded 2:failed 3:deployed")
}

// laggingBody holds back what it has read while lag is locked.
type laggingBody struct {
	io.ReadCloser
	lag *sync.RWMutex
}

func (b laggingBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.lag.RLock()
	defer b.lag.RUnlock()
	return n, err
}

func TestAFarDependencyGoesFirstThoughTheWatchOnItsValuesLags(t *testing.T) {
	r := newRig(t)
	var lag sync.RWMutex
	lagging := through(r, func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if err == nil && request.URL.Query().Has("watch") && strings.HasSuffix(request.URL.Path, "/configmaps") {
				response.Body = laggingBody{response.Body, &lag}
			}
			return response, err
		})
	})
	start(lagging)
	r.Apply(fmt.Sprintf(valuesConfigMap, "far-values", "message: first"))
	r.Create("far", "valuesFrom: [{kind: ConfigMap, name: far-values}]")
	r.Create("near", "dependsOn: [{name: far}]")
	r.Create("web", "dependsOn: [{name: near}]")
	r.AwaitRevision("web", 1)

	lag.Lock()
	catchUp := sync.OnceFunc(lag.Unlock)
	defer catchUp()
	r.Apply(fmt.Sprintf(valuesConfigMap, "far-values", "message: second"))
	r.Edit("web", "values: {message: second}")
	r.Await("web", awaitsDependency, "has a change of its own")
	catchUp()
	r.AwaitRevision("web", 2)
	r.Equal("the message of far", r.Message("far"), "second")
}
