package source

import (
	"crypto/tls"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"testing"

	"github.com/helmrun/helmrun/internal/platform/certs"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

// inOwnProcess says whether the test is alone in its process. If not, it runs the test again in one where it is.
func inOwnProcess(t *testing.T) bool {
	const variable = "HELMRUN_TEST_ALONE"
	if os.Getenv(variable) != "" {
		return true
	}
	t.Parallel()
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), variable+"=1")
	if output, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

func TestAnAirGappedSiteKeepsItsSources(t *testing.T) { testAirGappedSite(t, true) }

func TestASiteOfAnotherAuthorityIsNotTrusted(t *testing.T) { testAirGappedSite(t, false) }

// The sources name hosts that don't exist, with credentials. Their mirrors are behind a proxy and a private authority.
func testAirGappedSite(t *testing.T, isTrusted bool) {
	if !inOwnProcess(t) {
		return
	}
	ca, key := testserver.NewAuthority(t), signtest.NewCosignKey(t)
	registry, repos, s3 := testserver.NewRegistry(
		t,
		serving{},
	), testserver.NewGitRepos(
		t,
	), testserver.NewS3(
		t,
		testserver.S3Options{},
	)
	signed := pushed(t, registry, "1.0.0")
	key.Sign(t, signtest.Cosign3, signed)
	pushed(t, registry, "2.0.0")
	repos.Init("shop.git").Commit(webChart("1.0.0").In("web"))
	s3.Put("charts", webChart("1.0.0").In("web"))

	routes := map[string]string{}
	for host, behind := range map[string]string{
		"helm.test": testserver.NewHelmRepository(t, serving{}, webChart("1.0.0")).URL, "oci.test": registry.URL,
		"git.test": testserver.GitHTTP(t, repos, testserver.GitOptions{}), "s3.test": "http://" + s3.Endpoint,
	} {
		target, _ := url.Parse(behind)
		config, forward := ca.Server(host), httputil.NewSingleHostReverseProxy(target)
		config.ClientAuth = tls.RequestClientCert
		forward.Transport = &http.Transport{}
		routes[host+":443"] = testserver.Serve(
			t,
			serving{TLS: config},
			http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "" || len(r.TLS.PeerCertificates) > 0 {
					t.Errorf("%s was shown a credential that is for another host", host)
				}
				forward.ServeHTTP(w, r)
			}),
		).Address
	}
	t.Setenv("HTTPS_PROXY", testserver.NewProxy(t, serving{}, routes).URL)
	t.Setenv("NO_PROXY", "none.invalid")

	w := newWorld(t)
	w.opts.Mirrors = mirror.List{
		{From: "helm.invalid", To: "helm.test"}, {From: "oci://oci.invalid/public", To: "oci://oci.test/charts"},
		{From: "git.invalid", To: "git.test"}, {From: "s3.invalid", To: "s3.test"},
	}
	w.login("login", password)
	w.object(secretKind, "s3", "stringData: {accesskey: robot, secretkey: "+password+"}")
	w.secret("client", testserver.NewAuthority(t).ClientSecret())
	w.secret("keys", map[string][]byte{"cosign.pub": key.Public})
	const credentials = "secretRef: {name: login}, certSecretRef: {name: client}"
	w.source(helmKind, "https://helm.invalid", credentials)
	w.source(
		ociKind,
		"oci://oci.invalid/public/web",
		credentials+", ref: {tag: 1.0.0}, verify: {secretRef: {name: keys}}",
	)
	w.source(gitKind, "https://git.invalid/shop.git", "secretRef: {name: login}, ref: {branch: main}")
	w.object(
		bucketKind,
		"main",
		"spec: {bucketName: charts, region: eu-west-1, endpoint: s3.invalid, "+
			"secretRef: {name: s3}, certSecretRef: {name: client}}",
	)
	specs := map[string]string{helmKind: "chart: web", ociKind: "", gitKind: "chart: web", bucketKind: "chart: web"}

	trusted := ca
	if !isTrusted {
		trusted = testserver.NewAuthority(t)
	}
	if err := certs.Certificates(trusted.PEM).Trust(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	if !isTrusted {
		for kind, spec := range specs {
			_, _, err := Fetch(t.Context(), w, release(kind, spec), "", w.opts)
			checkFailure(t, err, failure.SourceNotReady, "unknown authority")
		}
		return
	}
	for kind, spec := range specs {
		if got := w.gets(release(kind, spec), "", "web@1.0.0"); kind == ociKind {
			got.signedBy(t, signed.DigestStr(), "cosign.pub")
		}
	}
	w.source(ociKind, "oci://oci.invalid/public/web", "ref: {tag: 2.0.0}, verify: {secretRef: {name: keys}}")
	w.refuses(release(ociKind, ""), "", failure.VerificationError, "not signed")
}

func TestAnSSHSourceNeedsAMirrorOnHTTP(t *testing.T) {
	repos := testserver.NewGitRepos(t)
	repos.Init("shop.git").Commit(webChart("1.0.0").In("web"))
	w, hr := newWorld(t), release(gitKind, "chart: web")
	w.secret("key", map[string][]byte{"identity": []byte(hush), "known_hosts": []byte(hush)})
	w.source(gitKind, "ssh://git@git.invalid/shop.git", "secretRef: {name: key}, ref: {branch: main}")

	w.opts.Mirrors = mirror.List{{From: "git.invalid", To: "mirror.invalid"}}
	w.refuses(
		hr,
		"",
		failure.SourceNotReady,
		"ssh://mirror.invalid/shop.git",
		"begin the mirror's address with https://",
	)
	w.opts.Mirrors[0].To = testserver.GitHTTP(t, repos, testserver.GitOptions{})
	w.restart()
	w.gets(hr, "", "web@1.0.0")
}
