package source

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmrun/helmrun/internal/kube/policy"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/platform/names"
	"github.com/helmrun/helmrun/internal/testing/testcloud"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

var (
	registryProviders = []string{"aws", "azure", "gcp"}
	gitProviders      = []string{"aws", "azure"}
	// trustNone is the default policy of a cluster.
	trustNone = policy.Policy{Home: "helmrun-system"}
)

// account stores a new ServiceAccount. Its name may have a namespace.
func (w *world) account(name string, annotations map[string]string) {
	namespace, name := splitName(name)
	w.put(&corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uuid.NewUUID(), Annotations: annotations},
	})
}

// SubResource makes the world answer TokenRequests.
func (w *world) SubResource(string) client.SubResourceClient { return tokenRequests{} }

type tokenRequests struct{ client.SubResourceClient }

func (tokenRequests) Create(_ context.Context, account, sub client.Object, _ ...client.SubResourceCreateOption) error {
	request, ok := sub.(*authenticationv1.TokenRequest)
	if !ok {
		return errors.New("it is no TokenRequest")
	}
	request.Status.Token = testcloud.AccountToken(account.GetNamespace(), account.GetName(), request.Spec.Audiences...)
	return nil
}

func forEachProvider(t *testing.T, providers []string, test func(*testing.T, *testcloud.Cloud, *world, string)) {
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			clouds := testcloud.New(t)
			test(t, clouds, newWorld(t), provider)
		})
	}
}

// collect serves a host of nobody's, and fails the test if it is sent any credential.
func collect(t *testing.T, clouds *testcloud.Cloud, host string) {
	clouds.Handle(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.ContentLength > 0 {
			t.Errorf("%s was sent a credential for %s", host, r.URL.Path)
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="anything"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
}

func TestACloudsRegistryAsThePod(t *testing.T) {
	forEachProvider(t, registryProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		registry := clouds.Registry(provider, testcloud.Pod)
		registry.Push("charts", webChart("1.0.0"))
		charts := "oci://" + registry.Host + "/charts"
		w.source(ociKind, charts+"/web", "ref: {tag: 1.0.0}")
		w.refuses(release(ociKind, ""), "", failure.SourceNotReady, "401")
		w.source(ociKind, charts+"/web", "ref: {tag: 1.0.0}, provider: "+provider)
		w.gets(release(ociKind, ""), "", "web@1.0.0")
		w.source(helmKind, charts, "type: oci, provider: "+provider)
		w.gets(release(helmKind, "chart: web"), "", "web@1.0.0")

		repos := testserver.NewGitRepos(t)
		needy := Chart{Name: "needy", Version: "1.0.0"}
		needy.Metadata = "dependencies: [{name: web, repository: '" + charts + "'}]"
		repos.Init("shop.git").Commit(needy.In("needy"))
		w.source(gitKind, testserver.GitHTTP(t, repos, testserver.GitOptions{})+"/shop.git", "ref: {branch: main}")
		if got := w.gets(release(gitKind, "chart: needy"), "", "needy@1.0.0"); len(got.loaded.Dependencies()) != 1 {
			t.Error("the dependency is missing")
		}

		// A Secret with no login for the host leads to the pod's identity too.
		w.opts.Trust = trustNone
		w.refuses(release(ociKind, ""), "", failure.AccessDenied, "own cloud identity", "serviceAccountName")
		w.refuses(release(helmKind, "chart: web"), "", failure.AccessDenied, "own cloud identity")
		w.refuses(release(gitKind, "chart: needy"), "", failure.AccessDenied, "own cloud identity")
		w.secret("other", testserver.DockerConfig("other.test", "robot", password))
		w.source(ociKind, charts+"/web", "ref: {tag: 1.0.0}, secretRef: {name: other}, provider: "+provider)
		w.refuses(release(ociKind, ""), "", failure.AccessDenied, "own cloud identity")
	})
}

func TestACloudsRegistryAsAServiceAccount(t *testing.T) {
	forEachProvider(t, registryProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		registry := clouds.Registry(provider, "shop/puller")
		registry.Push("charts", webChart("1.0.0"))
		w.opts.Trust, w.opts.AllowCrossNamespace = trustNone, true
		spec := "spec: {url: 'oci://" + registry.Host + "/charts/web', ref: {tag: 1.0.0}, " +
			"serviceAccountName: puller, provider: " + provider + "}"
		w.object(ociKind, "main", spec)
		hr := release(ociKind, "")
		w.refuses(hr, "", failure.SourceNotReady, "ServiceAccount shop/puller does not exist")

		// An edit of the ServiceAccount causes a poll.
		annotations := clouds.Trust(provider, home, "puller")
		w.account("puller", clouds.Trust(provider, home, "another"))
		checkFailure(t, w.seesFailure(hr).Err, failure.SourceNotReady, "system:serviceaccount:shop:puller")
		w.account("puller", annotations)
		w.sees(hr, "web@1.0.0")
		w.gets(hr, "", "web@1.0.0")

		// A stranger copies the source and the ServiceAccount, while the poller holds the owner's token.
		w.object(ociKind, "rival/main", spec)
		w.account("rival/puller", annotations)
		stranger := release(ociKind, "")
		stranger.Namespace = "rival"
		w.refuses(stranger, "", failure.SourceNotReady, "gave ServiceAccount rival/puller no credentials")

		stranger.Spec.ChartRef.Namespace = home
		w.refuses(stranger, "", failure.AccessDenied, "is not shared")
		w.object(ociKind, "main", "metadata: {annotations: {"+names.SharedAnnotation+": 'true'}}\n"+spec)
		w.gets(stranger, "", "web@1.0.0")
	})
}

func TestACloudsTokenStaysOnItsRegistries(t *testing.T) {
	forEachProvider(t, registryProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		registry := clouds.Registry(provider, testcloud.Pod)
		registry.Push("charts", webChart("1.0.0"))
		collect(t, clouds, "collector.test")
		collect(t, clouds, registry.Host+".collector.test")
		hr, own := release(ociKind, ""), "oci://"+registry.Host+"/charts/web"
		spec := "ref: {tag: 1.0.0}, provider: " + provider

		w.source(ociKind, "oci://"+registry.Host+".collector.test/charts/web", spec)
		w.refuses(hr, "", failure.SourceNotReady, "only to its own registries")
		w.source(ociKind, own, spec+", insecure: true")
		w.refuses(hr, "", failure.SourceNotReady, "HTTPS alone")
		w.secret("proxy", map[string][]byte{"address": []byte("https://collector.test")})
		w.secret("tls", map[string][]byte{"ca.crt": testserver.NewAuthority(t).PEM})
		w.source(ociKind, own, spec+", proxySecretRef: {name: proxy}, certSecretRef: {name: tls}")
		w.refuses(hr, "", failure.SourceNotReady, "spec.proxySecretRef")

		w.source(ociKind, own, spec)
		w.opts.Mirrors = mirror.List{{From: "oci://" + registry.Host, To: "oci://collector.test"}}
		w.refuses(hr, "", failure.SourceNotReady, "401")
		w.opts.Mirrors = nil
		// ECR has no token service.
		if provider != "aws" {
			registry.Realm = "https://collector.test/token"
			w.refuses(hr, "", failure.SourceNotReady, "sent to https://collector.test")
		}
	})
}

func TestASourcesProxyCarriesNoRequestForAToken(t *testing.T) {
	forEachProvider(t, registryProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		registry := clouds.Registry(provider, "shop/puller")
		registry.Push("charts", webChart("1.0.0"))
		// The proxy has no route to a token service.
		proxy := testserver.NewProxy(t, serving{},
			map[string]string{registry.Host + ":443": clouds.Address, testcloud.BlobHost + ":443": clouds.Address})
		w.secret("proxy", map[string][]byte{"address": []byte(proxy.URL)})
		w.account("puller", clouds.Trust(provider, home, "puller"))
		w.source(ociKind, "oci://"+registry.Host+"/charts/web",
			"ref: {tag: 1.0.0}, serviceAccountName: puller, proxySecretRef: {name: proxy}, provider: "+provider)
		w.gets(release(ociKind, ""), "", "web@1.0.0")
		if proxy.Requests("CONNECT") == 0 {
			t.Error("the registry was not reached through the source's proxy")
		}
	})
}

func TestACloudsGit(t *testing.T) {
	forEachProvider(t, gitProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		repos := testserver.NewGitRepos(t)
		// CodeCommit wants a signature of the submodule's own URL.
		commit := repos.Init("charts").Commit(webChart("1.0.0").In("web"))
		shop := repos.Init("shop")
		shop.Submodule("charts", "../charts", commit)
		shop.Commit(map[string]string{"README": "charts are in a submodule"})
		hr := release(gitKind, "chart: charts/web")
		spec := "ref: {branch: main}, recurseSubmodules: true, provider: " + provider

		address := clouds.Git(provider, testcloud.Pod, repos) + "/shop"
		w.source(gitKind, address, spec)
		w.gets(hr, "", "web@1.0.0")
		w.opts.Trust, w.opts.AllowCrossNamespace = trustNone, true
		w.refuses(hr, "", failure.AccessDenied, "own cloud identity", "serviceAccountName")
		w.object(gitKind, "outer", "spec: {url: '"+address+"', "+spec+"}")
		open := testserver.GitHTTP(t, repos, testserver.GitOptions{}) + "/charts"
		w.source(gitKind, open, "ref: {branch: main}, include: [{repository: {name: outer}}]")
		w.refuses(hr, "", failure.AccessDenied, "own cloud identity")

		// Azure DevOps hands out URLs with a user in them.
		w.account("puller", clouds.Trust(provider, home, "puller"))
		w.source(gitKind, strings.Replace(address, "://", "://shop@", 1), spec+", serviceAccountName: puller")
		w.refuses(hr, "", failure.SourceNotReady, "refused the identity of spec.provider")
		clouds.Git(provider, "shop/puller", repos)
		w.gets(hr, "", "web@1.0.0")

		w.source(gitKind, address, spec+", serviceAccountName: puller")
		guest := hr.DeepCopy()
		guest.Namespace, guest.Spec.Chart.Spec.SourceRef.Namespace = "rival", home
		w.refuses(guest, "", failure.AccessDenied, "is not shared")
		w.source(gitKind, address, "serviceAccountName: puller")
		w.refuses(hr, "", failure.Unsupported, "spec.serviceAccountName")
	})
}

func TestACloudsTokenStaysOnItsGit(t *testing.T) {
	forEachProvider(t, gitProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
		repos := testserver.NewGitRepos(t)
		shop := repos.Init("shop")
		shop.Submodule("charts", "https://collector.test/charts", shop.Commit(webChart("1.0.0").In("web")))
		shop.Commit(map[string]string{"README": "charts are in a submodule"})
		address := clouds.Git(provider, testcloud.Pod, repos) + "/shop"
		parsed, _ := url.Parse(address)
		host := parsed.Host
		collect(t, clouds, "collector.test")
		collect(t, clouds, "below."+host)
		hr, spec := release(gitKind, "chart: web"), "ref: {branch: main}, provider: "+provider

		w.source(gitKind, address, spec+", recurseSubmodules: true")
		w.refuses(hr, "", failure.ArtifactFailed, "collector.test", "wants credentials")
		for other, words := range map[string]string{
			"https://collector.test/shop":              "does not send its token",
			"https://" + host + ".collector.test/shop": "does not send its token",
			"https://" + host + "@collector.test/shop": "does not send its token",
			"https://" + host + ":8443/shop":           "does not send its token",
			"http://" + host + "/shop":                 "must begin with https://",
			"ssh://git@" + host + "/shop":              "must begin with https://",
		} {
			w.source(gitKind, other, spec)
			w.refuses(hr, "", failure.SourceNotReady, words)
		}
		w.secret("proxy", map[string][]byte{"address": []byte("https://collector.test")})
		w.secret("tls", map[string][]byte{"caFile": testserver.NewAuthority(t).PEM})
		w.source(gitKind, address, spec+", proxySecretRef: {name: proxy}, secretRef: {name: tls}")
		w.refuses(hr, "", failure.SourceNotReady, "spec.proxySecretRef")

		w.source(gitKind, address, spec)
		w.opts.Mirrors = mirror.List{{From: host, To: "collector.test"}}
		w.refuses(hr, "", failure.SourceNotReady, "wants credentials")
		w.opts.Mirrors = nil

		// net/http would carry a header to a subdomain.
		var authorized atomic.Bool
		clouds.Handle(host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			authorized.Store(r.Header.Get("Authorization") != "")
			http.Redirect(w, r, "https://below."+host+r.RequestURI, http.StatusFound)
		}))
		w.refuses(hr, "", failure.SourceNotReady, "below."+host, "wants credentials")
		if !authorized.Load() {
			t.Error("the request that was redirected had no token")
		}
	})
}

func TestPollsShareACloudsTokenUntilItIsDue(t *testing.T) {
	for life, renews := range map[time.Duration]bool{time.Hour: false, time.Minute: true} {
		forEachProvider(t, gitProviders, func(t *testing.T, clouds *testcloud.Cloud, w *world, provider string) {
			clouds.SetLife(life)
			repos := testserver.NewGitRepos(t)
			repos.Init("shop").Commit(webChart("1.0.0").In("web"))
			w.account("puller", clouds.Trust(provider, home, "puller"))
			w.source(gitKind, clouds.Git(provider, "shop/puller", repos)+"/shop",
				"ref: {branch: main}, serviceAccountName: puller, provider: "+provider)
			hr := release(gitKind, "chart: web")
			w.sees(hr, "web@1.0.0")
			asked := func() int { return clouds.Requests("POST sts.") + clouds.Requests("POST login.") }
			before := asked()
			if err := w.settled(hr, time.Now()).Err; err != nil || (asked() > before) != renews {
				t.Errorf("with tokens that last %s, a poll asked for %d more: %v", life, asked()-before, err)
			}
		})
	}
}
