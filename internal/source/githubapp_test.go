package source

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const asApp = onMain + "provider: github, secretRef: {name: app}, proxySecretRef: {name: proxy}, "

// githubWorld has GitHub and a public host with the same repositories, behind a proxy that reaches nothing else.
type githubWorld struct {
	*world
	app       *testserver.GitHubApp
	repos     *testserver.GitRepos
	repo      *testserver.GitRepo
	authority *testserver.Authority
	proxy     *testserver.Server
	// refusal, if it is set, is the status of every answer of the API.
	refusal atomic.Int32
}

func newGitHubWorld(t *testing.T, app *testserver.GitHubApp) *githubWorld {
	g := &githubWorld{app: app, repos: testserver.NewGitRepos(t), authority: testserver.NewAuthority(t)}
	g.repo = g.repos.Init("shop/web.git")
	g.repo.Commit(webChart("1.0.0").In("web"))

	names := []string{"github.com", "api.github.com", "github.shop.test", "shop.ghe.test", "api.shop.ghe.test"}
	redirects := intercept("", func(w http.ResponseWriter, r *http.Request) bool {
		_, isMoved := strings.CutPrefix(r.URL.Path, "/shop/moved.git")
		switch status := int(g.refusal.Load()); {
		case status != 0 && strings.Contains(r.URL.Path, "installation"):
			w.Header().Set("Retry-After", "600")
			w.Header().Set("Location", "https://public.test"+r.URL.Path)
			w.WriteHeader(status)
		case isMoved:
			target := "https://public.test" + strings.Replace(r.RequestURI, "moved", "web", 1)
			http.Redirect(w, r, target, http.StatusFound)
		default:
			return false
		}
		return true
	})
	github := testserver.GitHTTP(t, g.repos, testserver.GitOptions{
		TLS:  g.authority.Server(names...),
		Wrap: func(git http.Handler) http.Handler { return redirects(app.Wrap(git)) },
	})
	public := testserver.GitHTTP(t, g.repos, testserver.GitOptions{
		TLS: g.authority.Server("public.test"),
		Wrap: intercept("", func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Authorization") != "" {
				t.Errorf("credentials came with %s to another host", r.URL.Path)
			}
			return false
		}),
	})
	routes := map[string]string{"public.test:443": strings.TrimPrefix(public, "https://")}
	for _, name := range names {
		routes[name+":443"] = strings.TrimPrefix(github, "https://")
	}
	g.proxy = testserver.NewProxy(t, serving{}, routes)

	g.world = newWorld(t)
	g.object(secretKind, "proxy", "stringData: {address: '"+g.proxy.URL+"'}")
	g.appSecret(nil)
	g.source(gitKind, "https://github.com/shop/web.git", asApp)
	return g
}

func (g *githubWorld) appSecret(changes map[string]string) {
	text := map[string]string{
		"githubAppID": "7", "githubAppInstallationID": "42", "githubAppPrivateKey": testserver.RSAKeyPEM(),
		"ca.crt": string(g.authority.PEM),
	}
	maps.Copy(text, changes)
	data := map[string][]byte{}
	for key, value := range text {
		data[key] = []byte(value)
	}
	g.secret("app", data)
}

// wantGrants checks what each token so far was for, in any order.
func (g *githubWorld) wantGrants(want ...string) {
	g.t.Helper()
	if got := slices.Compact(slices.Sorted(slices.Values(g.app.Grants()))); !slices.Equal(got, want) {
		g.t.Errorf("tokens were for %q, want %q", got, want)
	}
}

func onlyWeb() *testserver.GitHubApp { return &testserver.GitHubApp{Repositories: []string{"web"}} }

func TestGitHubAppSecretsAsPeoplePasteThem(t *testing.T) {
	g, hr := newGitHubWorld(t, onlyWeb()), release(gitKind, "chart: web")
	key := testserver.RSAKeyPEM()
	for _, test := range []struct {
		host   string
		secret map[string]string
	}{
		{"github.com", map[string]string{
			"githubAppID": "7\n", "githubAppInstallationID": " 42\r\n",
			"githubAppPrivateKey": "\ufeff" + strings.ReplaceAll(key, "\n", "\r\n"),
		}},
		{"github.com", map[string]string{"githubAppInstallationID": "", "githubAppInstallationOwner": "shop\n"}},
		{"github.shop.test", map[string]string{
			"githubAppInstallationID": "", "githubAppInstallationOwner": "robot",
			"githubAppBaseURL": "https://github.shop.test/api/v3/\n",
		}},
		{"shop.ghe.test", map[string]string{"githubAppBaseURL": "https://api.shop.ghe.test"}},
	} {
		g.appSecret(test.secret)
		g.source(gitKind, "https://"+test.host+"/shop/web.git", asApp)
		if _, _, err := Fetch(t.Context(), g.world, hr, "", g.opts); err != nil {
			t.Errorf("on %s: %v", test.host, err)
		}
	}
	g.wantGrants("contents:read of web")
}

func TestGitHubAppTokensAreKeptUntilDueOrRefused(t *testing.T) {
	for life, renews := range map[time.Duration]bool{time.Hour: false, 2 * time.Minute: true} {
		g := newGitHubWorld(t, &testserver.GitHubApp{Repositories: []string{"web"}, Life: life})
		hr := release(gitKind, "chart: web")
		g.gets(hr, "", "web@1.0.0")
		before := len(g.app.Grants())
		if err := g.settled(hr, time.Now()).Err; err != nil || (len(g.app.Grants()) > before) != renews {
			t.Errorf("with tokens that last %s, a poll asked for %d more: %v", life, len(g.app.Grants())-before, err)
		}
		g.app.Revoke()
		g.repo.Commit(webChart("1.1.0").In("web"))
		g.settled(hr, time.Now())
		g.sees(hr, "web@1.1.0")
	}
}

func TestGitHubAppTokensStayOnTheirHost(t *testing.T) {
	g := newGitHubWorld(t, &testserver.GitHubApp{Repositories: []string{"web", "db"}})
	hr := release(gitKind, "chart: web")
	for name, url := range map[string]string{"db": "../db.git", "cache": "https://public.test/shop/cache.git"} {
		commit := g.repos.Init("shop/" + name + ".git").Commit(Chart{Name: name, Version: "1.0.0"}.In("."))
		g.repo.Submodule("web/charts/"+name, url, commit)
	}
	g.repo.Commit(webChart("1.1.0").In("web"))
	g.secret("ca", map[string][]byte{"ca.crt": g.authority.PEM})
	g.object(gitKind, "other", "spec: {url: 'https://public.test/shop/cache.git', "+onMain+
		"secretRef: {name: ca}, proxySecretRef: {name: proxy}}")
	g.source(gitKind, "https://github.com/shop/web.git",
		asApp+"recurseSubmodules: true, include: [{repository: {name: other}}]")
	if got := g.gets(hr, "", "web@1.1.0"); len(got.loaded.Dependencies()) != 2 {
		t.Errorf("got %d subcharts", len(got.loaded.Dependencies()))
	}
	g.wantGrants("contents:read of db", "contents:read of web")

	// The API doesn't know this name, and Git redirects it to another host.
	g.source(gitKind, "https://github.com/shop/moved.git", asApp)
	g.gets(hr, "", "web@1.1.0")
	g.wantGrants("contents:read", "contents:read of db", "contents:read of web")

	before := len(g.app.Grants())
	for _, url := range []string{
		"https://public.test/shop/web.git", "http://github.com/shop/web.git", "https://github.com:8443/shop/web.git",
		"https://api.github.com/shop/web.git", "https://github.shop.test/shop/web.git",
	} {
		g.poller.Forget(client.ObjectKeyFromObject(hr))
		g.source(gitKind, url, asApp)
		g.refuses(hr, "", failure.SourceNotReady, "token is not sent to "+url)
	}
	// A mirror gets nothing of the Secret, its CA included, so this one speaks plain HTTP.
	open := testserver.GitHTTP(t, g.repos, testserver.GitOptions{})
	g.opts.Mirrors = mirror.List{{From: "https://github.com", To: open}}
	g.source(gitKind, "https://github.com/shop/web.git", onMain+"provider: github, secretRef: {name: app}")
	g.gets(hr, "", "web@1.1.0")
	if got := len(g.app.Grants()); got != before {
		t.Errorf("%d tokens were made for other hosts", got-before)
	}
}

func TestGitHubAppRefusals(t *testing.T) {
	g, hr := newGitHubWorld(t, onlyWeb()), release(gitKind, "chart: web")
	for _, test := range []struct{ key, value, want string }{
		{"githubAppID", "Iv1." + hush, "must hold githubAppID"},
		{"githubAppID", "8", "a current key of the App"},
		{"githubAppInstallationID", "", "exactly one of"},
		{"githubAppInstallationOwner", "shop", "exactly one of"},
		{"githubAppInstallationID", hush, "is not a number"},
		{"githubAppInstallationID", "43", "check that the App is installed"},
		{"githubAppPrivateKey", strings.ReplaceAll(testserver.RSAKeyPEM(), "\n", " "), "with its line breaks"},
		{"githubAppBaseURL", "github.shop.test", "https://HOST/api/v3"},
		{"githubAppBaseURL", "https://ci:" + hush + "@api.github.com", "https://HOST/api/v3"},
		{"ca.crt", "", "as ca.crt"},
	} {
		g.appSecret(map[string]string{test.key: test.value})
		g.refuses(hr, "", failure.SourceNotReady, "GitRepository shop/main", "Secret shop/app", test.want)
	}
	g.appSecret(map[string]string{"githubAppInstallationID": "", "githubAppInstallationOwner": "../" + hush})
	g.refuses(hr, "", failure.SourceNotReady, "is not a name")

	g.appSecret(nil)
	for spec, want := range map[string]string{
		"secretRef: {name: app}": "set spec.provider to github",
		"provider: github":       "spec.secretRef",
	} {
		g.source(gitKind, "https://github.com/shop/web.git", spec+", proxySecretRef: {name: proxy}")
		g.refuses(hr, "", failure.Unsupported, want)
	}
	g.source(gitKind, "https://github.com/shop/private.git", asApp)
	g.refuses(hr, "", failure.SourceNotReady, "no such repository")

	g.source(gitKind, "https://github.com/shop/web.git", asApp)
	g.refusal.Store(http.StatusTemporaryRedirect)
	g.refuses(hr, "", failure.SourceNotReady, "not that of GitHub's API")
	g.refusal.Store(http.StatusForbidden)
	checkFailure(t, g.settled(hr, time.Now()).Err, failure.SourceNotReady, "rate limit")
	g.refusal.Store(0)
	checkFailure(t, g.settled(hr, time.Now()).Err, failure.SourceNotReady, "rate limit")

	g = newGitHubWorld(t, &testserver.GitHubApp{Repositories: []string{"web"}, LacksContents: true})
	g.refuses(hr, "", failure.SourceNotReady, "Contents: Read-only")
}

func TestAPreviewSignsInAsAGitHubApp(t *testing.T) {
	g := newGitHubWorld(t, onlyWeb())
	if got, err := g.preview(nil, release(gitKind, "chart: web")); got != "web@1.0.0" {
		t.Errorf("got %q, %v", got, err)
	}
}
