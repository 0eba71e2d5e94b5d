package web_test

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmrun/helmrun/internal/cli"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const markup = `</pre><img id=marker src=x onerror=alert(1)><script>alert(2)</script>`

func (t *tab) showsAsText(selector string) *tab {
	t.T.Helper()
	return t.seeIn(selector, markup).
		until(`!document.querySelector("#marker, main script, main img")`)
}

// Kubernetes allows no markup in a HelmRelease's own name. So it is in the names that can have it, and in the URL.
func TestMarkupStaysText(t *testing.T) {
	// A retry that began just before the suspension would replace the failure's message for good.
	r := newRig(t, "--min-retry-delay=1h", "--max-retry-delay=1h")
	chart := r.App("1.1.0", map[string]string{"templates/fail.yaml": "{{ with .Values.fail }}{{ fail . }}{{ end }}"})
	chart.Files["Chart.yaml"] = fmt.Sprintf("{apiVersion: v2, name: app, version: 1.1.0, appVersion: %q}", markup)
	r.Repo.Add(chart)
	role := fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %q}}",
		"<img id=marker src=x onerror=alert(1)>")
	r.Create("web", "values: {message: first}")
	r.AwaitRevision("web", 1)
	site := r.serve()
	live := r.browse(site).goTo("/releases/$NS/web").see("Revision 1 is deployed")

	r.Edit("web", fmt.Sprintf("values: {message: %q, %[1]q: a key, objects: {role: %q}}", markup, role))
	r.AwaitRevision("web", 2)
	r.Edit("web", fmt.Sprintf("values: {fail: %q}", markup))
	r.Await("web", "Ready=False", markup)
	r.Edit("web", "suspend: true")
	live.showsAsText("#answer").showsAsText("#timeline .log").showsAsText("#facts")

	admin := r.browse(site)
	admin.goTo("/?namespace=$NS").showsAsText("#list .aside")
	admin.goTo("/releases/$NS/web").showsAsText("#answer").showsAsText("#timeline .log")
	admin.goTo("/releases/$NS/web/values").showsAsText("#values").seeIn("#values", markup+`"] "a key"`)
	admin.goTo("/releases/$NS/web/revisions").showsAsText("#comparison")
	admin.goTo("/releases/$NS/web/objects").seeIn("#objects", "Role $NS/<img id=marker").showsAsText("#answer")
	admin.goTo("/releases/$NS/" + url.PathEscape(markup)).see("There is no such page").lacks("marker")
	admin.goTo("/approvals/$NS/web?plan=" + url.QueryEscape(markup)).showsAsText("#heading")
	admin.goTo("/?q=" + url.QueryEscape(`">`+markup)).see("No release matches").
		until(fmt.Sprintf(`document.getElementById("search").value === %q && !window.marker`, `">`+markup))

	// Had markup got through, the policy would still keep it from running.
	admin.until(`(document.body.insertAdjacentHTML("beforeend", "<img src=/x onerror='window.ran = true'>"), true)`).
		until(`faults.some((fault) => fault.includes("script-src")) && !window.ran`)
}

// send makes one request, and follows no redirect.
func send(t testing.TB, method, target string, form url.Values, headers ...string) (http.Response, string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, target, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return *response, string(must(io.ReadAll(response.Body)))
}

func TestAnActionOnLoopbackNeedsTheToken(t *testing.T) {
	t.Parallel()
	r := rig{releasetest.New(t, connect(t))}
	r.Create("web")
	site, readOnly := r.serve(), r.serve("--read-only")
	tokenOf := func(printed string) url.Values { return must(url.Parse(printed)).Query() }
	page := "/releases/" + r.Namespace + "/web"
	suspend, token := site.root+page+"/suspend", tokenOf(site.printed)
	suspendThere, itsToken := readOnly.root+page+"/suspend", tokenOf(readOnly.printed)
	huge := url.Values{"a": {strings.Repeat("a", 1<<16)}}

	// The cookie goes to every port of the host, so it must not be enough, nor lead to the token.
	unlocked, _ := send(t, http.MethodGet, site.printed, nil)
	cookie := "Cookie: " + unlocked.Cookies()[0].Name + "=" + unlocked.Cookies()[0].Value
	_, html := send(t, http.MethodGet, site.root+page, nil, cookie)
	if strings.Contains(html+cookie, token.Get("token")) {
		t.Error("the cookie gives the token away")
	}
	for name, c := range map[string]struct {
		method, target string
		form           url.Values
		header         string
		status         int
	}{
		"no token":               {http.MethodPost, suspend, nil, cookie, http.StatusForbidden},
		"another's token":        {http.MethodPost, suspend, itsToken, cookie, http.StatusForbidden},
		"a GET":                  {http.MethodGet, suspend + "?" + token.Encode(), nil, cookie, http.StatusNotFound},
		"another site":           {http.MethodPost, suspend, token, "Sec-Fetch-Site: same-site", http.StatusForbidden},
		"another origin":         {http.MethodPost, suspend, token, "Origin: http://127.0.0.1:1", http.StatusForbidden},
		"another host name":      {http.MethodPost, suspend, token, "Host: rebound.example.com", http.StatusForbidden},
		"reading by that name":   {http.MethodGet, site.root, nil, "Host: localhost.example.com", http.StatusForbidden},
		"reading as localhost":   {http.MethodGet, site.root, nil, "Host: localhost:9", http.StatusOK},
		"a read-only server":     {http.MethodPost, suspendThere, itsToken, cookie, http.StatusForbidden},
		"a form that is too big": {http.MethodPost, suspend, huge, cookie, http.StatusBadRequest},
	} {
		response, body := send(t, c.method, c.target, c.form, c.header)
		policy := response.Header.Get("Content-Security-Policy")
		if response.StatusCode != c.status || !strings.Contains(policy, "default-src 'none'") {
			t.Errorf("%s: got %d and policy %q, want %d:\n%s", name, response.StatusCode, policy, c.status, body)
		}
	}

	// A real form on another site can't act, even with the token.
	form := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method=post action=%q><button name=token value=%q>Go</button></form>`,
			suspend, token.Get("token"))
	})
	elsewhere := testserver.Serve(t, testserver.Options{}, form)
	admin := r.browse(site).until(`location.search === ""`)
	admin.do(chromedp.Navigate(elsewhere.URL))
	admin.press("Go").see("The request came from another site")

	r.newTab(site.root).goTo(page).cannot("Suspend", "open the URL that helmrun ui printed")
	r.browse(readOnly).goTo(page).see("Read-only").cannot("Suspend", "This page is read-only")
	r.Equal("suspended", r.Get("web").Spec.Suspend, false)

	// A link with a wrong token does not lock a browser that has the right one.
	admin.goTo(page+"?token=wrong").press("Suspend…").press("Suspend").seeIn("#states", "Suspended")
}

func TestWithoutSignInItListensOnlyOnLoopback(t *testing.T) {
	const issuer = " --oidc-client-id=a --oidc-issuer=https://id.invalid"
	for flags, want := range map[string]string{
		"--listen=:8080":                              "others could use your credentials",
		"--listen=0.0.0.0:8080":                       "others could use your credentials",
		"--listen=[::]:8080":                          "others could use your credentials",
		"--listen=host.invalid:8080":                  "others could use your credentials",
		"--listen=8080":                               "must be HOST:PORT",
		"--oidc-client-id=a":                          "need --oidc-issuer",
		issuer:                                        "--url must be like",
		"--url=http://page.invalid" + issuer:          "Plain HTTP is only for loopback",
		"--url=https://page.invalid/helmrun" + issuer: "must have no path",
		"--url=https://page.invalid --oidc-groups-prefix=system:" + issuer:        "must not begin with system:",
		"--url=https://page.invalid" + issuer + " --oidc-issuer=http://a.invalid": "Plain HTTP is only for loopback",
	} {
		var out strings.Builder
		args := strings.Fields("ui --kubeconfig=none " + flags)
		if code := cli.Run(t.Context(), args, cli.Streams{Out: &out, Err: &out}); code != 2 ||
			!strings.Contains(out.String(), want) {
			t.Errorf("%s: got %d and %q, want 2 and %q", flags, code, &out, want)
		}
	}
}

// relay stands between a server and the API server.
type relay struct {
	*httptest.Server
	watches atomic.Int64
	down    atomic.Bool
}

func (r rig) serveThroughRelay() (site, *relay) {
	between := &relay{}
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(r.Config.Host)))
	proxy.Transport, proxy.FlushInterval = must(rest.TransportFor(r.Config)), -1
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	between.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if between.down.Load() {
			http.Error(w, "down", http.StatusBadGateway)
			return
		} else if request.URL.Query().Get("watch") == "true" {
			between.watches.Add(1)
			defer between.watches.Add(-1)
		}
		proxy.ServeHTTP(w, request)
	}))
	r.T.Cleanup(between.Close)
	return r.serveWith(func(config *clientcmdapi.Config) {
		*config.Clusters[config.Contexts[config.CurrentContext].Cluster] = clientcmdapi.Cluster{Server: between.URL}
	}), between
}

var versionInPage = regexp.MustCompile(`data-version="(\w+)"`)

func TestOpenPagesShareTheirWatches(t *testing.T) {
	t.Parallel()
	r := rig{releasetest.New(t, connect(t))}
	site, relay := r.serveThroughRelay()
	for i := range 20 {
		name := "web-" + strconv.Itoa(i)
		r.Create(name)
		for _, path := range []string{"/?q=" + name, "/approvals", "/sets", "/releases/" + r.Namespace + "/" + name} {
			_, body := send(t, http.MethodGet, site.root+path, nil)
			send(t, http.MethodGet, site.root+path, nil, "Helmrun-Version: "+versionInPage.FindStringSubmatch(body)[1])
		}
	}
	r.Equal("watches: of releases, runs, plans and sets", relay.watches.Load(), 4)
}

func TestALostConnectionIsToldAndMended(t *testing.T) {
	t.Parallel()
	r := rig{releasetest.New(t, connect(t))}
	r.Create("first")
	site, relay := r.serveThroughRelay()
	admin := r.browse(site).goTo("/?namespace=$NS").lists("first")

	relay.down.Store(true)
	relay.CloseClientConnections()
	admin.seeIn("#offline", "The cluster does not answer", "may be out of date").lists("first").looksRight("offline")
	r.Create("second")
	relay.down.Store(false)
	admin.lists("first second").until(`document.getElementById("offline").hidden`)

	site.stop()
	admin.seeIn("#offline", "Check that helmrun ui is still running").lists("first second")
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}
