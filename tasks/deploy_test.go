package tasks

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

// No pod runs here, so a Deployment never becomes ready.
var unready = with{"values": "{workload: unready, message: broken}", "timeout": "2s"}

func (r rig) values(release string) any { return r.Field("v1/ConfigMap/"+release, "data", "values") }

func TestAReleasesLifeInAClusterWithNoCRDs(t *testing.T) {
	t.Parallel()
	server, err := testenv.Start(t.Context(), testenv.Options{})
	testenv.Require(t, err)
	t.Cleanup(server.Stop)
	r := withRoles(
		releasetest.Connect(t, releasetest.Cluster{Config: server.Config, Kubeconfig: server.Kubeconfig}).
			NewNamespace(),
	)
	r.Repo = testserver.NewHelmRepository(t, testserver.Options{}, r.App("1.0.0"), r.App("1.1.0"), r.App("2.0.0"))
	viewer, first, second := r.as(
		"helm-viewer",
	), r.app(
		with{"version": "1.x"},
	), r.app(
		with{"values": "message: second"},
	)

	viewer.run("helm-diff", first).succeeds("nothing is installed yet").did("install true")
	r.Equal("version", r.run("helm-deploy", first).succeeds().did("install true 1").results["chart-version"], "1.1.0")
	r.Equal(
		"labels",
		r.Field("v1/ConfigMap/web", "metadata", "labels"),
		"map[app.kubernetes.io/managed-by:Helm version:1.1.0]",
	)
	viewer.run("helm-diff", first).succeeds("no changes").did("none false 1")
	r.run("helm-deploy", first).succeeds().did("none false 1")
	r.Remove("v1/ConfigMap/web")
	r.run("helm-deploy", first.and(with{"timeout": "2s"})).fails("ConfigMap $NS/web", "correct-drift")
	r.run("helm-deploy", first.and(with{"correct-drift": "true"})).succeeds().did("correct-drift true 1")
	r.run("helm-deploy", second).succeeds().did("upgrade true 2")
	viewer.run("helm-health", with{"release": "web"}).succeeds("1 of 1 objects are ready")

	r.run("helm-rollback", with{"release": "web"}).succeeds().did("rollback true 3")
	r.Equal("message", r.Message("web"), "hello")
	r.run("helm-deploy", second).succeeds().did("upgrade true 4")
	r.run("helm-deploy", second.and(with{"always-upgrade": "true", "max-history": "2"})).
		succeeds().
		did("upgrade true 5")
	r.Equal("records", r.Records("web"), "4:superseded 5:deployed")
	r.run("helm-rollback", with{"release": "web", "revision": "1"}).fails("has no revision 1")

	r.run("helm-uninstall", with{"release": "web", "keep-history": "true"}).succeeds().did("uninstall true")
	r.Equal("records", r.Records("web"), "4:superseded 5:uninstalled")
	r.run("helm-uninstall", with{"release": "web"}).succeeds("no release $NS/web").did("none false")
	viewer.run("helm-health", with{"release": "web"}).fails("release $NS/web is not installed")
	r.run("helm-deploy", second).succeeds().did("install true 6")
}

func TestFailures(t *testing.T) {
	r := newRig(t)
	r.run("helm-deploy", r.app(unready.and(with{"uninstall-on-failure": "true"}))).
		fails("Deployment $NS/web").
		did("uninstall true")
	r.run("helm-deploy", r.app(unready)).fails().did("install true 1")
	r.run("helm-deploy", r.app(nil)).succeeds().did("upgrade true 2")
	r.run("helm-deploy", r.app(unready)).fails("Deployment $NS/web").did("rollback true 4")
	r.Equal("message", r.Message("web"), "hello")
	r.run("helm-deploy", r.app(unready.and(with{"rollback-on-failure": "false"}))).fails().did("upgrade true 5")
	r.run("helm-health", with{"release": "web", "timeout": "2s"}).fails("not healthy", "Deployment $NS/web")

	r.run("helm-deploy", r.app(unready.and(with{"wait": "false"}))).succeeds().did("upgrade true 6")
	r.run("helm-deploy", r.app(unready)).fails("not healthy", "always-upgrade").did("none false 6")
}

func TestRunsAtOnceMakeOneRevision(t *testing.T) {
	r := newRig(t)
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { r.run("helm-deploy", r.app(nil)).succeeds() })
	}
	runs.Wait()
	r.Equal("records", r.Records("web"), "1:deployed")
}

func TestARevisionThatAKilledRunLeftPendingIsRepaired(t *testing.T) {
	r := newRig(t)
	r.run("helm-deploy", r.app(nil)).succeeds()
	record := r.Object("v1/Secret/sh.helm.release.v1.web.v1")
	r.Must(unstructured.SetNestedField(record.Object, "pending-install", "metadata", "labels", "status"))
	r.Must(r.Client.Update(t.Context(), record))
	r.as("helm-viewer").run("helm-diff", r.app(nil)).succeeds().did("upgrade true 1")
	r.run("helm-deploy", r.app(nil)).succeeds("left pending-install").did("install true 2")
}

// slowOnce lets the first renewal of a lock time out.
type slowOnce struct {
	next http.RoundTripper
	was  *atomic.Bool
}

func (s slowOnce) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/leases/") && !s.was.Swap(true) {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	return s.next.RoundTrip(request)
}

func TestOneSlowRenewalOfTheLockFailsNoRun(t *testing.T) {
	r := newRig(t)
	var wasSlow atomic.Bool
	var err error
	r.home, err = r.home.With(func(config *rest.Config) {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return slowOnce{next, &wasSlow} })
	})
	r.Must(err)
	// Before it tests, the step health makes sure of the lock.
	r.run("helm-deploy", r.app(with{"test": "true"})).succeeds().did("install true 1")
	r.Equal("a renewal was slow", wasSlow.Load(), true)
}

func TestEachKindOfValueWinsOverThoseBeforeIt(t *testing.T) {
	r := newRig(t)
	const awkward = "--a 'b' \"c\" `id` $(id) pa$$word\n-d"
	given := r.app(with{
		"source": folder(
			r,
			map[string]string{"a.yaml": "{a: 1, b: 1, c: 1, d: 1, e: 1, f: 1}", "dir/-b c.yaml": "{b: 2, c: 2}"},
		),
		"values-files": "a.yaml\n\ndir/-b c.yaml\n",
		"values":       fmt.Sprintf("{c: 3, d: 3, limits: {cpu: null}, message: %q}", awkward),
		"secret-values": folder(
			r,
			map[string]string{"1.yaml": "{d: first-canary, e: 4}", "2.yaml": "d: pa$$word-canary", "..data/x": "["},
		),
		"set":        "e=5,f=5\ng=1000000",
		"set-string": "f=6",
	})
	r.run("helm-deploy", given).succeeds()
	r.Equal("message", r.Message("web"), awkward)
	got, _, _ := strings.Cut(fmt.Sprint(r.values("web")), `,"message"`)
	r.Equal("values", got, `{"a":1,"b":2,"c":3,"d":"pa$$word-canary","e":5,"f":"6","g":1000000,"limits":{"memory":2}`)
	r.run("helm-deploy", given).succeeds().did("none false 1")

	// Neither side of a diff may show, even once the workspace is gone.
	output := t.TempDir()
	r.run("helm-diff", r.app(with{"output": output, "file": "plans/web.diff"})).
		succeeds("data.values").
		did("upgrade true 1")
	diff, err := os.ReadFile(filepath.Join(output, "plans/web.diff"))
	if err != nil || !strings.Contains(string(diff), "data.values") || strings.Contains(string(diff), "canary") {
		t.Errorf("the diff is %q (%v)", diff, err)
	}
	r.run("helm-deploy", r.app(with{"values": `objects: {a: '{{ fail .Values.password }}'}`,
		"secret-values": folder(r, map[string]string{"values.yaml": "password: third-canary"})})).fails("***")
	r.run("helm-deploy", r.app(nil)).succeeds()
	r.run("helm-rollback", with{"release": "web"}).succeeds("data.values", "***")
}

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	r := newRig(t)
	source := folder(r, r.App("1.0.0").In("app"))
	r.Must(
		os.Symlink(
			filepath.Join(folder(r, map[string]string{"x": "a: outside-canary"}), "x"),
			filepath.Join(source, "link.yaml"),
		),
	)
	for want, given := range map[string]with{
		"the parameter chart is empty":                   {"chart": " "},
		"give the parameter repo, or bind the workspace": {"repo": ""},
		"the parameter repo must begin with https://":    {"repo": "--help"},
		"$(id)":                                 {"chart": "$(id)"},
		"`id`":                                  {"version": "`id`"},
		"1.0.0":                                 {"version": "9.9.9"},
		"the parameter digest is":               {"digest": "abc"},
		"digest mismatch":                       {"digest": "sha256:" + strings.Repeat("0", 64)},
		`name "--web; id" is not valid`:         {"release": "--web; id"},
		"use up to 53":                          {"release": strings.Repeat("a", 54)},
		`the namespace "a\nb" is not`:           {"namespace": "a\nb"},
		`cannot list resource "secrets"`:        {"namespace": "default"},
		"the parameter timeout is":              {"timeout": "300"},
		"the parameter crds is":                 {"crds": "all"},
		"the parameter values: it is not valid": {"values": "a: ["},
		"values: it is not a YAML map\n":        {"values": "- a"},
		`set "novalue": key "novalue" has no`:   {"set": "novalue"},
		"the workspace source is not bound":     {"values-files": "a.yaml"},
		`"a.yaml" in the workspace source: no`:  {"values-files": "a.yaml", "source": source},
		`"../x" leads outside`:                  {"values-files": "../x", "source": source},
		`"link.yaml" in the workspace source`:   {"values-files": "link.yaml", "source": source},
		`"/etc" leads outside`:                  {"repo": "", "chart": "/etc", "source": source},
		"the workspace source holds app@1.0.0":  {"repo": "", "version": "2.x", "source": source},
		`"password" in the workspace secret-val`: {"secret-values": folder(r,
			map[string]string{"password": "plain-canary"})},
		"credentials holds none of the files": {"credentials": folder(r,
			map[string]string{"token": "token-canary"})},
		"workspace ca holds no certificate":  {"ca": folder(r, map[string]string{"x": "y"})},
		"workspace keys holds no public key": {"keys": t.TempDir()},
		"the workspace keys: open":           {"keys": filepath.Join(source, "absent")},
		"keyless-subject is empty":           {"keyless-issuer": "a"},
		"workspace kubeconfig must hold one": {"kubeconfig": t.TempDir()},
		"kubeconfig: it does not hold a":     {"kubeconfig": folder(r, map[string]string{"x": "[config-canary"})},
	} {
		r.run("helm-deploy", r.app(given)).fails(want).did("none false")
	}
	r.Equal("records", r.Records("web"), "")
	r.as("helm-viewer").run("helm-deploy", r.app(nil)).fails(`cannot create resource "secrets"`)
	r.run("helm-rollback", nil).fails("helmrelease and release are both empty")
	r.run("helm-uninstall", with{"helmrelease": "a/b", "release": "c"}).fails("can't be combined")
	r.run("helm-health", with{"release": ""}).fails("the parameter release is empty")
	r.run("helm-diff", r.app(with{"output": t.TempDir(), "file": "../x"})).fails("leads outside the workspace output")
}

func TestAKubeconfigChoosesTheClusterTheUserAndTheNamespace(t *testing.T) {
	r := newRig(t)
	kubeconfig := func(user *clientcmdapi.AuthInfo) string {
		text, err := clientcmd.Write(clientcmdapi.Config{
			Clusters: map[string]*clientcmdapi.Cluster{
				"a": {Server: r.Config.Host, CertificateAuthorityData: r.Config.CAData},
			},
			AuthInfos: map[string]*clientcmdapi.AuthInfo{"a": user},
			Contexts: map[string]*clientcmdapi.Context{
				"a": {Cluster: "a", AuthInfo: "a", Namespace: r.Namespace},
			},
			CurrentContext: "a",
		})
		r.Must(err)
		return folder(r, map[string][]byte{"anything": text})
	}
	remote := with{"kubeconfig": kubeconfig(&clientcmdapi.AuthInfo{Token: r.token("helm-deployer")}), "release": "app"}
	r.offline().run("helm-deploy", r.app(remote).and(with{"release": ""})).succeeds().did("install true 1")
	r.offline().run("helm-health", remote).succeeds()
	r.offline().run("helm-uninstall", remote).succeeds().did("uninstall true")
	r.offline().run("helm-deploy", r.app(nil)).fails("this run has no cluster")
	plugin := kubeconfig(&clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{Command: "absent"}})
	r.run("helm-deploy", r.app(with{"kubeconfig": plugin})).
		fails("the workspace kubeconfig", "Use a token or a client certificate\n")

	administrator, err := os.ReadFile(r.Kubeconfig)
	r.Must(err)
	elsewhere := r.app(
		with{"kubeconfig": folder(r, map[string][]byte{"config": administrator}), "namespace": "$NS-new"},
	)
	r.run("helm-deploy", elsewhere).fails(`namespaces "$NS-new" not found`)
	r.run("helm-deploy", elsewhere.and(with{"create-namespace": "true"})).succeeds()
	r.Equal("message", r.In(r.Namespace+"-new").Message("web"), "hello")
}

func TestReleasesOfTheHelmCLI(t *testing.T) {
	r := newRig(t)
	chart := r.App("1.0.0")
	source := folder(r, chart.In("."))
	local := with{"chart": ".", "source": source}
	for _, release := range []string{"same", "edited"} {
		r.CLI(toolbox.Helm4, "install", release, source)
	}
	r.run("helm-health", with{"release": "same", "test": "true"}).succeeds("0 test hook(s)")
	r.run("helm-deploy", local.and(with{"release": "same"})).succeeds().did("adopt false 1")

	for _, name := range []string{".git", "..2026_01_01"} {
		r.Must(
			os.CopyFS(
				filepath.Join(source, name),
				os.DirFS(folder(r, map[string]string{"config": "of this run alone"})),
			),
		)
	}
	r.run("helm-deploy", local.and(with{"release": "same"})).succeeds().did("none false 1")
	r.Must(os.RemoveAll(filepath.Join(source, "..2026_01_01")))

	// The version stays, as it does in most checkouts.
	r.Must(
		os.WriteFile(
			filepath.Join(source, "templates/more.yaml"),
			[]byte("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-more\n"),
			0o600,
		),
	)
	r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: same-more}}")
	r.run("helm-deploy", local.and(with{"release": "edited"})).succeeds().did("upgrade true 2")
	r.run("helm-deploy", local.and(with{"release": "same"})).fails("set take-ownership")
	r.run("helm-deploy", local.and(with{"release": "same", "take-ownership": "true"})).succeeds().did("upgrade true 2")

	r.CLI(toolbox.Helm4, "upgrade", "edited", source, "--set=message=by hand", "--server-side=false")
	r.run("helm-rollback", with{"release": "edited"}).succeeds().did("rollback true 4")
	r.Equal("message", r.Message("edited"), "hello")
	r.run("helm-uninstall", with{"release": "edited"}).succeeds()
	r.Equal("records", r.Records("edited"), "")
}

func TestTheReleaseOfAHelmReleaseIsLeftToIt(t *testing.T) {
	r := newRig(t)
	role, err := os.ReadFile("rbac/helm-reconciler.yaml")
	r.Must(err)
	r.Apply(string(role))
	for owner, release := range map[string]string{"web": "web", "other": "renamed"} {
		r.Create(owner, "releaseName: "+release)
		r.run("helm-release", with{"helmrelease": "$NS/" + owner}).succeeds("Ready=True").did("install true 1")
		named, refusal := with{"release": release}, "belongs to HelmRelease $NS/"+owner
		changed := r.app(named.and(with{"values": "message: changed"}))
		r.run("helm-deploy", changed).fails(refusal)
		r.run("helm-rollback", named).fails(refusal)
		r.run("helm-uninstall", named).fails(refusal)
		r.as("helm-viewer").run("helm-diff", changed).succeeds("changed").did("upgrade true 1")
		r.as("helm-viewer").run("helm-health", named).succeeds()
		r.Edit(owner, "suspend: true")
		r.run("helm-deploy", changed).fails(refusal, "ignore-owner")
		upgrade := with{"helm_repo": r.Repo.URL, "chart_name": "app", "release_name": release}
		r.run("helm-upgrade-from-repo", upgrade).fails(refusal, "ignore-owner")
		r.run("helm-deploy", changed.and(with{"ignore-owner": "true"})).succeeds().did("upgrade true 2")
		r.run("helm-upgrade-from-repo", upgrade.and(with{"ignore-owner": "true"})).succeeds().did("upgrade true 3")
		r.run("helm-uninstall", named).succeeds()
	}
}

func TestThePolicyBindsTheRunnerWhateverTheTask(t *testing.T) {
	r := newRig(t)
	r.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: helmrun-runner}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: runner},
 roleRef: {kind: Role, name: helm-deployer}, subjects: [{kind: ServiceAccount, name: helmrun-runner}]}`)
	runner := r.as("helmrun-runner")
	runner.run("helm-deploy", r.app(nil)).fails("nothing runs while the policy")
	r.Apply(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: helmrun-policy}, ` +
			`data: {policy.yaml: "requireVerifiedCharts: true"}}`,
	)
	runner.run("helm-deploy", r.app(nil)).fails("must be verified")
	runner.run("helm-upgrade-from-source", with{"charts_dir": ".", "source": folder(r, r.App("1.0.0").In("."))}).
		fails("must be verified")
}

func TestAnAccountThatCannotSeeTheOwnerLeavesItsReleaseAlone(t *testing.T) {
	r := newRig(t)
	role, err := os.ReadFile("rbac/helm-reconciler.yaml")
	r.Must(err)
	r.Apply(string(role))
	r.Create("web")
	r.run("helm-release", with{"helmrelease": "$NS/web"}).succeeds()
	r.as("helm-viewer").run("helm-uninstall", with{"release": "web"}).fails("may still own it", "helmreleases")
	r.Equal("records", r.Records("web"), "1:deployed")
}
