package source

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestHelmRepositoryOfTypeOCI(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, locked)
	w.source(helmKind, "oci://"+registry.Address+"/charts/", "type: oci, insecure: true, secretRef: {name: login}")
	w.login("login", password)
	first := registry.Push("charts", webChart("1.0.0"))
	registry.Push("charts", webChart("1.2.0"))
	two := registry.Push("charts", webChart("2.0.0"))
	registry.PushAs("charts/web", "20260101", webChart("0.0.1"))

	exact := w.gets(release(helmKind, "chart: web, version: 1.0.0"), "", "web@1.0.0")
	if exact.OCIDigest != first || exact.Revision != "1.0.0@"+first || registry.Requests("/tags/list") != 0 {
		t.Errorf("got %+v after %d listings", exact.Chart, registry.Requests("/tags/list"))
	}
	w.gets(release(helmKind, "chart: web"), "", "web@2.0.0")
	hr := release(helmKind, "chart: web, version: 1.x")
	w.gets(hr, "", "web@1.2.0")
	w.gets(hr, "1.0.0", "web@1.0.0")
	w.gets(hr, first, "web@1.0.0")
	w.refuses(hr, "2.0.0", failure.SourceNotReady, "outside the range")
	w.refuses(hr, two, failure.SourceNotReady, "web@2.0.0", "outside the range")
	w.refuses(hr, "1.0.0@"+two, failure.SourceNotReady, "web@2.0.0", "outside the range")
	w.refuses(hr, "sha256:"+strings.Repeat("0", 64), failure.SourceNotReady, "no such digest")
	w.refuses(hr, "sha256:short", failure.SourceNotReady, "not a digest")
	w.refuses(release(helmKind, "chart: web, version: 1.1.0"), "", failure.SourceNotReady, "1.0.0, 1.2.0, 2.0.0")
	w.refuses(release(helmKind, "chart: wbe"), "", failure.SourceNotReady, "no such chart", "charts/wbe")
	w.refuses(release(helmKind, "chart: ../charts/web"), "", failure.SourceNotReady, "not a valid repository")

	w.login("login", hush+"-wrong")
	w.refuses(hr, "", failure.SourceNotReady, "401", "oci://"+registry.Address+"/charts/web")
	w.secret("login", testserver.DockerConfig(registry.Address, "robot", password))
	w.gets(hr, "", "web@1.2.0")
	w.secret("login", map[string][]byte{".dockerconfigjson": []byte(`{"auths": ` + hush)})
	w.refuses(hr, "", failure.SourceNotReady, "not a Docker configuration")
	w.source(helmKind, "oci://"+registry.Address+"/charts", "")
	w.refuses(hr, "", failure.SourceNotReady, "set spec.type to oci")
}

func TestATagWithBuildMetadata(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	registry.Push("charts", webChart("109.0.1+up1.0.2"))
	w.source(helmKind, "oci://"+registry.Address+"/charts", "type: oci")
	for _, version := range []string{"109.x", "109.0.1", "109.0.1+up1.0.2"} {
		w.gets(release(helmKind, "chart: web, version: "+version), "", "web@109.0.1+up1.0.2")
		w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {semver: "+version+"}")
		w.gets(release(ociKind, ""), "", "web@109.0.1+up1.0.2")
	}
}

func TestOCIRepositoryRefs(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	url, hr := "oci://"+registry.Address+"/charts/web", release(ociKind, "")
	one := registry.Push("charts", webChart("1.0.0"))
	two := registry.Push("charts", webChart("2.0.0"))
	registry.Push("charts", webChart("2.1.0-rc.1"))
	registry.Push("charts", webChart("2.2.0-dev.1"))
	registry.PushAs("charts/web", "latest", webChart("0.1.0"))
	for spec, want := range map[string]string{
		"":                               "0.1.0",
		"ref: {tag: 1.0.0}":              "1.0.0",
		"ref: {tag: 1.0.0, semver: '*'}": "2.0.0",
		"ref: {semver: '>=0.0.0-0'}":     "2.2.0-dev.1",
		"ref: {digest: '" + one + "', semver: '*'}":     "1.0.0",
		"ref: {semver: '>=0.0.0-0', semverFilter: -rc}": "2.1.0-rc.1",
	} {
		w.source(ociKind, url, spec)
		w.gets(hr, "", "web@"+want)
	}
	for _, c := range []struct{ spec, pin, words string }{
		{"ref: {semver: '>=0.0.0-0', semverFilter: -rc}", "2.0.0", "semverFilter"},
		{"ref: {semver: '>=0.0.0-0', semverFilter: -rc}", two, "outside the range"},
		{"ref: {semver: '*', semverFilter: '('}", "", "semverFilter"},
		{"ref: {digest: '" + one + "'}", two, "not the digest in spec.ref"},
		{"ref: {tag: 1.0.0}", "2.0.0", "not the tag 1.0.0"},
		{"ref: {tag: 1.0.0}", two, "outside the range"},
		{"ref: {tag: 1.5.0}", "", "nearest are 1.0.0, 2.0.0"},
		{"ref: {tag: stable}", "", "no tag stable"},
		{"ref: {tag: ../x}", "", "not a valid tag"},
	} {
		w.source(ociKind, url, c.spec)
		w.refuses(hr, c.pin, failure.SourceNotReady, c.words)
	}
	w.source(ociKind, url+":1.0.0", "")
	w.refuses(hr, "", failure.SourceNotReady, "no tag or digest")
	w.source(ociKind, "oci://robot:"+hush+"@"+registry.Address+"/charts/web", "")
	w.refuses(hr, "", failure.SourceNotReady, "no credentials")
}

func TestAMovedTagIsANewChartWithTheSameVersion(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {tag: 1.0.0}")
	hr := release(ociKind, "")
	registry.Push("charts", webChart("1.0.0"))
	before := w.gets(hr, "", "web@1.0.0")
	moved := registry.Push("charts", Chart{Name: "web", Version: "1.0.0", Files: map[string]string{"new": "yes"}})
	if after := w.gets(hr, "", "web@1.0.0"); after.OCIDigest != moved || after.file("new") == "" {
		t.Errorf("got %+v, want the digest %s", after.Chart, moved)
	}
	if old := w.gets(hr, before.Revision, "web@1.0.0"); old.Chart != before.Chart || old.file("new") != "" {
		t.Errorf("the pin %s gave %+v", before.Revision, old.Chart)
	}
}

func TestLayers(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	url, hr := "oci://"+registry.Address+"/mixed", release(ociKind, "")
	loose := Chart{
		Name:    "loose",
		Version: "2.0.0",
		Files:   map[string]string{"a.md": "a", "b.txt": "b", "c.png": "c", ".sourceignore": "*.txt"},
	}
	registry.PushLayers(
		"mixed",
		"latest",
		testserver.Layer{MediaType: "text/plain", Data: []byte("notes")},
		testserver.Layer{MediaType: "application/x-loose", Data: testserver.Tarball(t, loose.In("."))},
		testserver.Layer{
			MediaType: testserver.ChartMediaType,
			Data:      Chart{Name: "web", Version: "1.0.0", Files: loose.Files}.Archive(t),
		},
	)

	w.source(ociKind, url, "ignore: '*.md', layerSelector: {operation: copy}")
	if got := w.gets(hr, "", "web@1.0.0"); got.file("a.md")+got.file("b.txt") != "ab" {
		t.Error("a copy lost files")
	}
	w.source(ociKind, url, "ignore: '*.md', layerSelector: {mediaType: application/x-loose}")
	if got := w.gets(hr, "", "loose@2.0.0"); got.file("a.md")+got.file("b.txt")+got.file("c.png") != "c" {
		t.Error("the wrong files were ignored")
	}
	w.source(ociKind, url, "layerSelector: {mediaType: application/none}")
	w.refuses(hr, "", failure.ArtifactFailed, "no layer of type application/none", "text/plain")
	w.source(ociKind, url, "layerSelector: {mediaType: text/plain}")
	w.refuses(hr, "", failure.ArtifactFailed, "not a gzipped tar", url)
	w.source(ociKind, url, "")
	w.opts.Limits.Chart = 100
	w.refuses(hr, "", failure.ArtifactFailed, "--max-chart-size")
}

func TestRegistryBehindAProxyWithAPrivateAuthority(t *testing.T) {
	ca, opts := testserver.NewAuthority(t), locked
	opts.TLS = ca.Mutual("registry.test")
	w, registry, plain := newWorld(t), testserver.NewRegistry(t, opts), testserver.NewRegistry(t, serving{})
	registry.Push("charts", webChart("1.0.0"))
	plain.Push("charts", webChart("2.0.0"))
	proxy := testserver.NewProxy(
		t,
		locked,
		map[string]string{"registry.test:443": registry.Address, "plain.test:5000": plain.Address},
	)
	w.object(
		secretKind,
		"proxy",
		fmt.Sprintf("stringData: {address: '%s', username: robot, password: %s}", proxy.URL, password),
	)
	w.secret("tls", ca.ClientSecret())
	w.secret("elsewhere", testserver.DockerConfig("other.test", "robot", hush+"-other"))
	w.secret("pull", testserver.DockerConfig("https://registry.test/v2/", "robot", password))
	w.object(serviceAccountKind, "puller", "imagePullSecrets: [{name: elsewhere}, {name: pull}]")
	hr := release(ociKind, "")
	const url, spec = "oci://registry.test/charts/web", "ref: {semver: '*'}, proxySecretRef: {name: proxy}, "

	w.source(ociKind, url, spec+"certSecretRef: {name: tls}, serviceAccountName: puller")
	w.gets(hr, "", "web@1.0.0")
	w.source(ociKind, url, spec+"certSecretRef: {name: tls}, secretRef: {name: elsewhere}")
	w.refuses(hr, "", failure.SourceNotReady, "401")
	w.source(ociKind, url, spec+"serviceAccountName: puller")
	w.refuses(hr, "", failure.SourceNotReady, "certificate is not trusted", url)
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "")
	w.refuses(hr, "", failure.SourceNotReady, "certificate is not trusted")

	w.source(ociKind, "oci://plain.test:5000/charts/web", spec)
	w.refuses(hr, "", failure.SourceNotReady, "spec.insecure")
	w.source(ociKind, "oci://plain.test:5000/charts/web", spec+"insecure: true")
	w.gets(hr, "", "web@2.0.0")
	w.object(secretKind, "proxy", fmt.Sprintf("stringData: {address: 'http://robot:%s@%s'}", hush, proxy.Address))
	w.refuses(hr, "", failure.SourceNotReady, "407")
}

func TestBadRegistries(t *testing.T) {
	size := len(webChart("1.0.0").Archive(t))
	for name, c := range map[string]struct {
		path, body string
		length     int
		reason     failure.Reason
		words      string
	}{
		"a cut-off layer": {"/blobs/", "start", size, failure.ArtifactFailed, "cut off"},
		"other bytes":     {"/blobs/", strings.Repeat("x", size), size, failure.ArtifactFailed, "digest mismatch"},
		"a web page":      {"/v2/", "<html></html>", 13, failure.SourceNotReady, "web page"},
	} {
		t.Run(name, func(t *testing.T) {
			w, registry := newWorld(
				t,
			), testserver.NewRegistry(
				t,
				serving{Wrap: intercept(c.path, func(w http.ResponseWriter, _ *http.Request) bool {
					w.Header().Set("Content-Length", fmt.Sprint(c.length))
					fmt.Fprint(w, c.body)
					return true
				})},
			)
			registry.Push("charts", webChart("1.0.0"))
			for _, at := range []string{"ref: {tag: 1.0.0}", "ref: {semver: 1.x}"} {
				w.source(ociKind, "oci://"+registry.Address+"/charts/web", at)
				w.refuses(release(ociKind, ""), "", c.reason, c.words, registry.Address)
			}
		})
	}
}

func useAWS(t *testing.T, endpoint string) {
	for name, value := range testserver.AWSEnv(endpoint) {
		t.Setenv(name, value)
	}
}

func TestECR(t *testing.T) {
	ecr := testserver.NewECR(t, "", 12*time.Hour)
	useAWS(t, ecr.API.URL)
	w, hr := newWorld(t), release(helmKind, "chart: web")
	ecr.Push("charts", webChart("1.0.0"))
	w.source(helmKind, "oci://"+ecr.Address+"/charts", "type: oci")
	w.refuses(hr, "", failure.SourceNotReady, "401")
	w.source(helmKind, "oci://"+ecr.Address+"/charts", "type: oci, provider: aws")
	w.gets(hr, "", "web@1.0.0")
	tokens := ecr.API.Requests("POST")
	if w.settled(hr, time.Now()).Err != nil || ecr.API.Requests("POST") != tokens {
		t.Error("a poll did not use the token that it had")
	}

	stranger := testserver.NewRegistry(
		t,
		serving{Wrap: intercept("", func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Authorization") != "" {
				t.Error("the token was sent to another registry")
			}
			return false
		})},
	)
	w.source(helmKind, "oci://"+stranger.Address+"/charts", "type: oci, provider: aws")
	w.refuses(hr, "", failure.SourceNotReady, "not an ECR registry")

	w.source(ociKind, "oci://"+ecr.Address+"/charts/web", "provider: aws, ref: {tag: 1.0.0}")
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIAUNKNOWN")
	w.restart()
	w.refuses(release(ociKind, ""), "", failure.SourceNotReady, "ecr:GetAuthorizationToken")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	w.restart()
	w.refuses(release(ociKind, ""), "", failure.SourceNotReady, "found no identity")
}

func TestAnECRTokenIsRenewedBeforeItRunsOut(t *testing.T) {
	ecr := testserver.NewECR(t, "", time.Minute)
	useAWS(t, ecr.API.URL)
	w, hr := newWorld(t), release(ociKind, "")
	w.source(ociKind, "oci://"+ecr.Address+"/charts/web", "provider: aws, ref: {semver: '*'}")
	ecr.Push("charts", webChart("1.0.0"))
	w.sees(hr, "web@1.0.0")
	ecr.Expire()
	ecr.Push("charts", webChart("2.0.0"))
	if view := w.settled(hr, time.Now()); describeView(view) != "web@2.0.0" {
		t.Error(describeView(view))
	}
}
