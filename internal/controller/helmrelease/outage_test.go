package helmrelease_test

import (
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/releaseref"
	"github.com/helmrun/helmrun/internal/release/chartcopy"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// outage takes servers down.
type outage struct{ atomic.Bool }

func (o *outage) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o.Load() {
			http.Error(w, "closed", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func defineCharts(r *rig, kind, spec string) {
	r.Apply(fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: charts}, "+
		"spec: {interval: 1h, %s}}", kind, spec))
}

// flakyRepository makes the HelmRepository charts one that the outage takes down.
func flakyRepository(r *rig, down *outage, charts ...testserver.Chart) *testserver.HelmRepository {
	repo := testserver.NewHelmRepository(r.T, testserver.Options{Wrap: down.wrap}, charts...)
	defineCharts(r, "HelmRepository", "url: '"+repo.URL+"'")
	return repo
}

func TestAnOutageHoldsUpNoHotfixOrCorrection(t *testing.T) {
	withSubchart := map[string]string{
		"charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 0.1.0}",
		"charts/db/templates/configmap.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: db}, " +
			"data: {message: '{{ .Values.message }}'}}",
	}
	for kind, serve := range map[string]func(*rig, *outage, testserver.Chart) (spec string){
		"an index": func(r *rig, down *outage, chart testserver.Chart) string {
			flakyRepository(r, down, chart)
			return "{}"
		},
		"a registry": func(r *rig, down *outage, chart testserver.Chart) string {
			registry := testserver.NewRegistry(r.T, testserver.Options{Wrap: down.wrap})
			registry.Push("charts", chart)
			defineCharts(r, "HelmRepository", "type: oci, url: 'oci://"+registry.Address+"/charts'")
			return "{}"
		},
		"Git": func(r *rig, down *outage, chart testserver.Chart) string {
			repos := testserver.NewGitRepos(r.T)
			repos.Init("charts").Commit(chart.In("app"))
			url := testserver.GitHTTP(r.T, repos, testserver.GitOptions{Wrap: down.wrap})
			defineCharts(r, "GitRepository", "ref: {branch: main}, url: '"+url+"/charts'")
			return "chart: {spec: {reconcileStrategy: Revision, sourceRef: {kind: GitRepository}}}"
		},
	} {
		t.Run(kind, func(t *testing.T) {
			r, down := newRig(t), &outage{}
			stop := start(r)
			r.Create("web", serve(r, down, r.App("1.0.0", withSubchart)), "driftDetection: {mode: enabled}")
			r.AwaitRevision("web", 1)

			down.Store(true)
			r.Request("web")
			r.Await("web", "SourceReady=False", "403")
			r.Edit("web", "values: {db: {message: first}}")
			r.AwaitRevision("web", 2)
			r.Equal("the subchart's message", r.Message("db"), "first")

			stop()
			start(r)
			r.Edit("web", "values: {db: {message: second}}")
			r.AwaitRevision("web", 3)
			r.Equal("the subchart's message after a restart", r.Message("db"), "second")
			r.Remove("v1/ConfigMap/db")
			r.AwaitObject("v1/ConfigMap/db")
			r.Await("web", "Ready=True", "The last poll of its source failed")

			down.Store(false)
			r.Request("web")
			r.Until("web", "the source's return", func(hr *helmv2.HelmRelease) bool {
				return !r.Has(hr, "SourceReady=False")
			})
			r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")
			r.Delete("web")
			r.Equal("copies after the uninstall", len(treeSource{rig: r}.chartCopies()), 0)
		})
	}
}

func TestTheInstalledChartStandsInOnlyForItself(t *testing.T) {
	testenv.Slow(t)
	key := signtest.NewPGPKey(t, "publisher")
	const verified = `annotations: {helmrun.dev/verify-keyring: keyring}`
	for name, c := range map[string]struct {
		metadata string
		change   func(*rig)
	}{
		"another range": {"", func(r *rig) { r.Edit("web", "chart: {spec: {version: '>=1.0.0'}}") }},
		"a new check":   {"", func(r *rig) { r.Patch("web", "metadata: {"+verified+"}") }},
		"other keys": {verified, func(r *rig) {
			r.Secret("keyring", map[string][]byte{"pubring.gpg": signtest.NewPGPKey(r.T, "successor").Binary})
		}},
		"a damaged copy": {"", func(r *rig) {
			secret := treeSource{rig: r}.chartCopies()[0]
			secret.Data["chart"] = r.App("1.0.0", map[string]string{"other.txt": ""}).Archive(r.T)
			r.Must(r.Client.Update(r.T.Context(), &secret))
		}},
		"a revision from before there were copies": {"", func(r *rig) { treeSource{rig: r}.forgetCopies() }},
	} {
		t.Run(name, func(t *testing.T) {
			r, down := newRig(t), &outage{}
			repo, path := flakyRepository(r, down), key.Package(t, toolbox.Helm3, r.App("1.0.0").Dir(t))
			archive, err := os.ReadFile(path)
			r.Must(err)
			provenance, err := os.ReadFile(path + ".prov")
			r.Must(err)
			repo.AddArchive("app", "1.0.0", archive)
			repo.Put("app-1.0.0.tgz.prov", provenance)
			r.Secret("keyring", map[string][]byte{"pubring.gpg": key.Binary})
			start(r)
			r.CreateWith("web", c.metadata)
			r.AwaitRevision("web", 1)
			down.Store(true)
			r.Request("web")
			r.Await("web", "SourceReady=False")
			r.Edit("web", "values: {message: hotfix}")
			r.AwaitRevision("web", 2)

			c.change(r)
			r.Edit("web", "values: {message: later}")
			hr := r.Await("web", "Ready=False/SourceNotReady", "403")
			r.Equal("runs", releasetest.LastRun(hr).Attempt, 2)
			r.Equal("message", r.Message("web"), "hotfix")
		})
	}
}

func TestAnOutageLiftsNoHold(t *testing.T) {
	r, down := newRig(t), &outage{}
	repo, stop := flakyRepository(r, down, r.App("1.0.0")), start(r)
	r.Create("web", "chart: {spec: {version: 1.x}}")
	r.AwaitRevision("web", 1)
	repo.Add(r.App("1.1.0"))
	r.Request("web")
	r.AwaitRevision("web", 2)
	r.Expect(askToRollBack(r, "previous"), "Stalled=True/Held")

	stop()
	down.Store(true)
	start(r)
	r.Await("web", "Ready=False/Held", "Meanwhile", "403")
	down.Store(false)
	r.Request("web")
	r.Until("web", "the source's return",
		func(hr *helmv2.HelmRelease) bool { return !r.Has(hr, "Ready=False", "Meanwhile") })
	r.Await("web", "Stalled=True/Held")
	r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")
}

func TestWithoutACopyDriftWaitsForTheSource(t *testing.T) {
	r, down := newRig(t), &outage{}
	flakyRepository(r, down, r.App("1.0.0"))
	start(r)
	r.Create("web", "driftDetection: {mode: enabled}")
	r.AwaitRevision("web", 1)
	treeSource{rig: r}.forgetCopies()
	down.Store(true)
	r.Request("web")
	r.Await("web", "SourceReady=False")
	tamper(r)
	r.Await("web", "Drifted=True", "Until the chart's source answers")
	r.Equal("runs", r.Runs("web"), 1)

	down.Store(false)
	r.Request("web")
	awaitCorrected(r, 2)
}

func TestNewKeysDoNotVouchForTheReleasedChart(t *testing.T) {
	r, down := newRig(t), &outage{}
	repos := testserver.NewGitRepos(t)
	s := treeSource{rig: r, kind: "GitRepository", git: repos.Init("charts")}
	s.put = func(files map[string]string) { s.git.Commit(files, "--gpg-sign") }
	useNewKey := func() {
		key := signtest.NewSSHKey(t)
		s.git.Env = key.GitEnv()
		s.Secret("keys", map[string][]byte{"team.sshpub": key.Public})
	}
	useNewKey()
	url := testserver.GitHTTP(t, repos, testserver.GitOptions{Wrap: down.wrap})
	s.define("ref: {branch: main}, verify: {secretRef: {name: keys}}, url: '" + url + "/charts'")
	stop := start(r)
	s.install()

	stop()
	useNewKey()
	s.put(editedChart("1.0.0", "unreleased"))
	s.Edit("web", "values: {message: two}")
	stop = start(r)
	s.expect(2, "two", "first")

	stop()
	down.Store(true)
	s.Edit("web", "values: {message: three}")
	start(r)
	r.Await("web", "Ready=False/SourceNotReady", "403")
	r.Equal("records", r.Records("web"), "1:superseded 2:deployed")
}

func TestACopyForAnOutageTakesNothingFromAQuota(t *testing.T) {
	for _, counted := range []string{"secrets", "count/secrets"} {
		t.Run(counted, func(t *testing.T) {
			r := newRig(t)
			limit(r, counted+": '2'", counted+": '0'")
			flakyRepository(r, &outage{}, r.App("1.0.0"))
			start(r)
			r.Create("web")
			r.AwaitRevision("web", 1)
			r.Equal("copies", len(treeSource{rig: r}.chartCopies()), 0)
			r.Edit("web", "values: {message: two}")
			r.AwaitRevision("web", 2)
		})
	}
}

func TestACopyThatFailsMidwayLeavesNoPart(t *testing.T) {
	r := newRig(t)
	limit(r, "secrets: '1'", "secrets: '0'")
	// Admission refuses every Secret until it has seen the quota's status.
	testenv.Eventually(t, releasetest.Patience, func() error {
		probe := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "probe"}}
		return r.Client.Create(t.Context(), probe, client.DryRunAll)
	})
	store := chartcopy.Store{Client: r.Client, Target: releaseref.Target{Name: "web", StorageNamespace: r.Namespace}}
	archive := make([]byte, 3<<19)
	chart := artifact.Chart{Location: "git", Copy: chartcopy.Copy{Archive: archive}.ID()}
	if err := store.Write(t.Context(), chart, archive); !apierrors.IsForbidden(err) {
		t.Fatalf("got %v, want the quota's refusal", err)
	}
	r.Equal("parts that were written", r.Field("v1/ResourceQuota/quota", "status", "used", "secrets"), "1")
	r.Equal("parts that are left", len(treeSource{rig: r}.chartCopies()), 0)
}
