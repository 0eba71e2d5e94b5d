package source

import (
	"archive/tar"
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func helmWorld(t *testing.T, opts serving, spec string, charts ...Chart) (*world, *testserver.HelmRepository) {
	repo, w := testserver.NewHelmRepository(t, opts, charts...), newWorld(t)
	w.source(helmKind, repo.URL, spec)
	return w, repo
}

func TestHelmRepositoryVersionsAndPins(t *testing.T) {
	w, repo := helmWorld(
		t,
		serving{},
		"",
		webChart("1.0.0"),
		webChart("1.10.0"),
		webChart("1.9.0"),
		webChart("2.0.0"),
		webChart("3.0.0-rc.1"),
	)
	for version, want := range map[string]string{
		"":          "2.0.0",
		"*":         "2.0.0",
		"1.x":       "1.10.0",
		"1.9.0":     "1.9.0",
		">=1.0.0-0": "3.0.0-rc.1",
	} {
		w.gets(release(helmKind, "chart: web, version: '"+version+"'"), "", "web@"+want)
	}
	hr := release(helmKind, "chart: web, version: 1.x")
	old := w.gets(hr, "1.9.0", "web@1.9.0")
	// The repository is at /charts with no final slash, and its index gives bare file names.
	if old.URL != repo.URL+"/web-1.9.0.tgz" || old.Variant != "" || old.OCIDigest != "" || old.Verified != "" {
		t.Errorf("got %+v", old.Chart)
	}
	w.gets(pinned(hr, "1.0.0"), "1.9.0", "web@1.9.0")
	w.refuses(hr, "2.0.0", failure.SourceNotReady, "pin 2.0.0 is outside the range 1.x")
	w.refuses(hr, "main", failure.SourceNotReady, "not a version")
	repo.Add(Chart{Name: "web", Version: "1.9.0", Metadata: "description: published again"})
	w.refuses(hr, old.Revision, failure.ArtifactFailed, "digest mismatch")

	w.refuses(
		release(helmKind, "chart: web, version: 1.9.5"),
		"",
		failure.SourceNotReady,
		"HelmRepository shop/main",
		repo.URL,
		"1.9.0, 1.10.0",
	)
	w.refuses(release(helmKind, "chart: web, version: 3.x"), "", failure.SourceNotReady, "prerelease")
	w.refuses(release(helmKind, "chart: web, version: newest"), "", failure.SourceNotReady, "not a version or range")
	w.refuses(release(helmKind, "chart: wbe"), "", failure.SourceNotReady, "no chart wbe", "are web")
}

func TestAnIndexWithAnInvalidEntry(t *testing.T) {
	w, repo := helmWorld(t, serving{}, "", webChart("1.0.0"))
	repo.Put("index.yaml", []byte(`apiVersion: v1
entries:
  web:
  - {name: web, version: 2.0.0, type: neither, urls: [web-2.0.0.tgz]}
  - {name: web, version: not-a-version}
  - null
  - {name: web, version: 1.0.0, urls: [web-1.0.0.tgz], dependencies: [{name: twice}, {name: twice}]}
`))
	w.gets(release(helmKind, "chart: web"), "", "web@1.0.0")
	w.refuses(
		release(helmKind, "chart: web, version: 2.0.0"),
		"",
		failure.SourceNotReady,
		"entry for version 2.0.0 is invalid",
	)
}

func TestAnIndexSavedOnWindows(t *testing.T) {
	const index = "\ufeff---\r\napiVersion: v1\r\nentries:\r\n  web:\r\n" +
		"  - {name: web, version: 1.0.0, urls: [web-1.0.0.tgz]}\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(index)
	for _, text := range []string{index, utf16} {
		w, repo := helmWorld(t, serving{}, "", webChart("1.0.0"))
		repo.Put("index.yaml", []byte(text))
		w.gets(release(helmKind, "chart: web"), "", "web@1.0.0")
	}
}

func TestAnIndexOf60MB(t *testing.T) {
	ownTempDir(t)
	w, repo := helmWorld(t, serving{}, "", webChart("1.0.0"))
	var index strings.Builder
	index.WriteString("apiVersion: v1\nentries:\n  other:\n")
	for i := 0; index.Len() < 60e6; i++ {
		fmt.Fprintf(
			&index,
			"  - name: other\n    version: 1.0.%d\n    description: %s\n",
			i,
			strings.Repeat("words ", 300),
		)
	}
	repo.Put(
		"index.yaml",
		[]byte(index.String()+"  web:\n  - name: web\n    version: 1.0.0\n    urls:\n    - web-1.0.0.tgz\n"),
	)
	w.gets(release(helmKind, "chart: web"), "", "web@1.0.0")
}

func TestHelmRepositoryPasswords(t *testing.T) {
	w, repo := helmWorld(t, locked, "secretRef: {name: login}", webChart("1.0.0"))
	hr := release(helmKind, "chart: web")
	w.refuses(hr, "", failure.SourceNotReady, "Secret shop/login does not exist")
	w.login("login", hush+"-wrong")
	w.refuses(hr, "", failure.SourceNotReady, "401", repo.URL+"/index.yaml", "secretRef")
	w.object(secretKind, "login", "stringData: {token: "+hush+"}")
	w.refuses(hr, "", failure.SourceNotReady, "username and password")
	w.login("login", password)
	w.gets(hr, "", "web@1.0.0")

	w.source(helmKind, "http://robot:"+password+"@"+repo.Address+"/charts?sig="+hush, "")
	w.gets(hr, "", "web@1.0.0")
	w.source(helmKind, "http://robot:"+hush+"@"+repo.Address+"/charts?sig="+hush, "")
	w.refuses(hr, "", failure.SourceNotReady, "401")
	w.source(helmKind, "http://robot:"+hush+"%zz@"+repo.Address, "")
	w.refuses(hr, "", failure.SourceNotReady, "not a valid URL")
}

func TestCredentialsStayOnTheirHost(t *testing.T) {
	ca := testserver.NewAuthority(t)
	var shown atomic.Value
	curious := ca.Server()
	curious.ClientAuth = tls.RequestClientCert
	other := testserver.NewHelmRepository(
		t,
		serving{TLS: curious, Wrap: intercept("", func(_ http.ResponseWriter, r *http.Request) bool {
			shown.Store(fmt.Sprint(r.Header.Get("Authorization") != "", len(r.TLS.PeerCertificates) > 0, r.Referer()))
			return false
		})},
		webChart("1.0.0"),
		webChart("2.0.0"),
	)
	opts := locked
	opts.TLS, opts.Wrap = ca.Mutual(), intercept("moved.tgz", func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, other.URL+"/web-2.0.0.tgz?signature="+hush, http.StatusFound)
		return true
	})
	const access = "secretRef: {name: login}, certSecretRef: {name: tls}"
	w, repo := helmWorld(t, opts, access)
	w.login("login", password)
	w.secret("tls", ca.ClientSecret())
	repo.List(testserver.IndexEntry{Name: "web", Version: "1.0.0", URLs: []string{other.URL + "/web-1.0.0.tgz"}})
	repo.List(testserver.IndexEntry{Name: "web", Version: "2.0.0", URLs: []string{"moved.tgz?token=" + hush}})

	for _, step := range []struct{ spec, version, want string }{
		{access, "1.0.0", "false false"},
		{access, "2.0.0", "false false"},
		{access + ", passCredentials: true", "1.0.0", "true true"},
		{access + ", passCredentials: true", "2.0.0", "false false"},
	} {
		w.source(helmKind, repo.URL, step.spec)
		w.gets(release(helmKind, "chart: web, version: "+step.version), "", "web@"+step.version)
		if got := shown.Load(); got != step.want {
			t.Errorf("%+v: the other host was shown (password, certificate, referrer) %q", step, got)
		}
	}
	// passCredentials is for the hosts that the index names, and not for their mirrors.
	repo.List(testserver.IndexEntry{Name: "web", Version: "1.0.0", URLs: []string{"https://cdn.invalid/web-1.0.0.tgz"}})
	w.opts.Mirrors = mirror.List{{From: "https://cdn.invalid", To: other.URL}}
	w.restart()
	shown.Store("nothing")
	w.gets(release(helmKind, "chart: web, version: 1.0.0"), "", "web@1.0.0")
	if got := shown.Load(); got != "false false" {
		t.Errorf("the chart's mirror was shown (password, certificate, referrer) %q", got)
	}
	other.Put("web-2.0.0.tgz", nil)
	w.restart()
	w.refuses(release(helmKind, "chart: web"), "", failure.ArtifactFailed, "404", repo.URL+"/moved.tgz")
}

func TestHelmRepositoryCertificates(t *testing.T) {
	ca := testserver.NewAuthority(t)
	w, repo := helmWorld(t, serving{TLS: ca.Mutual()}, "", webChart("1.0.0"))
	hr := release(helmKind, "chart: web")
	w.refuses(hr, "", failure.SourceNotReady, "certificate is not trusted", "certSecretRef", repo.URL)

	w.source(helmKind, repo.URL, "certSecretRef: {name: tls}")
	w.secret("tls", map[string][]byte{"ca.crt": ca.PEM})
	w.refuses(hr, "", failure.SourceNotReady, "client certificate")
	w.secret("tls", map[string][]byte{"ca.crt": []byte(hush)})
	w.refuses(hr, "", failure.SourceNotReady, "Secret shop/tls", "no PEM certificate")
	w.secret("tls", map[string][]byte{"ca.pem": ca.PEM})
	w.refuses(hr, "", failure.SourceNotReady, "none of the keys")
	good := ca.ClientSecret()
	w.secret("tls", good)
	w.gets(hr, "", "web@1.0.0")
	w.secret(
		"tls",
		map[string][]byte{"caFile": good["ca.crt"], "certFile": good["tls.crt"], "keyFile": good["tls.key"]},
	)
	w.gets(hr, "", "web@1.0.0")
}

// Go reads SSL_CERT_DIR once in a process, so the fetch happens in a second one.
func TestTheEnvironmentsProxyAndAuthorities(t *testing.T) {
	if os.Getenv("HELMRUN_TEST_CHILD") != "" {
		w := newWorld(t)
		w.source(helmKind, "https://charts.test/charts", "")
		w.gets(release(helmKind, "chart: web"), "", "web@1.0.0")
		w.source(ociKind, "oci://registry.test/charts/web", "ref: {tag: 2.0.0}")
		w.gets(release(ociKind, ""), "", "web@2.0.0")
		return
	}
	ca, dir := testserver.NewAuthority(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "private.pem"), ca.PEM, 0o600); err != nil {
		t.Fatal(err)
	}
	repo := testserver.NewHelmRepository(t, serving{TLS: ca.Server("charts.test")}, webChart("1.0.0"))
	registry := testserver.NewRegistry(t, serving{TLS: ca.Server("registry.test")})
	registry.Push("charts", webChart("2.0.0"))
	proxy := testserver.NewProxy(
		t,
		serving{},
		map[string]string{"charts.test:443": repo.Address, "registry.test:443": registry.Address},
	)
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = []string{"HELMRUN_TEST_CHILD=1", "HTTPS_PROXY=" + proxy.URL, "SSL_CERT_DIR=" + dir}
	if out, err := child.CombinedOutput(); err != nil || repo.Requests(".tgz") == 0 ||
		registry.Requests("/blobs/") == 0 {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestBadRepositories(t *testing.T) {
	answer := func(path string, status int, body string) serving {
		return serving{Wrap: intercept(path, func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
			return true
		})}
	}
	cutOff := func(path string) serving {
		return serving{Wrap: intercept(path, func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Length", "500")
			fmt.Fprint(w, "apiVersion: v1\n")
			return true
		})}
	}
	endless := func(path string) serving {
		return serving{Wrap: intercept(path, func(w http.ResponseWriter, _ *http.Request) bool {
			for {
				if _, err := fmt.Fprint(w, strings.Repeat("# more\n", 1000)); err != nil {
					return true
				}
			}
		})}
	}
	silent := serving{Wrap: intercept("", func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})}
	const page = "\n<!DOCTYPE html><html><body>Sign in</body></html>"
	for name, c := range map[string]struct {
		opts   serving
		spec   string
		reason failure.Reason
		words  string
	}{
		"a web page":            {answer("index", 200, page), "", failure.SourceNotReady, "it is a web page"},
		"a web page as a chart": {answer(".tgz", 200, page), "", failure.ArtifactFailed, "it is a web page"},
		"other text":            {answer("index", 200, "OK"), "", failure.SourceNotReady, "not a Helm index"},
		"other JSON": {answer("index", 200, `{"status": "ok"}`), "", failure.SourceNotReady,
			"no apiVersion"},
		"nothing":          {answer("index", 200, ""), "", failure.SourceNotReady, "empty"},
		"no index":         {answer("index", 404, ""), "", failure.SourceNotReady, "404"},
		"a broken server":  {answer("index", 502, hush), "", failure.SourceNotReady, "502"},
		"a cut-off index":  {cutOff("index"), "", failure.SourceNotReady, "cut off"},
		"a cut-off chart":  {cutOff(".tgz"), "", failure.ArtifactFailed, "cut off"},
		"other bytes":      {answer(".tgz", 200, "other"), "", failure.ArtifactFailed, "digest mismatch"},
		"an endless index": {endless("index"), "", failure.ArtifactFailed, "2Mi (--max-index-size)"},
		"an endless chart": {endless(".tgz"), "", failure.ArtifactFailed, "1Mi (--max-chart-size)"},
		"no answer":        {silent, "timeout: 50ms", failure.SourceNotReady, "spec.timeout"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, repo := helmWorld(t, c.opts, c.spec, webChart("1.0.0"))
			w.opts.Limits = Limits{Index: 2 << 20, Chart: 1 << 20}
			w.refuses(release(helmKind, "chart: web"), "", c.reason, c.words, repo.URL, "HelmRepository shop/main")
		})
	}
}

func TestBadArchives(t *testing.T) {
	good := webChart("1.0.0")
	with := func(entry tar.Header) []byte { return testserver.Tarball(t, good.In("web"), entry) }
	zeros := map[string]string{"zeros": strings.Repeat("\x00", 2<<20)}
	nested := Chart{
		Name:    "web",
		Version: "1.0.0",
		Files: map[string]string{
			"charts/db.tgz": string(Chart{Name: "db", Version: "1.0.0", Files: zeros}.Archive(t)),
		},
	}
	for name, c := range map[string]struct {
		archive []byte
		words   string
	}{
		"a bomb":          {Chart{Name: "web", Version: "1.0.0", Files: zeros}.Archive(t), "--max-chart-size"},
		"a nested bomb":   {nested.Archive(t), "--max-chart-size"},
		"a path upwards":  {with(tar.Header{Name: "web/../../outside"}), "leads outside"},
		"an absolute one": {with(tar.Header{Name: "/outside"}), "leads outside"},
		"a link out": {with(tar.Header{Name: "web/link", Typeflag: tar.TypeSymlink, Linkname: "../../outside"}),
			"leads outside"},
		"half an archive": {good.Archive(t)[:100], "cut off"},
		"no archive":      {[]byte("text"), "not a gzipped tar"},
		"no chart":        {testserver.Tarball(t, map[string]string{"web/README": ""}), "Chart.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := helmWorld(t, serving{}, "")
			w.opts.Limits.Chart = 1 << 20
			repo.AddArchive("web", "1.0.0", c.archive)
			w.refuses(release(helmKind, "chart: web"), "", failure.ArtifactFailed, c.words, repo.URL)
		})
	}
}

func TestTransientFailuresAreRetried(t *testing.T) {
	var requests atomic.Int32
	w, _ := helmWorld(t, serving{Wrap: intercept("", func(w http.ResponseWriter, _ *http.Request) bool {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			w.WriteHeader(http.StatusTooManyRequests)
		case 4:
			w.Header().Set("Content-Length", "500")
		default:
			// Some object stores say this of every .tgz.
			if requests.Load() == 5 {
				w.Header().Set("Content-Encoding", "gzip")
			}
			return false
		}
		return true
	})}, "", webChart("1.0.0"))
	w.gets(release(helmKind, "chart: web"), "", "web@1.0.0")
}

func TestValuesFilesOfAPackagedChart(t *testing.T) {
	w, _ := helmWorld(t, serving{}, "", Chart{Name: "web", Version: "1.0.0", Files: map[string]string{
		"a.yaml": "limits: {cpu: 1, memory: 2}\nlist: [1]", "env/b.yaml": "limits: {cpu: null}\nlist: [2]",
	}})
	both := w.gets(release(helmKind, "chart: web, valuesFiles: [a.yaml, ./env/b.yaml]"), "", "web@1.0.0")
	want := map[string]any{"limits": map[string]any{"cpu": nil, "memory": 2.0}, "list": []any{2.0}}
	if diff := cmp.Diff(want, both.loaded.Values); diff != "" {
		t.Error(diff)
	}
	own := w.gets(
		release(helmKind, "chart: web, valuesFiles: [gone.yaml, values.yaml], ignoreMissingValuesFiles: true"),
		"",
		"web@1.0.0",
	)
	// Releases store the variant, so a change of this one would upgrade them.
	if own.loaded.Values["message"] != "hello" || own.Variant == both.Variant || both.Variant != "78d11aa2e7c7" {
		t.Errorf("got %v, variants %q and %q", own.loaded.Values, own.Variant, both.Variant)
	}
	w.refuses(
		release(helmKind, "chart: web, valuesFiles: [gone.yaml]"),
		"",
		failure.ArtifactFailed,
		"gone.yaml",
		"ignoreMissingValuesFiles",
	)
	w.refuses(
		release(helmKind, "chart: web, valuesFiles: [../a.yaml], ignoreMissingValuesFiles: true"),
		"",
		failure.ArtifactFailed,
		"leads outside",
	)
}
