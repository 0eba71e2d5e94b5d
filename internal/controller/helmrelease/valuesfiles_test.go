package helmrelease_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/release/decide"
	"github.com/helmrun/helmrun/internal/run"
	"github.com/helmrun/helmrun/internal/run/deploy"
	"github.com/helmrun/helmrun/internal/run/fetch"
	"github.com/helmrun/helmrun/internal/source/valuesfile"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/sopstest"
	"github.com/helmrun/helmrun/internal/testing/testenv"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// config is a source called config, which holds values files.
type config struct {
	*rig
	kind  string
	down  *outage
	git   *testserver.GitRepo
	spec  string
	files map[string]string
	// publish makes files the source's content.
	publish func()
}

func newConfig(r *rig, kind string) *config {
	c := &config{rig: r, kind: kind, down: &outage{}, files: map[string]string{}}
	switch kind {
	case "GitRepository":
		repos := testserver.NewGitRepos(r.T)
		c.git = repos.Init("config")
		url := testserver.GitHTTP(r.T, repos, testserver.GitOptions{Wrap: c.down.wrap})
		c.spec, c.publish = "ref: {branch: main}, url: '"+url+"/config'", func() { c.git.Commit(c.files) }
	case "OCIRepository":
		registry := testserver.NewRegistry(r.T, testserver.Options{Wrap: c.down.wrap})
		c.spec = "url: 'oci://" + registry.Address + "/config'"
		c.publish = func() {
			registry.PushLayers("config", "latest", testserver.Layer{
				MediaType: "application/vnd.cncf.flux.content.v1.tar+gzip", Data: testserver.Tarball(r.T, c.files),
			})
		}
	case "Bucket":
		s3 := testserver.NewS3(r.T, testserver.S3Options{Wrap: c.down.wrap})
		c.spec = "insecure: true, bucketName: config, endpoint: '" + s3.Endpoint + "'"
		c.publish = func() { s3.Put("config", c.files) }
	default:
		c.serveArtifact()
		return c
	}
	c.define("")
	return c
}

func (c *config) serveArtifact() {
	var tarball atomic.Value
	server := testserver.Serve(c.T, testserver.Options{Wrap: c.down.wrap},
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(tarball.Load().([]byte)) }))
	c.Apply("{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: config}, spec: {}}")
	c.publish = func() {
		data := testserver.Tarball(c.T, c.files)
		tarball.Store(data)
		patch := fmt.Appendf(nil, `{"status": {"artifact": {"url": %q, "digest": "sha256:%x", "revision": "1",
			"path": "a", "lastUpdateTime": "2026-01-01T00:00:00Z"}}}`, server.URL, sha256.Sum256(data))
		c.Must(c.Client.Status().Patch(c.T.Context(), c.Object("source.toolkit.fluxcd.io/v1/ExternalArtifact/config"),
			client.RawPatch(types.MergePatchType, patch)))
	}
}

func (c *config) define(more string) {
	c.Apply(fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {name: config}, "+
		"spec: {interval: 1h, %s, %s}}", c.kind, c.spec, more))
}

func (c *config) put(path, text string) {
	c.files[path] = text
	c.publish()
}

// annotation is a HelmRelease's metadata, with an entry for each of the fields given.
func (c *config) annotation(entries ...string) string {
	text := ""
	for _, fields := range entries {
		text += fmt.Sprintf("- {sourceRef: {kind: %s, name: config, namespace: %s}, %s}\n", c.kind, c.Namespace, fields)
	}
	return fmt.Sprintf("annotations: {%s: %q}", valuesfile.Annotation, text)
}

// deploy puts a message in web.yaml, and waits for the revision that has it.
func (c *config) deploy(revision int, message string) {
	c.T.Helper()
	c.put("web.yaml", "message: "+message)
	c.Request("web")
	c.AwaitRevision("web", revision)
	c.Equal("message", c.Message("web"), message)
}

func (c *config) install(spec ...string) {
	c.T.Helper()
	c.put("web.yaml", "message: hello")
	c.CreateWith("web", c.annotation("path: web.yaml"), spec...)
	c.AwaitRevision("web", 1)
}

func (c *config) byHand() string {
	g := newGatedRun(c.rig, "by-hand")
	return g.do(run.Release(fetch.Options{ReleaseRef: g.subject}, deploy.Render{})...)
}

func TestValuesFilesFromEachKindOfSource(t *testing.T) {
	for _, kind := range []string{"GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			c, stop := newConfig(r, kind), start(r)
			c.put("base.yaml", "{message: base, a: base, b: base, c: base}")
			c.put("prod/web.yaml", "{message: prod, b: prod, c: prod}")
			r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: more}, " +
				"data: {values.yaml: '{b: map, c: map}'}}")
			r.CreateWith("web",
				c.annotation("path: base.yaml", "path: prod/web.yaml", "path: late.yaml, optional: true"),
				"{valuesFrom: [{kind: ConfigMap, name: more}], values: {c: inline}}")
			r.AwaitRevision("web", 1)
			says(r, fmt.Sprint(r.Field("v1/ConfigMap/web", "data", "values")), `"a":"base","b":"map","c":"inline"`)
			r.Equal("message", r.Message("web"), "prod")

			c.put("other.yaml", "message: other")
			c.put("base.yaml", "# a comment\n"+c.files["base.yaml"])
			r.Request("web")
			stop()
			treeSource{rig: r}.loseStatus()
			start(r)
			r.AwaitRevision("web", 1)
			r.Equal("runs after other changes and a lost status", len(r.ReleaseRuns("web")), 1)

			c.put("late.yaml", "message: late")
			r.Request("web")
			r.AwaitRevision("web", 2)
			r.Equal("message", r.Message("web"), "late")
			spec := r.AwaitReleaseRun("web", 2, v1alpha1.RunSucceeded).Spec
			r.Equal("cause", fmt.Sprint(spec.Cause.Reason, spec.Cause.Changed), "Changed["+kind+"/config:late.yaml]")
			r.Equal("pin", spec.ValuesFiles[2].Digest, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("message: late"))))

			c.put("late.yaml", "message: by hand")
			r.Equal("the problem of a run by hand", c.byHand(), "")
			// This asks for no poll. The controller must not undo the run with the file that it last saw.
			r.Edit("web", "interval: 2h")
			r.AwaitRevision("web", 3)
			r.Equal("message", r.Message("web"), "by hand")
			r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")
		})
	}
}

func TestAnOutageOfAValuesSource(t *testing.T) {
	r := newRig(t)
	c, stop := newConfig(r, "GitRepository"), start(r)
	c.install("driftDetection: {mode: enabled}")
	c.put("web.yaml", "message: hello # the copy lacks this comment")
	r.Request("web")
	c.down.Store(true)
	r.Request("web")
	r.Expect(r.Await("web", "SourceReady=False", "GitRepository/config:web.yaml", "403"), "Ready=True")
	tamper(r)
	awaitCorrected(r, 2)

	stop()
	start(r)
	r.Request("web")
	r.Await("web", "Ready=True", "The last poll of its source failed")
	tamper(r)
	awaitCorrected(r, 3)
	r.Edit("web", "values: {hotfix: true}")
	r.AwaitRevision("web", 2)
	r.Equal("message after a hotfix", r.Message("web"), "hello")

	r.CreateWith("new", c.annotation("path: web.yaml, optional: true"))
	r.Await("new", "Ready=False/SourceNotReady", "403")
	r.Equal("records of a new release", r.Records("new"), "")
	c.define("verify: {secretRef: {name: keys}}")
	r.Secret("keys", map[string][]byte{"team.sshpub": signtest.NewSSHKey(t).Public})
	r.Edit("web", "values: {hotfix: again}")
	r.Await("web", "Ready=False/SourceNotReady", "403")
	r.Equal("records after a new check", r.Records("web"), "1:superseded 2:deployed")

	r.Delete("web")
	r.Equal("copies after the uninstall", len(treeSource{rig: r}.chartCopies()), 0)
}

func TestAValuesFileAndAHold(t *testing.T) {
	r := newRig(t)
	c, stop := newConfig(r, "GitRepository"), start(r)
	c.install()
	c.deploy(2, "bad")
	r.Expect(askToRollBack(r, "previous"), "Stalled=True/Held")

	stop()
	c.down.Store(true)
	start(r)
	r.Await("web", "SourceReady=False")
	c.down.Store(false)
	c.put("other.yaml", "a: 1")
	r.Request("web")
	r.Await("web", "Stalled=True/Held")
	r.Equal("records", r.Records("web"), "1:superseded 2:superseded 3:deployed")
	c.deploy(4, "fixed")

	// This time the file is not at fault.
	r.Edit("web", "values: {bad: true}")
	r.AwaitRevision("web", 5)
	askToRollBack(r, "previous")
	c.put("web.yaml", "message: unrelated")
	r.Request("web")
	r.Await("web", "Stalled=True/Held", "A change of values file GitRepository/config:web.yaml is waiting")
}

func TestAnOutageDoesNotUndoAChangeThatWaits(t *testing.T) {
	r := newRig(t)
	c, stop := newConfig(r, "GitRepository"), start(r)
	c.install()
	r.Apply("{apiVersion: helmrun.dev/v1alpha1, kind: DeployWindow, metadata: {name: freeze}, " +
		"spec: {type: Deny, selector: {}, from: '2020-01-01T00:00:00Z'}}")
	r.Edit("web", "values: {a: 1}")
	r.AwaitEvent("web", "WindowClosed")
	c.put("web.yaml", "message: waiting")
	r.Request("web")
	stop()
	c.down.Store(true)
	r.Remove("helmrun.dev/v1alpha1/DeployWindow/freeze")
	start(r)
	r.Await("web", "Ready=False/SourceNotReady")
	r.Equal("records", r.Records("web"), "1:deployed")
	c.down.Store(false)
	r.Request("web")
	r.AwaitRevision("web", 2)
	r.Equal("message", r.Message("web"), "waiting")
}

func TestASuspendedValuesSourceStaysWhereItIs(t *testing.T) {
	r := newRig(t)
	c, stop := newConfig(r, "GitRepository"), start(r)
	c.install()
	c.define("suspend: true")
	stop()
	c.put("web.yaml", "message: later")
	start(r)
	r.Edit("web", "values: {a: 1}")
	r.AwaitRevision("web", 2)
	r.Equal("the problem of a run by hand", c.byHand(), "")
	r.Equal("message", r.Message("web"), "hello")
	c.define("suspend: false")
	r.AwaitRevision("web", 3)
	r.Equal("message", r.Message("web"), "later")
}

func TestValuesFilesThatAreRefused(t *testing.T) {
	r := newRig(t)
	c := newConfig(r, "GitRepository")
	c.git.Symlink("outside.yaml", "/etc/hostname")
	c.git.Symlink("link.yaml", "dir/web.yaml")
	c.files["dir/web.yaml"], c.files["bad.yaml"] = "message: linked", "a: [canary"
	c.files["large.yaml"] = "a: " + strings.Repeat("x", valuesfile.MaxSize)
	c.put("secret.yaml", sopstest.Encrypt(t, "message: canary", sopstest.NewAgeKey(t)))
	r.Secret("keys", sopstest.NewAgeKey(t).Secret)
	start(r)
	cases := [][2]string{
		{"path: absent.yaml", "no such file"},
		{"path: dir, optional: true", "not a file"},
		{"path: outside.yaml, optional: true", "symbolic link"},
		{"path: large.yaml", "larger than the limit of 10"},
		{"path: bad.yaml", "not valid YAML"},
		{"path: secret.yaml", "it is encrypted with SOPS"},
		{"path: secret.yaml, decryption: {secretRef: {name: none}}", "$NS/none, was not found"},
		{"path: secret.yaml, decryption: {secretRef: {name: keys}}", "no key in Secret $NS/keys opens it"},
		{"path: link.yaml, decryption: {secretRef: {name: keys}}", "not encrypted"},
		{"path: link.yaml, ref: main", `unknown field "ref"`},
	}
	for i, test := range cases {
		r.CreateWith(fmt.Sprint("web", i), c.annotation(test[0]))
	}
	for i, test := range cases {
		hr := r.Await(fmt.Sprint("web", i), "Ready=False/ValuesError", test[1])
		r.Equal("runs with "+test[0], releasetest.LastRun(hr).Attempt, 0)
	}
	r.Await("web9", "Stalled=True")
	r.Patch("web9", "metadata: {"+c.annotation("path: link.yaml")+"}")
	r.AwaitRevision("web9", 1)
	r.Equal("message", r.Message("web9"), "linked")

	c.kind = "Bucket"
	r.CreateWith("required", c.annotation("path: a.yaml"))
	r.Await("required", "Ready=False/SourceNotReady", "Bucket $NS/config does not exist")
	r.CreateWith("optional", c.annotation("path: a.yaml, optional: true"))
	r.AwaitRevision("optional", 1)
}

func TestThePolicyBindsAValuesSource(t *testing.T) {
	r := newRig(t)
	c := newConfig(r.NewNamespace(), "GitRepository")
	c.put("web.yaml", "message: theirs")
	setPolicy(r, "{trustedNamespaces: ['*'], allowCrossNamespaceRefs: false}")
	start(r)
	r.CreateWith("web", c.annotation("path: web.yaml"))
	r.Await("web", "Stalled=True/AccessDenied", "config:web.yaml", "forbids references across namespaces")

	setPolicy(r, "trustedNamespaces: []")
	r.Await("web", "Stalled=True", "has the runner's permissions", "whose editors could steer it")
	r.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}\n---\n" +
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer}, " +
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, " +
		"subjects: [{kind: ServiceAccount, name: deployer, namespace: $NS}]}")
	r.Edit("web", "serviceAccountName: deployer")
	r.AwaitRevision("web", 1)
	r.Equal("message", r.Message("web"), "theirs")
}

func TestAnEncryptedValuesFileStaysSecret(t *testing.T) {
	r := newRig(t)
	c, key := newConfig(r, "GitRepository"), sopstest.NewAgeKey(t)
	c.put("web.yaml", sopstest.Encrypt(t, "message: canary-one", key))
	start(r)
	r.CreateWith("web", c.annotation("path: web.yaml, decryption: {secretRef: {name: keys}}"),
		"driftDetection: {mode: warn}")
	r.Await("web", "Ready=False/ValuesError")
	r.Secret("keys", key.Secret)
	r.AwaitRevision("web", 1)

	c.put("web.yaml", sopstest.Encrypt(t, "message: canary-one", key))
	r.Request("web")
	c.put("web.yaml", sopstest.Encrypt(t, "message: canary-two", key))
	r.Request("web")
	hr := r.AwaitRevision("web", 2)
	r.Equal("message", r.Message("web"), "canary-two")
	r.Equal("runs", r.Runs("web"), 2)
	for _, digest := range []string{hr.Status.LastAttemptedConfigDigest, hr.Status.History.Latest().ConfigDigest} {
		r.Equal(digest+" is keyed", decide.IsKeyed(digest), true)
	}
	askToRollBack(r, "previous")
	tamper(r)
	r.Await("web", "Drifted=True")

	var out strings.Builder
	args := []string{"status", "web", "-n", r.Namespace, "--kubeconfig", r.Kubeconfig}
	cli.Run(t.Context(), args, cli.Streams{In: strings.NewReader(""), Out: &out, Err: &out})
	says(r, out.String(), "GitRepository/config:web.yaml")
	shown, err := json.Marshal([]any{r.Get("web"), r.ReleaseRuns("web"), r.Events("web"), out.String()})
	r.Must(err)
	says(r, string(shown), "data.message")
	if strings.Contains(string(shown), "canary-") || strings.Contains(out.String(), "left out") {
		t.Errorf("a secret is shown, or something is left out: %s", shown)
	}
}

func TestOneCommitIsOneChangeAndDependenciesGoFirst(t *testing.T) {
	r := newRig(t)
	c := newConfig(r, "GitRepository")
	commit := func(version string) {
		c.files = r.App(version).In("app")
		c.files["db.yaml"] = "message: v" + version
		c.put("web.yaml", "message: v"+version)
	}
	commit("1.0.0")
	start(r)
	r.CreateWith("db", c.annotation("path: db.yaml"), "chart: {spec: {sourceRef: {kind: GitRepository, name: config}}}")
	r.CreateWith("web", c.annotation("path: web.yaml"), "dependsOn: [{name: db}]")
	r.AwaitRevision("web", 1)
	for revision := 2; revision <= 4; revision++ {
		version := fmt.Sprint(revision, ".0.0")
		commit(version)
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": %q}}}`, version)
		r.Must(r.Client.Patch(t.Context(), r.Object("source.toolkit.fluxcd.io/v1/GitRepository/config"),
			client.RawPatch(types.MergePatchType, patch)))
		r.Until("web", "its run", func(hr *helmv2.HelmRelease) bool {
			return releasetest.LastRun(hr).Attempt >= revision
		})
		db := r.Get("db").Status.History.Latest()
		r.Equal("the dependency", fmt.Sprint(db.Version, db.ChartVersion, r.Message("db")),
			fmt.Sprint(revision, version, "v"+version))
		r.AwaitRevision("web", revision)
	}
	r.Equal("runs", r.Runs("db"), 4)
}

func TestAFileWaitsForTheChartOfItsCommit(t *testing.T) {
	r := newRig(t)
	c := newConfig(r, "GitRepository")
	c.files = r.App("1.0.0").In("app")
	start(r)
	c.install("chart: {spec: {sourceRef: {kind: GitRepository, name: config}}}")
	c.files["app/Chart.yaml"] = "name: ["
	c.put("web.yaml", "message: for the new chart")
	r.Request("web")
	r.Await("web", "Ready=False/ArtifactFailed")
	r.Equal("records", r.Records("web"), "1:deployed")

	maps.Copy(c.files, r.App("2.0.0").In("app"))
	c.publish()
	r.Request("web")
	hr := r.AwaitRevision("web", 2)
	r.Equal("chart", hr.Status.History.Latest().ChartVersion, "2.0.0")
	r.Equal("message", r.Message("web"), "for the new chart")
}

func TestAHotfixOvertakesARolloutWhileAValuesSourceIsDown(t *testing.T) {
	testenv.Slow(t)
	r := newRig(t)
	c, stop := newConfig(r, "GitRepository"), start(r)
	setMessage := func(message string) {
		r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: more}, " +
			"data: {values.yaml: 'message: " + message + "'}}")
	}
	setMessage("first")
	c.put("web.yaml", "fromFile: true")
	r.CreateWith("web", c.annotation("path: web.yaml"), whileBad, "valuesFrom: [{kind: ConfigMap, name: more}]")
	r.AwaitRevision("web", 1)

	stop()
	c.down.Store(true)
	setMessage("bad")
	start(r)
	awaitBad(r)
	r.Edit("web", "values: {message: fixed}")
	r.AwaitRevision("web", 3)
	says(r, fmt.Sprint(r.Field("v1/ConfigMap/web", "data", "values")), `"fromFile":true`)
}

// valuesFilesArePinned is a scenario of TestTheControllerAndAGatedPipeline.
func valuesFilesArePinned(r *rig, first *gatedRun) {
	c := newConfig(r, "GitRepository")
	c.put("web.yaml", "{seen: true}")
	r.Patch("web", "metadata: {"+c.annotation("path: web.yaml")+"}")
	r.AwaitGone(runRef(first))
	second := nextRun(r, 2).awaited()

	c.put("web.yaml", "{seen: false}")
	decideOnPlan(r, v1alpha1.PlanApproved)
	r.Equal("problem", second.finish(), "")
	r.AwaitRevision("web", 1)
	says(r, fmt.Sprint(r.Field("v1/ConfigMap/web", "data", "values")), `"seen":true`)

	r.Request("web")
	third := nextRun(r, 3).awaited()
	c.put("web.yaml", "{seen: later}")
	r.Request("web")
	r.AwaitEvent("web", "PlanWithdrawn Plan "+third.results["plan"]+" was withdrawn, as the values have changed")
}
