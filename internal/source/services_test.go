package source

import (
	"fmt"
	"net/http"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmrun/helmrun/api/v1alpha1"
	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/release/releaseset"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

func TestARegistryThatRefusesHEAD(t *testing.T) {
	t.Parallel()
	key := signtest.NewCosignKey(t)
	// Nexus answers 404, and others with one of the rest.
	for _, status := range []int{404, 400, 403, 405, 501} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			refuseHEAD := intercept("/v2/", func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodHead {
					w.WriteHeader(status)
				}
				return r.Method == http.MethodHead
			})
			w, registry := newWorld(t), testserver.NewRegistry(t, serving{Wrap: refuseHEAD})
			digest := pushed(t, registry, "1.0.0")
			w.source(helmKind, "oci://"+registry.Address+"/charts", "type: oci")
			w.gets(release(helmKind, "chart: web, version: 1.0.0"), "", "web@1.0.0")
			w.gets(release(helmKind, "chart: web, version: 1.x"), "", "web@1.0.0")
			w.refuses(release(helmKind, "chart: web, version: 2.0.0"), "", failure.SourceNotReady, "nearest are 1.0.0")
			if status == http.StatusNotFound {
				key.Sign(t, signtest.Formats()[0], digest)
				w.secret("keys", map[string][]byte{"a.pub": key.Public})
				w.gets(release(helmKind, "chart: web, verify: {secretRef: {name: keys}}"), "", "web@1.0.0").
					signedBy(t, "a.pub")
			}
		})
	}
}

// pagedTags lists one tag on each page. The link to the next begins with what origin makes of the request's host.
func pagedTags(origin func(host string) string) func(http.Handler) http.Handler {
	return intercept("/tags/list", func(w http.ResponseWriter, r *http.Request) bool {
		tag := map[string]string{"": "1.0.0", "1.0.0": "1.1.0", "1.1.0": "1.2.0"}[r.URL.Query().Get("last")]
		if tag != "1.2.0" {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?last=%s&n=1>; rel="next"`, origin(r.Host), r.URL.Path, tag))
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"name": "charts/web", "tags": [%q]}`, tag)
		return true
	})
}

func TestPagedTagsOverTLS(t *testing.T) {
	t.Parallel()
	ca := testserver.NewAuthority(t)
	for name, origin := range map[string]func(string) string{
		"a relative link":                    func(string) string { return "" },
		"an absolute link":                   func(host string) string { return "https://" + host },
		"a link from behind a load balancer": func(host string) string { return "http://" + host },
	} {
		t.Run(name, func(t *testing.T) {
			opts := locked
			opts.TLS, opts.Wrap = ca.Server("registry.test"), pagedTags(origin)
			w, registry := newWorld(t), testserver.NewRegistry(t, opts)
			registry.Push("charts", webChart("1.2.0"))
			proxy := testserver.NewProxy(t, serving{}, map[string]string{"registry.test:443": registry.Address})
			w.object(secretKind, "proxy", "stringData: {address: '"+proxy.URL+"'}")
			w.secret("tls", map[string][]byte{"ca.crt": ca.PEM})
			w.login("login", password)
			const spec = "ref: {semver: 1.x}, certSecretRef: {name: tls}, secretRef: {name: login}"

			// The registry's client takes loopback for plain HTTP, just as it does a private address.
			w.source(ociKind, "oci://"+registry.Address+"/charts/web", spec)
			w.gets(release(ociKind, ""), "", "web@1.2.0")
			w.source(ociKind, "oci://registry.test/charts/web", spec+", proxySecretRef: {name: proxy}")
			w.gets(release(ociKind, ""), "", "web@1.2.0")
		})
	}
}

func TestALinkToAnotherHostIsNotFollowed(t *testing.T) {
	other := testserver.NewRegistry(t, serving{})
	registry := testserver.NewRegistry(t, serving{Wrap: pagedTags(func(string) string { return other.URL })})
	w := newWorld(t)
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {semver: 1.x}")
	w.refuses(release(ociKind, ""), "", failure.SourceNotReady, "does not match registry host")
	if n := other.Requests(""); n > 0 {
		t.Errorf("%d requests to the other host", n)
	}
}

func TestADockerConfigKeyWithAPath(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, locked)
	registry.Push("charts", webChart("1.0.0"))
	url, hr := "oci://"+registry.Address+"/charts", release(helmKind, "chart: web")
	w.source(helmKind, url, "type: oci, secretRef: {name: pull}")
	for _, key := range []string{"%s/images", "https://%s/repository/helm/", "oci://%s/charts", "%s/charts/web/sub"} {
		w.secret("pull", testserver.DockerConfig(fmt.Sprintf(key, registry.Address), "robot", password))
		w.gets(hr, "", "web@1.0.0")
	}
	w.secret("pull", map[string][]byte{".dockerconfigjson": fmt.Appendf(nil,
		`{"auths": {"%[1]s/a/longer/path": {"username": "other", "password": "x"},
			"%[1]s": {"username": "robot", "password": %q}}}`, registry.Address, password)})
	w.gets(hr, "", "web@1.0.0")
	w.secret("pull", testserver.DockerConfig("other.test/charts", "robot", password))
	w.refuses(hr, "", failure.SourceNotReady, "401")

	// An OCIRepository goes by the kubelet's rules, so that each of several pull Secrets serves its own path.
	w.secret("images", testserver.DockerConfig(registry.Address+"/images", "other", "x"))
	w.secret("pull", testserver.DockerConfig("https://"+registry.Address+"/v2/charts", "robot", password))
	w.object(serviceAccountKind, "puller", "imagePullSecrets: [{name: images}, {name: pull}]")
	w.source(ociKind, url+"/web", "ref: {tag: 1.0.0}, serviceAccountName: puller")
	w.gets(release(ociKind, ""), "", "web@1.0.0")
}

func TestAShortVersionDoesNotWinARange(t *testing.T) {
	w, _ := helmWorld(t, serving{}, "", webChart("1.4.0"), webChart("1.5"), webChart("2020.1"), webChart("7"))
	for version, want := range map[string]string{
		"": "1.4.0", ">=1.0.0": "1.4.0", "1.x": "1.4.0",
		// Helm finds these, and Flux at most the first.
		"2020.1": "2020.1", ">=2.0.0": "2020.1",
	} {
		w.gets(release(helmKind, "chart: web, version: '"+version+"'"), "", "web@"+want)
	}
}

func TestAReleaseOnAShortVersionDoesNotGoBack(t *testing.T) {
	w, _ := helmWorld(t, serving{}, "", webChart("0.9.0"), webChart("1.9"), webChart("2.0.0"), webChart("2020.2"))
	for _, c := range []struct{ chart, installed, version, want string }{
		{"web", "2020.2", "", "2020.2"},
		{"web", "2020.1", "", "2020.2"},
		{"web", "1.9", "<2.0.0", "1.9"},
		{"web", "1.9", "", "2.0.0"},
		{"web", "2020.2", "<2.0.0", "0.9.0"},
		{"web", "2020.2", "0.9.0", "0.9.0"},
		{"web", "3.0.0", "", "2.0.0"},
		{"other", "2020.2", "", "2.0.0"},
	} {
		hr := release(helmKind, "chart: web, version: '"+c.version+"'")
		hr.Status.History = helmv2.Snapshots{{Version: 1, ChartName: c.chart, ChartVersion: c.installed}}
		w.gets(essence(hr), "", "web@"+c.want)
	}
	hr, set := release(helmKind, "chart: web"), &v1alpha1.HelmReleaseSet{}
	set.Namespace, set.Spec.Template.Spec, set.Status.Poll.Version = hr.Namespace, hr.Spec, "2020.2"
	w.gets(essence(releaseset.SourceQuery(set)), "", "web@2020.2")
}
