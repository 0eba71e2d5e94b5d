package preview_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

var locked = serving{Username: "robot", Password: canary}

func TestEverySourceKindThroughMirrorsAndOffline(t *testing.T) {
	r := newRig(t, app("1.0.0"), chart{Name: "part", Version: "3.0.0"})
	registry := testserver.NewRegistry(t, serving{})
	registry.Push("team", app("2.0.0"))
	parent := chart{
		Name:     "app",
		Version:  "4.0.0",
		Metadata: "dependencies: [{name: part, version: 3.x, repository: 'https://charts.invalid'}]\n",
	}
	r.repos.Init("charts").Commit(parent.In("app"))
	store := testserver.NewS3(t, testserver.S3Options{})
	store.Put("charts", app("5.0.0").In("app"))
	r.charts.Put("far/app-0.1.0.tgz", app("0.1.0").Archive(t))
	r.charts.List(
		testserver.IndexEntry{Name: "app", Version: "0.1.0", URLs: []string{"https://files.invalid/app-0.1.0.tgz"}},
	)
	r.place(parent.In("charts/app"))
	r.write("charts.yaml",
		sourceOf("HelmRepository", "charts", "url: 'https://charts.invalid/'"),
		sourceOf("HelmRepository", "registry", "type: oci, url: 'oci://registry.invalid/team'"),
		sourceOf("HelmRepository", "moved", "url: 'https://moved.invalid'"),
		sourceOf("OCIRepository", "app", "url: 'oci://registry.invalid/team/app', ref: {semver: 2.x}"),
		sourceOf("GitRepository", "git", "url: 'ssh://git@git.invalid/charts', ref: {branch: main}"),
		sourceOf("Bucket", "bucket", "endpoint: s3.invalid, bucketName: charts"),
		sourceOf("HelmChart", "chart", "chart: app, sourceRef: {kind: HelmRepository, name: charts}"))
	r.write(
		"all.yaml",
		release("index"),
		release("far", from("HelmRepository", "charts", "app", "version: 0.1.0")),
		release(
			"registry",
			from("HelmRepository", "registry", "app"),
		),
		release("moved", from("HelmRepository", "moved", "app")),
		release(
			"oci",
			"chartRef: {kind: OCIRepository, name: app}",
		),
		release("git", from("GitRepository", "git", "app")),
		release(
			"bucket",
			from("Bucket", "bucket", "app"),
		),
		release("chart", "chartRef: {kind: HelmChart, name: chart}"),
		release("own", from("GitRepository", "undefined", "./charts/app")),
	)
	var args []string
	for _, mirror := range []string{
		"https://charts.invalid=" + r.charts.URL, "files.invalid=" + r.charts.URL + "/far",
		"oci://registry.invalid=oci://" + registry.Address,
		"https://moved.invalid=oci://" + registry.Address + "/team", "https://s3.invalid=http://" + store.Endpoint,
		"ssh://git.invalid=" + testserver.GitHTTP(t, r.repos, testserver.GitOptions{}),
	} {
		args = append(args, "--mirror", mirror)
	}
	got := r.render(args...).expect(0)
	var versions []string
	for _, o := range got.objects() {
		versions = append(versions, fmt.Sprint(o.GetName(), "=", o.Object["data"].(map[string]any)["version"]))
	}
	const want = "bucket-app=5.0.0 chart-app=1.0.0 far-app=0.1.0 git-part=3.0.0 git-app=4.0.0 index-app=1.0.0 " +
		"moved-app=2.0.0 oci-app=2.0.0 own-part=3.0.0 own-app=4.0.0 registry-app=2.0.0"
	if strings.Join(versions, " ") != want {
		t.Errorf("got %s\nwant %s", versions, want)
	}
	requests := r.charts.Requests("") + registry.Requests("")
	if r.render(append(args, "--offline")...).expect(0).out != got.out ||
		r.charts.Requests("")+registry.Requests("") != requests {
		t.Error("--offline gave something else, or sent a request")
	}

	moved := app("2.0.0")
	moved.Files["values.yaml"] = "message: pushed again\n"
	registry.Push("team", moved)
	r.render(append(args, "oci")...).expect(0, "pushed again")
}

func TestChartsInTheCheckout(t *testing.T) {
	r := newRig(t)
	r.place(app("1.0.0").In("charts/app"))
	r.place(chart{Name: "other", Version: "1.0.0"}.In("charts/other"))
	r.place(
		files{
			"charts/app/templates/ignored.yaml": "{{ fail }}",
			".sourceignore":                     "ignored.yaml\n",
			"charts/prod.yaml":                  "message: prod\n",
		},
	)
	r.git.Git("remote", "add", "origin", "https://git.invalid/team/fleet.git")
	r.write(
		"all.yaml",
		sourceOf("GitRepository", "self", "url: 'ssh://git@git.invalid/team/fleet', secretRef: {name: deploy-key}"),
		release(
			"web",
			from("GitRepository", "self", "charts/app", "reconcileStrategy: Revision",
				"valuesFiles: [charts/prod.yaml]"),
		),
		release("other", from("GitRepository", "self", "charts/other")),
	)
	commit := r.commit()
	r.render().expect(0, "message: prod", "version: 1.0.0+"+commit[:12])

	r.commit()
	r.in(".", "diff", "--base", commit).expect(0, "No changes")
	r.place(files{"charts/other/values.yaml": "message: edited\n"})
	r.render("--changed-since", commit).expect(0, "edited").has("ConfigMap shop/other-other")

	// A dependency's files are the chart's too.
	r.place(
		chart{
			Name:     "app",
			Version:  "1.0.0",
			Metadata: "dependencies: [{name: other, version: 1.x, repository: 'file://../other'}]\n",
		}.In(
			"charts/app",
		),
	)
	r.commit()
	r.place(files{"charts/other/values.yaml": "message: again\n"})
	r.diff().expect(1, "ConfigMap shop/web-other", "ConfigMap shop/other-other", "edited -> again")

	outside := filepath.Join(t.TempDir(), "outside.yaml")
	check(os.WriteFile(outside, []byte("message: "+canary), 0o600))
	check(os.Remove(filepath.Join(r.git.Dir, "charts/other/values.yaml")))
	r.git.Symlink("charts/other/values.yaml", outside)
	r.render().expect(2, "outside", "!"+canary)
}

func TestKustomizationsOfOtherSources(t *testing.T) {
	r := newRig(t, app("1.0.0"))
	text := func(name string) string { return strings.ReplaceAll(release(name), "$NS", "shop") }
	registry := testserver.NewRegistry(t, serving{})
	registry.PushLayers(
		"apps",
		"latest",
		testserver.Layer{
			MediaType: "application/vnd.cncf.flux.content.v1.tar+gzip",
			Data:      testserver.Tarball(t, files{"a.yaml": text("a")}),
		},
	)
	team := r.repos.Init("team")
	team.Commit(files{"apps/b.yaml": text("b")})
	r.write(
		"all.yaml",
		sourceOf("OCIRepository", "apps", "url: 'oci://"+registry.Address+"/apps'"),
		sourceOf("GitRepository", "team",
			"ref: {branch: main}, url: '"+testserver.GitHTTP(t, r.repos, testserver.GitOptions{})+"/team'"),
		kustomization("a", "./", "sourceRef: {kind: OCIRepository, name: apps}"),
		kustomization("b", "./apps", "sourceRef: {kind: GitRepository, name: team}"),
	)
	r.render().expect(0).has("ConfigMap shop/a-app", "ConfigMap shop/b-app")

	// Any such source may hold a Secret, so none is stored.
	r.render("--offline").expect(2, "OCIRepository shop/apps", "GitRepository shop/team", "never cached").has()
	r.place(files{"copies/apps/a.yaml": text("a"), "copies/team/apps/b.yaml": text("b")})
	r.render("--offline", "--source=apps=copies/apps", "--source=team=copies/team").expect(0).
		has("ConfigMap shop/a-app", "ConfigMap shop/b-app")
}

func TestCredentials(t *testing.T) {
	r := serialRig(t, "shop")
	charts, registry := testserver.NewHelmRepository(t, locked, app("1.0.0")), testserver.NewRegistry(t, locked)
	registry.Push("team", app("2.0.0"))
	r.write(
		"charts.yaml",
		sourceOf("HelmRepository", "charts", "url: '"+charts.URL+"', secretRef: {name: login}"),
		sourceOf("OCIRepository", "app",
			"url: 'oci://"+registry.Address+"/team/app', ref: {tag: 2.0.0}, secretRef: {name: login}"),
	)
	r.write("all.yaml", release("index"), release("oci", "chartRef: {kind: OCIRepository, name: app}"))
	r.render().expect(2, "Secret shop/login", "--allow-missing-secrets", "2 errors")
	r.render("--allow-missing-secrets").expect(2, "401", "2 errors")
	r.write("login.yaml", secret("login", files{"username": "robot", "password": canary}))
	r.render().expect(0)
	r.write("login.yaml", secret("login", files{"username": "robot", "password": canary + "-wrong"}))
	r.render().expect(2, "401", "2 errors", "!"+canary)

	home := t.TempDir()
	check(
		os.WriteFile(home+"/config.json",
			testserver.DockerConfig(registry.Address, "robot", canary)[".dockerconfigjson"], 0o600),
	)
	check(
		os.WriteFile(
			home+"/repositories.yaml",
			[]byte("repositories: [{name: a, url: '"+charts.URL+"/', username: robot, password: "+canary+"}]"),
			0o600,
		),
	)
	t.Setenv("HELM_REPOSITORY_CONFIG", home+"/repositories.yaml")
	t.Setenv("HELM_REGISTRY_CONFIG", home+"/config.json")
	r.write("login.yaml", externalSecret("login"))
	r.render().expect(0)
	t.Setenv("HELM_REGISTRY_CONFIG", home+"/absent")
	t.Setenv("DOCKER_CONFIG", home)
	r.write("login.yaml", encrypted("login", "password", "eA=="))
	r.render().expect(0)
	if found := r.cached(canary); len(found) > 0 {
		t.Errorf("the password is in %s", found)
	}

	// A stranger's pull request gets none of them.
	r.git.Git("add", "charts.yaml", "login.yaml")
	r.git.Git("commit", "--message=Add the sources")
	r.git.Git("checkout", "-b", "change")
	r.commit()
	r.step("--revision=change", "--base=main").expect(1, "401", "2 errors")
}

func TestAMirrorGetsNoPasswordThatWasMeantForAnotherHost(t *testing.T) {
	r := newRig(t)
	var sent atomic.Bool
	watched := serving{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Authorization") != "" {
				sent.Store(true)
			}
			next.ServeHTTP(w, request)
		})
	}}
	charts := testserver.NewHelmRepository(t, watched, app("1.0.0"))
	r.write(
		"charts.yaml",
		sourceOf("HelmRepository", "charts",
			"url: 'https://charts.invalid', secretRef: {name: login}, passCredentials: true"),
		secret("login", files{"username": "robot", "password": canary}),
		release("web"),
	)
	r.render("--mirror", "https://charts.invalid="+charts.URL).expect(0)
	if sent.Load() {
		t.Error("the mirror was sent a password")
	}
}

func TestSignatures(t *testing.T) {
	r := newRig(t)
	registry, key, other := testserver.NewRegistry(t, serving{}), signtest.NewCosignKey(t), signtest.NewCosignKey(t)
	key.Sign(t, signtest.Cosign2,
		must(name.NewDigest(registry.Address+"/team/app@"+registry.Push("team", app("1.0.0")))))
	verify := func(how string) {
		r.write(
			"web.yaml",
			release("web", "chartRef: {kind: OCIRepository, name: app}"),
			sourceOf("OCIRepository", "app",
				"url: 'oci://"+registry.Address+"/team/app', ref: {tag: 1.0.0}, verify: {"+how+"}"),
		)
	}
	verify("provider: cosign, secretRef: {name: keys}")
	r.render().expect(2, "Secret shop/keys")
	r.render("--allow-missing-secrets").expect(0, "signature check was skipped", "Secret shop/keys")
	r.write("keys.yaml", externalSecret("keys"))
	r.render().expect(0, "signature check was skipped")
	r.write("keys.yaml", secret("keys", files{"cosign.pub": string(key.Public)}))
	r.render().expect(0, "!skipped")
	// What the cache has from those runs proves nothing of another key.
	r.write("keys.yaml", secret("keys", files{"cosign.pub": string(other.Public)}))
	r.render().expect(2, "signature").has()
	r.render("--offline").expect(2, "not in the cache").has()
	verify("provider: cosign, matchOIDCIdentity: [{issuer: a, subject: b}]")
	r.render().expect(0, "signature check was skipped", "keyless")
}

func TestNotation(t *testing.T) {
	r := newRig(t)
	registry, authority := testserver.NewRegistry(t, serving{}), signtest.NewNotationAuthority(t)
	chart := must(name.NewDigest(registry.Address + "/team/app@" + registry.Push("team", app("1.0.0"))))
	const verify = "verify: {provider: notation, secretRef: {name: trust}}"
	trust := func(of signtest.Certified) {
		data := files{}
		for key, value := range of.Trust() {
			data[key] = string(value)
		}
		r.write("trust.yaml", secret("trust", data))
	}
	r.write("web.yaml",
		release("web", "chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: team}, "+verify+"}}"),
		sourceOf("HelmRepository", "team", "type: oci, url: 'oci://"+registry.Address+"/team'"))
	r.write("trust.yaml", externalSecret("trust"))
	r.render().expect(0, "signature check was skipped", "Secret shop/trust")
	trust(authority)
	r.render().expect(2, "is not signed")
	authority.Issue(t, "releases").Sign(t, signtest.JWS, chart, 0)
	r.render().expect(0, "!skipped")

	trust(signtest.NewNotationAuthority(t))
	r.render().expect(2, "no authority")
	r.write("web.yaml", release("web", "chartRef: {kind: OCIRepository, name: app}"),
		sourceOf("OCIRepository", "app", "url: 'oci://"+registry.Address+"/team/app', ref: {tag: 1.0.0}, "+verify))
	r.render().expect(2, "no authority")
}

func TestExternalArtifacts(t *testing.T) {
	r := newRig(t)
	template := func(text string) {
		r.write(
			"charts/solo/templates/map.yaml",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {a: "+text+"}}",
		)
	}
	template("old")
	r.write("charts/solo/Chart.yaml", "{apiVersion: v2, name: solo, version: 1.0.0}")
	r.write("cluster/web.yaml", release("web", "chartRef: {kind: ExternalArtifact, name: solo}"))
	r.in("cluster", "render").expect(2, "no ArtifactGenerator", "--source solo=FOLDER")
	r.in("cluster", "render", "--source", "solo=charts/solo").expect(0).has("ConfigMap shop/web")

	r.write(
		"cluster/generator.yaml",
		"{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, "+
			"metadata: {name: all, namespace: $NS}, spec: {"+
			"sources: [{alias: own, kind: GitRepository, name: fleet}], "+
			"artifacts: [{name: solo, copy: [{from: '@own/charts/solo/', to: '@artifact/'}]}]}}",
	)
	r.in("cluster", "render").expect(0).has("ConfigMap shop/web")
	r.commit()
	template("new")
	r.in("cluster", "diff", "--base", "HEAD").expect(1, "data.a: old -> new")

	generator := func(namespace, optional string) {
		r.write("cluster/generator.yaml",
			"{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, "+
				"metadata: {name: all, namespace: platform}, spec: {pathPattern: '@own/charts/{app}', "+
				"sources: [{alias: own, kind: GitRepository, name: fleet, namespace: $NS}], "+
				"artifacts: [{name: '{app}', namespace: "+namespace+", copy: ["+
				"{from: '@own/charts/{app}/', to: '@artifact/'}, "+
				"{from: '@own/none.yaml', to: '@artifact/', optional: "+optional+"}, "+
				"{from: '@own/none/*', to: '@artifact/', optional: "+optional+"}]}]}}")
	}
	generator("$NS", "true")
	r.in("cluster", "render").expect(0).has("ConfigMap shop/web")
	generator("$NS", "false")
	r.in("cluster", "render").expect(2, "none.yaml")
	generator("other", "true")
	r.in("cluster", "render").expect(2, "no ArtifactGenerator")
}
