package web_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/releasetest"
)

// team is the page as the chart runs it: with the chart's flags and ServiceAccount, behind a proxy that ends TLS.
type team struct {
	rig
	provider *mockoidc.MockOIDC
	// failure, if it is set, is the status with which the provider answers.
	failure *atomic.Int32
	url     string
	// direct reaches the server with no proxy.
	direct string
}

func (r rig) serveTeam(tokenLife time.Duration, flags ...string) team {
	r.T.Helper()
	provider := must(mockoidc.NewServer(nil))
	provider.ClientID, provider.ClientSecret, provider.AccessTTL = "helmrun", canary, tokenLife
	failure := &atomic.Int32{}
	r.Must(provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if status := failure.Load(); status != 0 {
				w.WriteHeader(int(status))
			} else {
				next.ServeHTTP(w, request)
			}
		})
	}))
	r.Must(provider.Start(must(net.Listen("tcp", "127.0.0.1:0")), nil))
	r.T.Cleanup(func() { _ = provider.Server.Close() })
	secretFile := filepath.Join(r.T.TempDir(), "clientSecret")
	r.Must(os.WriteFile(secretFile, []byte(canary+"\n"), 0o600))

	direct := &url.URL{Scheme: "http", Host: freeAddress()}
	ingress := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(direct))
	r.T.Cleanup(ingress.Close)
	var deployment appsv1.Deployment
	for _, object := range renderChart(r.T, ingress.URL, provider.Issuer()) {
		if object.GetKind() == "Deployment" && object.GetName() == "helmrun-ui" {
			r.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment))
		}
	}
	pod, token := deployment.Spec.Template.Spec, &authenticationv1.TokenRequest{}
	account := &corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: pod.ServiceAccountName},
	}
	r.Must(r.Client.SubResource("token").Create(r.T.Context(), account, token))

	here := []string{"--listen", direct.Host, "--oidc-client-secret-file", secretFile}
	site := r.serveWith(func(config *clientcmdapi.Config) {
		user := config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo]
		*user = clientcmdapi.AuthInfo{Token: token.Status.Token}
	}, slices.Concat(pod.Containers[0].Args, here, flags)...)
	r.Equal("the printed URL", site.printed, ingress.URL+"/")
	return team{rig: r, provider: provider, failure: failure, url: ingress.URL, direct: direct.String()}
}

// signIn opens a path in a new browser, in which the provider knows this person.
func (s team) signIn(path, email string, groups ...string) *tab {
	s.T.Helper()
	s.provider.QueueUser(&mockoidc.MockUser{Subject: email, Email: email, EmailVerified: true, Groups: groups})
	return s.newTab(s.url).goTo(path)
}

func TestEachPersonOfATeamActsAsThemselves(t *testing.T) {
	r := newRig(t)
	other := rig{releasetest.New(t, r.Cluster)}
	other.Create("private")
	r.upgraded("web", r.withSecret(), "first", "second")
	r.grant("User", "oidc:viewer@example.com", viewerRoles...)
	r.grant("User", "oidc:approver@example.com", approverRoles...)
	r.grant("Group", "oidc:on-call", editorRoles...)
	other.grant("Group", "oidc:not-listed", editorRoles...)
	page := r.serveTeam(time.Hour)

	// The shared cache has every namespace, and each sees only their own.
	viewer := page.signIn("/?q=w", "viewer@example.com", "not-listed").see("oidc:viewer@example.com").lists("web")
	r.Equal("the URL after signing in", viewer.text("location.search"), "?q=w")
	viewer.goTo("/").lists("web").lacks("private", other.Namespace).
		goTo("/?namespace="+other.Namespace).see("You may not see the releases in that namespace").
		goTo("/releases/"+other.Namespace+"/private").see("You may not see this release").
		goTo("/releases/$NS/web/revisions").see("the diffs that the runs stored").
		cannot("Suspend", "permission to patch")
	// The API server refuses what the page only disables.
	viewer.stopRefreshing().until(`(document.querySelector("#reconcile button").disabled = false, true)`).
		press("Reconcile").see("The cluster has refused that", `User "oidc:viewer@example.com" cannot patch`)

	page.signIn("/releases/$NS/web/rollback", "editor@example.com", "on-call").seeIn("#comparison", "second -> first").
		press("Roll back to revision 1").seeIn("#timeline li", "Succeeded", "asked for, by oidc:editor@example.com")

	r.CreateWith("gated", gated)
	run := r.plan("gated", 1)
	approver := page.signIn("/approvals", "approver@example.com").press("$NS/gated").see("+ ConfigMap $NS/gated")
	approver.stopRefreshing().until(`(document.querySelector("[name=token]").value = "another's", true)`).
		press("Approve").see("Nothing was changed")
	approver.goTo("/approvals/$NS/gated").press("Approve").seeIn("#answer", "Approved by oidc:approver@example.com")
	run.finish()
	r.AwaitRevision("gated", 1)

	// A permission that is taken away leaves an open page.
	viewer.goTo("/").see("$NS/web")
	r.Remove("rbac.authorization.k8s.io/v1/RoleBinding/oidc:viewer@example.com-helmrun-view")
	viewer.see("No namespace was found").lacks("/web")

	approver.press("Sign out").see("You are signed out")
	page.provider.QueueUser(&mockoidc.MockUser{Subject: "next", Email: "next@example.com", EmailVerified: true})
	approver.press("Sign in").see("oidc:next@example.com")
}

func TestSignInNeverGivesAnIdentityOfKubernetes(t *testing.T) {
	t.Parallel()
	r := rig{releasetest.New(t, connect(t))}
	r.Create("web")
	page := r.serveTeam(time.Hour, "--oidc-username-prefix=", "--oidc-groups-prefix=", "--oidc-group=*")
	for _, name := range []string{"system:kube-controller-manager", " system:kube-controller-manager", " "} {
		page.signIn("/", name).see("You could not be signed in", "can't be a user's name").lacks("/web")
	}
	page.signIn("/", "").see("has no claim email")
	page.signIn("/", "someone@example.com", "system:masters", " system:masters").
		see("No namespace was found", "You are someone@example.com")
}

func TestAStrangerGetsNothingFromTheTeamsPage(t *testing.T) {
	t.Parallel()
	r := rig{releasetest.New(t, connect(t))}
	r.Create("web")
	page := r.serveTeam(time.Hour)
	release := page.direct + "/releases/" + r.Namespace + "/web"

	begun, body := send(t, http.MethodGet, release, nil)
	asked := must(begun.Location())
	if !strings.HasPrefix(asked.String(), page.provider.AuthorizationEndpoint()) ||
		strings.Contains(body, "Timeline") ||
		asked.Query().Get("code_challenge") == "" || asked.Query().Get("nonce") == "" {
		t.Errorf("got %s and:\n%s\nwant the provider, with PKCE and a nonce", asked, body)
	}
	if cookie := begun.Cookies()[0]; !cookie.Secure || !cookie.HttpOnly || !strings.HasPrefix(cookie.Name, "__Host-") {
		t.Errorf("the cookie is %v", cookie)
	}
	// The provider's answer is good only in the browser that began the sign-in.
	answered, _ := send(t, http.MethodGet, asked.String(), nil)
	callback := page.direct + must(answered.Location()).RequestURI()
	const forged = "Cookie: __Host-helmrun-session=guess"
	for name, c := range map[string]struct {
		method, target, header string
		status                 int
	}{
		"another's answer":  {http.MethodGet, callback, forged, http.StatusForbidden},
		"a refresh":         {http.MethodGet, release, "Helmrun-Version: 1", http.StatusUnauthorized},
		"a guessed session": {http.MethodGet, release, forged, http.StatusFound},
		"an action":         {http.MethodPost, release + "/suspend", forged, http.StatusUnauthorized},
		"another host":      {http.MethodGet, release, "Host: other.example.com", http.StatusForbidden},
		"the kubelet":       {http.MethodGet, page.direct + "/healthz", "Host: 10.0.0.1:8080", http.StatusNoContent},
	} {
		if response, body := send(t, c.method, c.target, nil, c.header); response.StatusCode != c.status {
			t.Errorf("%s: got %d, want %d:\n%s", name, response.StatusCode, c.status, body)
		}
	}
	r.Equal("suspended", r.Get("web").Spec.Suspend, false)

	page.signIn("/.//other.example.com/", "someone@example.com").see("There is no such page").
		until(`location.origin === "` + page.url + `"`)
}

func TestASessionLastsOnlyWhileTheProviderRenewsIt(t *testing.T) {
	t.Parallel()
	r := rig{releasetest.New(t, connect(t))}
	r.Create("web")
	r.grant("User", "oidc:renewed@example.com", viewerRoles...)
	const tokenLife = 5 * time.Second
	page := r.serveTeam(tokenLife)
	viewer := page.signIn("/", "renewed@example.com").lists("web")
	viewer.until(fmt.Sprint("performance.now() > ", (tokenLife + time.Second).Milliseconds()))
	r.Create("later")
	viewer.lists("later web")

	// An outage admits nobody, and ends no session.
	page.failure.Store(http.StatusServiceUnavailable)
	viewer.seeIn("#offline", "The provider of your sign-in does not answer")
	r.Create("meanwhile")
	page.failure.Store(0)
	viewer.lists("later meanwhile web")

	page.failure.Store(http.StatusBadRequest)
	viewer.see("Your sign-in has ended", "Sign in again").lacks("/web")
}
