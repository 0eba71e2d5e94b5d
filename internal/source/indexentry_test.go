package source

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
	"github.com/helmrun/helmrun/internal/testing/toolbox"
)

const acceptDigest = "helmrun.dev/accept-digest"

func sha256Of(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func webEntry(version, url, digest string) testserver.IndexEntry {
	return testserver.IndexEntry{Name: "web", Version: version, URLs: []string{url}, Digest: digest}
}

func chartLayer(archive []byte) testserver.Layer {
	return testserver.Layer{MediaType: testserver.ChartMediaType, Data: archive}
}

func TestAnIndexThatPointsToARegistry(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "")
	registry, archive := testserver.NewRegistry(t, serving{}), webChart("1.0.0+b1").Archive(t)
	manifest := registry.PushLayers("charts/web", "1.0.0_b1", chartLayer(archive))
	url, hr := "oci://"+registry.Address+"/charts/web", release(helmKind, "chart: web")
	for _, reference := range []string{":1.0.0_b1", ":1.0.0+b1", "", "@" + manifest, ":gone@" + manifest} {
		for _, digest := range []string{"", strings.TrimPrefix(sha256Of(archive), "sha256:"), manifest} {
			repo.List(webEntry("1.0.0+b1", url+reference, digest))
			if got := w.gets(hr, "", "web@1.0.0+b1"); got.URL != url || got.OCIDigest != "" {
				t.Errorf("got %+v", got.Chart)
			}
		}
	}
	before := registry.Requests("")
	if w.settled(hr, time.Now()).Err != nil || registry.Requests("") != before {
		t.Error("a poll that found nothing new asked the registry")
	}

	repo.List(webEntry("1.0.0+b1", url, sha256Of(nil)))
	w.refuses(hr, "", failure.ArtifactFailed, "digest mismatch", sha256Of(archive))
	repo.List(webEntry("1.0.0+b1", url+":2.0.0", ""))
	w.refuses(hr, "", failure.ArtifactFailed, url+":2.0.0", "404")
	repo.List(webEntry("1.0.0+b1", url+"/../db", ""))
	w.refuses(hr, "", failure.SourceNotReady, "not a valid repository")

	repo.List(webEntry("1.0.0+b1", "oci://registry.invalid/public/web:1.0.0_b1", sha256Of(archive)))
	for _, to := range []string{url, registry.URL + "/charts/web"} {
		w.opts.Mirrors = mirror.List{{From: "oci://registry.invalid/public/web", To: to}}
		w.gets(hr, "", "web@1.0.0+b1")
	}
}

func TestAnIndexCannotSendThePasswordToARegistry(t *testing.T) {
	// Both servers would take the password.
	w, repo := helmWorld(t, locked, "secretRef: {name: login}")
	registry, hr := testserver.NewRegistry(t, locked), release(helmKind, "chart: web")
	registry.Push("charts", webChart("1.0.0"))
	repo.List(webEntry("1.0.0", "oci://"+registry.Address+"/charts/web:1.0.0", ""))
	w.login("login", password)
	w.refuses(hr, "", failure.SourceNotReady, "401", "passCredentials")

	both := testserver.DockerConfig(registry.Address, "robot", password)
	both["username"], both["password"] = []byte("robot"), []byte(password)
	w.secret("both", both)
	w.source(helmKind, repo.URL, "secretRef: {name: both}")
	w.gets(hr, "", "web@1.0.0")

	w.source(helmKind, repo.URL, "secretRef: {name: login}, passCredentials: true")
	w.gets(hr, "", "web@1.0.0")
	repo.List(webEntry("1.0.0", "oci://registry.invalid/charts/web:1.0.0", ""))
	w.opts.Mirrors = mirror.List{{From: "oci://registry.invalid", To: "oci://" + registry.Address}}
	w.refuses(hr, "", failure.SourceNotReady, "401")
}

func TestAnIndexOnItsRegistrysHost(t *testing.T) {
	ca, opts := testserver.NewAuthority(t), locked
	opts.TLS, opts.Wrap = ca.Mutual(), intercept("index.yaml", func(w http.ResponseWriter, r *http.Request) bool {
		fmt.Fprintf(w, "{apiVersion: v1, entries: {web: [{name: web, version: 1.0.0, urls: ['oci://%s/c/web']}]}}",
			r.Host)
		return true
	})
	w, registry := newWorld(t), testserver.NewRegistry(t, opts)
	registry.Push("c", webChart("1.0.0"))
	w.login("login", password)
	w.secret("tls", ca.ClientSecret())
	w.source(helmKind, registry.URL, "secretRef: {name: login}, certSecretRef: {name: tls}")
	w.gets(release(helmKind, "chart: web"), "", "web@1.0.0")
}

func TestProvenanceOfAnIndexEntryInARegistry(t *testing.T) {
	t.Parallel()
	key := signtest.NewPGPKey(t, "publisher")
	path := key.Package(t, toolbox.Helm3, webChart("1.0.0").Dir(t))
	archive, _ := os.ReadFile(path)
	provenance, _ := os.ReadFile(path + ".prov")
	w, repo := helmWorld(t, serving{}, "")
	registry, hr := testserver.NewRegistry(t, serving{}), release(helmKind, "chart: web")
	registry.PushLayers("renamed", "unsigned", chartLayer(archive))
	registry.PushLayers("renamed", "signed",
		chartLayer(archive), testserver.Layer{MediaType: verify.ProvenanceMediaType, Data: provenance})
	hr.Annotations[verify.KeyringAnnotation] = "keyring"
	w.secret("keyring", map[string][]byte{"pubring.gpg": key.Binary})
	url := "oci://" + registry.Address + "/renamed"

	repo.List(webEntry("1.0.0", url+":unsigned", ""))
	w.refuses(hr, "", failure.VerificationError, "no provenance file")
	repo.List(webEntry("1.0.0", url+":signed", ""))
	w.gets(hr, "", "web@1.0.0").signedBy(t, "publisher")
	// An old chart must not pass for a new version.
	repo.List(webEntry("2.0.0", url+":signed", ""))
	w.refuses(hr, "", failure.VerificationError, "2.0.0")
}

func TestAnAcceptedDigest(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "")
	archive, hr := webChart("1.0.0").Archive(t), release(helmKind, "chart: web")
	actual, wrong := sha256Of(archive), sha256Of(nil)
	repo.Put("web.tgz", archive)
	repo.List(webEntry("1.0.0", "web.tgz", wrong))
	w.refuses(hr, "", failure.ArtifactFailed, "digest mismatch", acceptDigest+": "+actual)
	w.refuses(hr, "1.0.0@"+actual, failure.ArtifactFailed, "digest mismatch")

	hex := strings.TrimPrefix(actual, "sha256:")
	for _, typed := range []string{actual, hex + "\n", strings.ToUpper(hex), sha256Of([]byte("x")) + ", " + actual} {
		hr.Annotations[acceptDigest] = typed
		if got := w.gets(hr, "", "web@1.0.0"); got.Revision != "1.0.0@"+actual {
			t.Errorf("the revision is %s", got.Revision)
		}
	}
	// It counts for this release, for these bytes, and under no pin of other bytes.
	w.refuses(named("other", release(helmKind, "chart: web")), "", failure.ArtifactFailed, "digest mismatch")
	w.refuses(hr, "1.0.0@"+wrong, failure.ArtifactFailed, "digest mismatch")
	repo.Put("web.tgz", Chart{Name: "web", Version: "1.0.0", Metadata: "description: other"}.Archive(t))
	w.restart()
	w.refuses(hr, "", failure.ArtifactFailed, "digest mismatch")
	repo.Add(webChart("1.1.0"))
	w.gets(hr, "", "web@1.1.0")

	for _, typed := range []string{"", "*", "true", actual[:20]} {
		hr.Annotations[acceptDigest] = typed
		w.refuses(hr, "", failure.Unsupported, acceptDigest, "64 hex digits")
	}
}

func TestATasksDigestOutranksTheIndex(t *testing.T) {
	repo, archive := testserver.NewHelmRepository(t, serving{}), webChart("1.0.0").Archive(t)
	repo.Put("web.tgz", archive)
	repo.List(webEntry("1.0.0", "web.tgz", sha256Of(nil)))
	request := ChartRequest{Repository: Repository{URL: repo.URL}, Chart: "web"}
	_, _, err := FetchChart(t.Context(), request, patience, Options{})
	if said := failure.TaskUser.Word(err); !strings.Contains(said, "the parameter digest to "+sha256Of(archive)) {
		t.Errorf("a Task's user reads: %s", said)
	}
	request.Pin = sha256Of([]byte("other"))
	_, _, err = FetchChart(t.Context(), request, patience, Options{})
	checkFailure(t, err, failure.ArtifactFailed, "digest mismatch")
	request.Pin = sha256Of(archive)
	if got, _, err := FetchChart(t.Context(), request, patience, Options{}); err != nil || got.Version != "1.0.0" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestADependencyInARegistryWithAWrongDigest(t *testing.T) {
	repo, registry := testserver.NewHelmRepository(t, serving{}), testserver.NewRegistry(t, serving{})
	archive := webChart("1.0.0").Archive(t)
	registry.PushLayers("web", "1.0.0", chartLayer(archive))
	repo.List(webEntry("1.0.0", "oci://"+registry.Address+"/web:1.0.0", sha256Of(nil)))
	w, store := newWorld(t), testserver.NewS3(t, testserver.S3Options{})
	store.Put("charts", Chart{Name: "shop", Version: "2.0.0",
		Metadata: "dependencies: [{name: web, version: 1.x, repository: '" + repo.URL + "'}]"}.In("shop"))
	w.object(bucketKind, "main", "spec: {bucketName: charts, insecure: true, endpoint: '"+store.Endpoint+"'}")

	hr := release(bucketKind, "chart: shop")
	hr.Annotations[acceptDigest] = sha256Of(archive)
	if got := w.gets(hr, "", "shop@2.0.0"); len(got.loaded.Dependencies()) != 1 {
		t.Error("the dependency is missing")
	}
	// What one release has accepted is in the cache, and must not reach another.
	other := named("other", release(bucketKind, "chart: shop"))
	w.refuses(other, "", failure.ArtifactFailed, "dependency web", "digest mismatch")
}
