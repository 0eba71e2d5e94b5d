package source

import (
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const onMain = "ref: {branch: main}, "

type gitWorld struct {
	*world
	repos     *testserver.GitRepos
	repo      *testserver.GitRepo
	server    string
	downloads atomic.Int32
}

func newGitWorld(t *testing.T, spec string) *gitWorld {
	g := &gitWorld{repos: testserver.NewGitRepos(t)}
	g.repo = g.repos.Init("main")
	g.server = testserver.GitHTTP(
		t,
		g.repos,
		testserver.GitOptions{Wrap: intercept("git-upload-pack", func(http.ResponseWriter, *http.Request) bool {
			g.downloads.Add(1)
			return false
		})},
	)
	g.world = newWorld(t)
	g.source(gitKind, g.server+"/main", spec)
	return g
}

func together(sets ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, files := range sets {
		maps.Copy(all, files)
	}
	return all
}

func TestGitStrategies(t *testing.T) {
	ownTempDir(t)
	g := newGitWorld(t, onMain)
	first := g.repo.Commit(together(webChart("1.0.0+old").In("charts/web"), map[string]string{
		"charts/web/logo.png":    "kept",
		"charts/web/notes.tmp":   "dropped",
		"charts/web/.helmignore": "*.tmp",
		"prod.yaml":              "message: prod",
	}))
	byVersion, byRevision := release(
		gitKind,
		"chart: ./charts/web/",
	), release(
		gitKind,
		"chart: charts/web, reconcileStrategy: Revision",
	)
	before := g.gets(byVersion, "", "web@1.0.0+old")
	if before.Revision != "main@sha1:"+first || before.file("logo.png")+before.file("notes.tmp") != "kept" {
		t.Errorf("got %+v with %d files", before.Chart, len(before.loaded.Raw))
	}
	g.gets(byRevision, "", "web@1.0.0+"+first[:12])

	second := g.repo.Commit(map[string]string{"README.md": "no chart uses this"})
	after := g.gets(byVersion, "", "web@1.0.0+old")
	if after.Variant != before.Variant || after.Revision != "main@sha1:"+second {
		t.Errorf("got %+v after %+v", after.Chart, before.Chart)
	}
	g.gets(byRevision, "", "web@1.0.0+"+second[:12])
	g.gets(byRevision, first, "web@1.0.0+"+first[:12])
	g.gets(byRevision, second[:7], "web@1.0.0+"+second[:12])
	g.gets(byVersion, "1.0.0", "web@1.0.0+old")
	g.refuses(byVersion, "2.0.0", failure.SourceNotReady, "holds only web@1.0.0+old")
	g.refuses(byVersion, "other", failure.SourceNotReady, "not what spec.ref names")

	withValues := g.gets(
		release(gitKind, "chart: charts/web, reconcileStrategy: Revision, valuesFiles: [prod.yaml]"),
		"",
		"web@1.0.0+"+second[:12],
	)
	if withValues.loaded.Values["message"] != "prod" || withValues.Variant == "" {
		t.Errorf("got %+v with %v", withValues.Chart, withValues.loaded.Values)
	}

	g.repo.Git("switch", "--quiet", "--create", "unreviewed")
	unreviewed := g.repo.Commit(nil)
	if _, _, err := Fetch(t.Context(), g, byVersion, unreviewed, g.opts); err == nil {
		t.Error("a pin led off the branch")
	}
}

func TestGitRefsAndCredentials(t *testing.T) {
	g := newGitWorld(t, "ref: {semver: 1.x}")
	commits := map[string]string{}
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		commits[version] = g.repo.Commit(
			together(
				webChart(version).In("."),
				map[string]string{"packaged.tgz": string(webChart("9.0.0").Archive(t))},
			),
		)
		g.repo.Git("tag", "v"+version)
	}
	hr := release(gitKind, "chart: .")
	g.gets(hr, "", "web@1.1.0")
	g.gets(hr, "v1.0.0", "web@1.0.0")
	g.gets(release(gitKind, "chart: packaged.tgz"), "", "web@9.0.0")
	g.refuses(hr, "v2.0.0", failure.SourceNotReady, "outside the range")
	for at, want := range map[string]string{"tag: v1.0.0": "1.0.0", "name: refs/heads/main": "2.0.0",
		"commit: '" + commits["1.1.0"] + "'": "1.1.0"} {
		g.source(gitKind, g.server+"/main", "ref: {"+at+"}")
		g.gets(hr, "", "web@"+want)
	}
	g.source(gitKind, g.server+"/main", "")
	g.refuses(hr, "", failure.SourceNotReady, `no branch "master"`)

	private := testserver.GitHTTP(t, g.repos, testserver.GitOptions{Username: "robot", Password: password})
	g.source(gitKind, private+"/main", onMain+"secretRef: {name: login}")
	g.login("login", hush+"-wrong")
	g.refuses(hr, "", failure.SourceNotReady, "GitRepository shop/main", private)
	g.login("login", password)
	g.gets(hr, "", "web@2.0.0")

	ssh := testserver.GitSSH(t, g.repos, testserver.SSHOptions{})
	g.source(gitKind, ssh.URL+"/main", onMain+"secretRef: {name: login}")
	g.secret("login", ssh.Secret)
	g.gets(hr, "", "web@2.0.0")
}

func TestGitCheckoutSettingsAndProxy(t *testing.T) {
	g := newGitWorld(t, "")
	library := g.repos.Init("db").Commit(Chart{Name: "db", Version: "1.0.0"}.In("."))
	g.repo.Submodule("web/charts/db", "../db", library)
	g.repo.Commit(
		together(
			webChart("1.0.0").In("web"),
			webChart("2.0.0").In("other"),
			map[string]string{"web/notes.md": "ignored"},
		),
	)
	proxy := testserver.NewProxy(t, locked, map[string]string{"git.test:80": strings.TrimPrefix(g.server, "http://")})
	g.object(
		secretKind,
		"proxy",
		fmt.Sprintf("stringData: {address: '%s', username: robot, password: %s}", proxy.URL, password),
	)
	g.source(
		gitKind,
		"http://git.test/main",
		onMain+"proxySecretRef: {name: proxy}, recurseSubmodules: true, sparseCheckout: [web], ignore: '*.md'",
	)
	got := g.gets(release(gitKind, "chart: web"), "", "web@1.0.0")
	if len(got.loaded.Dependencies()) != 1 || got.file("notes.md") != "" {
		t.Errorf("got %d subcharts, and the notes %q", len(got.loaded.Dependencies()), got.file("notes.md"))
	}
	g.refuses(release(gitKind, "chart: other"), "", failure.ArtifactFailed, "other: no such file")
}

func TestGitIncludes(t *testing.T) {
	ownTempDir(t)
	g := newGitWorld(t, onMain+"include: [{repository: {name: shared}, fromPath: ./library, toPath: charts}]")
	commit := g.repo.Commit(map[string]string{"prod.yaml": "message: prod"})
	shared := g.repos.Init("shared")
	shared.Commit(webChart("1.0.0").In("library/web"))
	hr, want := release(
		gitKind,
		"chart: charts/web, valuesFiles: [prod.yaml], reconcileStrategy: Revision",
	), "web@1.0.0+"+commit[:12]
	g.refuses(hr, "", failure.SourceNotReady, "GitRepository shop/shared does not exist")

	spec := "spec: {url: '" + g.server + "/shared', " + onMain
	g.object(gitKind, "shared", spec+"}")
	before := g.gets(hr, "", want)
	shared.Commit(map[string]string{"library/web/new": "yes"})
	after := g.gets(hr, "", want)
	if after.Variant == before.Variant || after.file("new") == "" {
		t.Errorf("a commit to the included repository changed nothing: %+v", after.Chart)
	}
	if old := g.gets(hr, before.Revision, want); old.Chart != before.Chart || old.file("new") != "" {
		t.Errorf("the pin %s gave %+v", before.Revision, old.Chart)
	}

	g.gets(hr, "", want)
	g.object(gitKind, "shared", spec+"suspend: true}")
	shared.Commit(map[string]string{"library/web/newer": "yes"})
	if view := g.settled(hr, time.Now()); view.Err != nil || *view.Chart != after.Chart {
		t.Errorf("a suspended repository moved on: %+v, %v", view.Chart, view.Err)
	}

	g.object(gitKind, "shared", spec+"include: [{repository: {name: main}}]}")
	g.refuses(hr, "", failure.SourceNotReady, "cycle")
	g.object(gitKind, "shared", spec+"}")
	g.source(gitKind, g.server+"/main", onMain+"include: [{repository: {name: shared}, toPath: ../outside}]")
	g.refuses(hr, "", failure.ArtifactFailed, "leads outside")
}

func TestNothingOutsideTheSourceIsRead(t *testing.T) {
	outside := Chart{Name: "db", Version: "1.0.0", Files: map[string]string{"values.yaml": "message: " + hush}}.Dir(t)
	g := newGitWorld(t, onMain)
	needing := func(repository string) Chart {
		return Chart{
			Name:     "web",
			Version:  "1.0.0",
			Metadata: "dependencies: [{name: db, repository: '" + repository + "'}]",
		}
	}
	climb := strings.Repeat("../", 20) + outside
	g.repo.Symlink("leaky/file", filepath.Join(outside, "values.yaml"))
	g.repo.Symlink("linked.yaml", climb+"/values.yaml")
	g.repo.Symlink("linked", outside)
	g.repo.Symlink("loop/again", ".")
	g.repo.Symlink("good/shared.txt", "../shared.txt")
	g.repo.Commit(together(
		map[string]string{"shared.txt": "inside", "big/file": strings.Repeat("x", 100_000)},
		webChart(
			"1.0.0",
		).In("good"),
		webChart("1.0.0").In("leaky"),
		webChart("1.0.0").In("loop"),
		webChart("1.0.0").In("big"),
		needing(
			"file://"+climb,
		).In("climbs"),
		needing("file://"+outside).In("absolute"),
		needing("file://../linked").In("vialink"),
	))

	if got := g.gets(release(gitKind, "chart: good"), "", "web@1.0.0"); got.file("shared.txt") != "inside" {
		t.Error("a link inside the repository was not followed")
	}
	for _, spec := range []string{
		"chart: leaky", "chart: linked", "chart: " + climb, "chart: climbs", "chart: absolute", "chart: vialink",
		"chart: good, valuesFiles: [linked.yaml], ignoreMissingValuesFiles: true",
		"chart: good, valuesFiles: ['" + climb + "/values.yaml']",
	} {
		g.refuses(release(gitKind, spec), "", failure.ArtifactFailed, "outside")
	}
	g.refuses(release(gitKind, "chart: loop"), "", failure.ArtifactFailed, "loop/again")
	g.refuses(release(gitKind, "chart: absent"), "", failure.ArtifactFailed, "absent", g.server)
	g.refuses(release(gitKind, "chart: "+outside), "", failure.ArtifactFailed, "no such file")
	g.opts.Limits = Limits{Chart: 50_000}
	g.refuses(release(gitKind, "chart: big"), "", failure.ArtifactFailed, "--max-chart-size")
	g.opts.Limits = Limits{Checkout: 50_000}
	g.refuses(release(gitKind, "chart: good"), "", failure.ArtifactFailed, "--max-checkout-size")
}

func TestDependencies(t *testing.T) {
	repo := testserver.NewHelmRepository(
		t,
		locked,
		Chart{Name: "db", Version: "1.0.0"},
		Chart{Name: "db", Version: "1.5.0"},
		Chart{Name: "db", Version: "2.0.0"},
	)
	registry := testserver.NewRegistry(t, serving{})
	registry.Push("charts", Chart{Name: "cache", Version: "3.1.0"})
	g := newGitWorld(t, onMain)
	g.repo.Commit(
		together(
			Chart{Name: "common", Version: "0.2.0"}.In("common"),
			Chart{Name: "vendored", Version: "0.1.0"}.In("web/charts/vendored"),
			Chart{Name: "web", Version: "1.0.0", Metadata: fmt.Sprintf(`dependencies:
- {name: db, version: 1.x, repository: '%[1]s/'}
- {name: db, version: 2.x, repository: '%[1]s', alias: newdb}
- {name: cache, version: 3.x, repository: 'oci://%[2]s/charts'}
- {name: common, version: 0.x, repository: 'file://../common'}
- {name: vendored, version: 0.1.0, repository: '@unused'}
`, repo.URL, registry.Address)}.In("web"),
		),
	)
	hr := release(gitKind, "chart: web")
	g.refuses(hr, "", failure.ArtifactFailed, "dependency db", "401")

	g.object(helmKind, "elsewhere/private", "spec: {url: '"+repo.URL+"', secretRef: {name: login}}")
	g.login("elsewhere/login", password)
	g.refuses(
		hr,
		"",
		failure.ArtifactFailed,
		"dependency db",
		"401",
		"HelmRepository with its URL in the namespace shop",
	)
	g.object(helmKind, "private", "spec: {url: '"+repo.URL+"', secretRef: {name: login}}")
	g.login("login", password)
	rendered := func() []string {
		loaded := g.gets(hr, "", "web@1.0.0").loaded
		if err := chartutil.ProcessDependenciesWithMerge(loaded, nil); err != nil {
			t.Fatal(err)
		}
		values, _ := chartutil.ToRenderValues(loaded, nil, chartutil.ReleaseOptions{Name: "r"}, nil)
		files, err := engine.Render(loaded, values)
		if err != nil {
			t.Fatal(err)
		}
		var made []string
		for _, text := range files {
			words := strings.Fields(text)
			made = append(made, words[6]+" "+strings.Trim(words[9], `"`))
		}
		return slices.Sorted(slices.Values(made))
	}
	want := []string{
		"r-cache 3.1.0",
		"r-common 0.2.0",
		"r-db 1.5.0",
		"r-newdb 2.0.0",
		"r-vendored 0.1.0",
		"r-web 1.0.0",
	}
	if diff := cmp.Diff(want, rendered()); diff != "" {
		t.Error(diff)
	}
	g.repo.Commit(
		map[string]string{"web/Chart.lock": "dependencies: [{name: db, version: 2.0.0}, {name: db, version: 1.0.0}]"},
	)
	want[2] = "r-db 1.0.0"
	if diff := cmp.Diff(want, rendered()); diff != "" {
		t.Errorf("with Chart.lock: %s", diff)
	}

	downloads := repo.Requests(".tgz") + registry.Requests("/blobs/")
	g.repo.Commit(nil)
	view := g.settled(hr, time.Now())
	if view.Err != nil || repo.Requests(".tgz")+registry.Requests("/blobs/") != downloads {
		t.Errorf("a commit downloaded the same dependencies again: %v", view.Err)
	}

	for dependency, words := range map[string]string{
		"{name: db, repository: '@stable'}": "not a URL",
		"{name: db}":                        "not in the folder charts",
		"{name: common, version: 1.x, repository: 'file://../common'}": "has the version 0.2.0",
		"{name: other, repository: 'file://../common'}":                "is named common",
	} {
		g.repo.Commit(Chart{Name: "bad", Version: "1.0.0", Metadata: "dependencies: [" + dependency + "]"}.In("bad"))
		g.refuses(release(gitKind, "chart: bad"), "", failure.ArtifactFailed, words)
	}
}

func TestBucket(t *testing.T) {
	ownTempDir(t)
	ca := testserver.NewAuthority(t)
	s3 := testserver.NewS3(
		t,
		testserver.S3Options{AccessKey: testserver.AWSAccessKey, SecretKey: testserver.AWSSecretKey, TLS: ca.Server()},
	)
	useAWS(t, "https://"+s3.Endpoint)
	s3.Put("charts", together(webChart("1.0.0").In("team/web"), map[string]string{"team/prod.yaml": "message: prod"}))
	w := newWorld(t)
	w.secret("tls", map[string][]byte{"ca.crt": ca.PEM})
	spec := "spec: {bucketName: charts, region: eu-west-1, prefix: team/, endpoint: '" + s3.Endpoint +
		"', certSecretRef: {name: tls}, "
	w.object(bucketKind, "main", spec+"secretRef: {name: keys}}")
	hr := release(bucketKind, "chart: team/web, valuesFiles: [team/prod.yaml]")
	w.object(secretKind, "keys", "stringData: {accesskey: "+testserver.AWSAccessKey+", secretkey: "+hush+"}")
	w.refuses(hr, "", failure.SourceNotReady, "Bucket shop/main", s3.Endpoint)

	w.object(
		secretKind,
		"keys",
		"stringData: {accesskey: "+testserver.AWSAccessKey+", secretkey: "+testserver.AWSSecretKey+"}",
	)
	got := w.gets(hr, "", "web@1.0.0")
	if got.loaded.Values["message"] != "prod" {
		t.Errorf("got %v", got.loaded.Values)
	}
	w.gets(
		release(bucketKind, "chart: team/web, reconcileStrategy: Revision"),
		"",
		"web@1.0.0+"+strings.TrimPrefix(got.Revision, "sha256:")[:12],
	)

	w.object(bucketKind, "main", spec+"provider: aws}")
	s3.Put("charts", webChart("1.1.0").In("team/web"))
	w.gets(hr, "", "web@1.1.0")
	w.refuses(hr, got.Revision, failure.SourceNotReady, "keeps no history")
	w.opts.Limits.Checkout = 100
	w.refuses(hr, "", failure.ArtifactFailed, "--max-checkout-size")
}

func TestExternalArtifact(t *testing.T) {
	w, files := newWorld(t), testserver.NewHelmRepository(t, serving{})
	const kind = "ExternalArtifact"
	hr := release(kind, "")
	w.object(kind, "main", "spec: {}")
	w.refuses(hr, "", failure.SourceNotReady, "no status.artifact")
	publish := func(archive []byte, digest string) {
		files.Put("artifact.tar.gz", archive)
		w.object(
			kind,
			"main",
			fmt.Sprintf(
				"status: {artifact: {url: '%s/artifact.tar.gz?sig=%s', revision: latest, digest: '%s'}}",
				files.URL,
				hush,
				digest,
			),
		)
	}
	first := webChart("1.0.0").Archive(t)
	publish(first, fmt.Sprintf("sha256:%x", sha256.Sum256(first)))
	before := w.gets(hr, "", "web@1.0.0")

	second := testserver.Tarball(
		t,
		Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"new": "yes"}}.In("."),
	)
	publish(second, fmt.Sprintf("sha512:%x", sha512.Sum512(second)))
	w.until(hr, time.Time{}, func(v View) bool { return v.Err == nil && v.Chart.Variant != before.Variant })
	if w.gets(hr, "latest", "web@1.0.0").file("new") == "" {
		t.Error("got the old artifact")
	}
	w.refuses(hr, before.Revision, failure.SourceNotReady, "not the source's present revision")
	publish(second, fmt.Sprintf("sha256:%x", sha256.Sum256(nil)))
	w.refuses(hr, "", failure.ArtifactFailed, "digest mismatch", files.URL)
	publish(second, "")
	w.refuses(hr, "", failure.ArtifactFailed, "can't be checked")
}

func TestHelmChart(t *testing.T) {
	w, _ := helmWorld(t, serving{}, "", webChart("1.0.0"), webChart("2.0.0"))
	hr := release("HelmChart", "")
	w.refuses(hr, "", failure.SourceNotReady, "HelmChart shop/main does not exist")
	const spec = "spec: {chart: web, sourceRef: {kind: HelmRepository, name: main}, version: "
	w.object("HelmChart", "main", spec+"1.x}")
	w.gets(hr, "", "web@1.0.0")
	w.object("HelmChart", "main", spec+"2.x}")
	w.sees(hr, "web@2.0.0")
	w.object("HelmChart", "main", spec+"3.x}")
	w.refuses(hr, "", failure.SourceNotReady, "HelmChart shop/main, from HelmRepository shop/main")
}

func TestGitObeysTheEnvironmentsProxy(t *testing.T) {
	g := newGitWorld(t, "")
	g.repo.Commit(webChart("1.0.0").In("web"))
	// Loopback is never proxied, unless its name is in capitals.
	direct := strings.TrimPrefix(g.server, "http://")
	address := strings.Replace(direct, "127.0.0.1", "LOCALHOST", 1)
	proxy := testserver.NewProxy(t, serving{}, map[string]string{address: direct})
	t.Setenv("HTTP_PROXY", proxy.URL)
	g.source(gitKind, "http://"+address+"/main", onMain)
	for exempt, proxied := range map[string]bool{"other.test": true, "other.test,localhost": false} {
		t.Setenv("NO_PROXY", exempt)
		before := proxy.Requests("")
		g.gets(release(gitKind, "chart: web"), "", "web@1.0.0")
		if err := g.settled(
			release(gitKind, "chart: web"),
			time.Now(),
		).Err; err != nil ||
			(proxy.Requests("") > before) != proxied {
			t.Errorf("with NO_PROXY=%s the proxy got %d requests: %v", exempt, proxy.Requests("")-before, err)
		}
	}
}
