package source

import (
	"bytes"
	"crypto/x509"
	"maps"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-containerregistry/pkg/name"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
	"github.com/helmrun/helmrun/internal/source/artifact"
	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/signtest"
	"github.com/helmrun/helmrun/internal/testing/testserver"
)

const byNotation = "verify: {provider: notation, secretRef: {name: trust}}"

func withPolicy(trust map[string][]byte, old, replacement string) map[string][]byte {
	policy := trust[verify.TrustPolicyKey]
	trust[verify.TrustPolicyKey] = bytes.Replace(policy, []byte(old), []byte(replacement), 1)
	return trust
}

func withInline(spec string) *helmv2.HelmRelease {
	hr := release(ociKind, "")
	hr.Spec.ChartRef = nil
	if err := yaml.UnmarshalStrict([]byte("chart: {kind: OCIRepository, spec: {"+spec+"}}"), &hr.Spec); err != nil {
		panic(err)
	}
	return hr
}

func TestNotationOnEachKindOfSource(t *testing.T) {
	t.Parallel()
	authority := signtest.NewNotationAuthority(t)
	const login = "interval: 1h, secretRef: {name: login}, "
	for kind, define := range map[string]func(w *world, url string) *helmv2.HelmRelease{
		"OCIRepository": func(w *world, url string) *helmv2.HelmRelease {
			w.source(ociKind, url+"/web", login+"ref: {semver: '*'}, "+byNotation)
			return release(ociKind, "")
		},
		"HelmRelease": func(w *world, url string) *helmv2.HelmRelease {
			w.source(helmKind, url, login+"type: oci")
			return release(helmKind, "chart: web, "+byNotation)
		},
		"inline": func(_ *world, url string) *helmv2.HelmRelease {
			return withInline(login + "url: '" + url + "/web', ref: {semver: '*'}, " + byNotation)
		},
		"HelmChart": func(w *world, url string) *helmv2.HelmRelease {
			w.source(helmKind, url+"/", login+"type: oci")
			w.object("HelmChart", "main",
				"spec: {chart: web, sourceRef: {kind: HelmRepository, name: main}, "+byNotation+"}")
			return release("HelmChart", "")
		},
	} {
		t.Run(kind, func(t *testing.T) {
			// The signer has no password, so the registry is locked only once it has signed.
			var isLocked atomic.Bool
			w := newWorld(t)
			registry := testserver.NewRegistry(t, serving{
				Wrap: intercept("", func(w http.ResponseWriter, r *http.Request) bool {
					if _, given, _ := r.BasicAuth(); given == password || !isLocked.Load() {
						return false
					}
					w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
					w.WriteHeader(http.StatusUnauthorized)
					return true
				}),
			})
			signed := pushed(t, registry, "1.0.0")
			authority.Issue(t, "releases").Sign(t, signtest.COSE, signed, 0)
			isLocked.Store(true)
			trust := func() map[string][]byte {
				return withPolicy(authority.Trust(), "*", registry.Address+"/charts/web")
			}
			w.opts.RequireVerified = true
			w.login("login", password)
			w.secret("trust", trust())
			hr := define(w, "oci://"+registry.Address+"/charts")
			good := w.gets(hr, "", "web@1.0.0")
			good.signedBy(t, signed.DigestStr(), "CN=releases", "Secret shop/trust")

			for want, changed := range map[string]map[string][]byte{
				"no authority":                  signtest.NewNotationAuthority(t).Trust(),
				"does not enforce authenticity": withPolicy(trust(), "strict", "audit"),
			} {
				w.secret("trust", changed)
				checkFailure(t, w.seesFailure(hr).Err, failure.VerificationError, want)
				_, _, err := w.poller.Fetch(t.Context(), w, hr, good.Revision, w.opts)
				checkFailure(t, err, failure.VerificationError, want)
				w.secret("trust", trust())
				w.sees(hr, "web@1.0.0")
			}

			pushed(t, registry, "2.0.0")
			w.refuses(hr, "", failure.VerificationError, "not signed")
			hr.Annotations[verify.KeyringAnnotation] = "trust"
			w.refuses(hr, "1.0.0", failure.VerificationError)
		})
	}
}

func TestNotationNeedsASecret(t *testing.T) {
	w := newWorld(t)
	w.source(ociKind, "oci://127.0.0.1:1/charts/web", "verify: {provider: notation}")
	w.refuses(release(ociKind, ""), "", failure.VerificationError, "OCIRepository shop/main", "no secretRef")
	w.refuses(withInline("url: 'oci://127.0.0.1:1/charts/web', verify: {provider: notation}"), "",
		failure.VerificationError, "spec.chart.spec.verify of HelmRelease shop/web")
}

func TestAMirrorChangesNoNotationScope(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	authority := signtest.NewNotationAuthority(t)
	authority.Issue(t, "releases").Sign(t, signtest.JWS, pushed(t, registry, "1.0.0"), 0)
	w.opts.Mirrors = mirror.List{{From: "oci://127.0.0.1:1/team", To: "oci://" + registry.Address + "/charts"}}
	w.source(helmKind, "oci://127.0.0.1:1/team", "type: oci")
	hr := release(helmKind, "chart: web, "+byNotation)
	w.secret("trust", withPolicy(authority.Trust(), "*", registry.Address+"/charts/web"))
	w.refuses(hr, "", failure.VerificationError, "is for 127.0.0.1:1/team/web")
	w.secret("trust", withPolicy(authority.Trust(), "*", "127.0.0.1:1/team/web"))
	w.gets(hr, "", "web@1.0.0").signedBy(t, "CN=releases")
}

// shortLife is that of a signature whose end a test waits for. It leaves a busy machine the time for a few polls.
const shortLife = patience / 2

func TestNoCacheOutlastsASignature(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	authority, chart := signtest.NewNotationAuthority(t), pushed(t, registry, "1.0.0")
	signer, hr := authority.Issue(t, "releases"), release(ociKind, "")
	w.secret("trust", authority.Trust())
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {tag: 1.0.0}, interval: 1h, "+byNotation)
	signer.Sign(t, signtest.JWS, chart, shortLife)
	good := w.sees(hr, "web@1.0.0").Chart

	eventually(t, "the signature's end", good.Expired)
	_, _, err := w.poller.Fetch(t.Context(), w, hr, good.Revision, w.opts)
	checkFailure(t, err, failure.VerificationError, "expiry")
	checkFailure(t, w.settled(hr, time.Now()).Err, failure.VerificationError, "expiry")

	signer.Sign(t, signtest.JWS, chart, time.Hour)
	if view := w.settled(hr, time.Now()); view.Err != nil || view.Chart.Expired() {
		t.Errorf("after a new signature, a poll saw %+v, %v", view.Chart, view.Err)
	}
}

func signRevocably(t *testing.T, authority signtest.Certified, chart name.Digest, list string) (serial *big.Int) {
	signer := authority.Issue(t, "releases", func(c *x509.Certificate) {
		c.CRLDistributionPoints, c.NotAfter = []string{list}, time.Now().Add(72*time.Hour)
	})
	signer.Sign(t, signtest.JWS, chart, 0)
	return signer.Chain[0].SerialNumber
}

// age makes every check that the poller remembers older.
func (w *world) age(by time.Duration) {
	shift := func(chart *artifact.Chart) {
		chart.RecheckAt -= int64(by.Seconds())
		chart.VerifiedUntil -= int64(by.Seconds())
	}
	p, charts := w.poller, w.poller.commons.charts
	eventually(w.t, "the end of all polls", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		var entries []*entry
		for _, watch := range p.watches {
			entries = slices.AppendSeq(entries, maps.Values(watch.entries))
		}
		if slices.ContainsFunc(entries, func(e *entry) bool { return e.running }) {
			return false
		}
		for _, e := range entries {
			shift(e.chart)
		}
		return true
	})
	charts.mu.Lock()
	defer charts.mu.Unlock()
	for _, element := range charts.byKey {
		b := element.Value.(built)
		shift(&b.chart)
		element.Value = b
	}
}

func TestARevocationIsNoticedWithinAnHour(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	authority, hr := signtest.NewNotationAuthority(t), release(ociKind, "")
	revocations := signtest.ServeRevocations(t, authority, big.NewInt(13))
	serial := signRevocably(t, authority, pushed(t, registry, "1.0.0"), revocations.URL+"/crl")
	w.secret("trust", authority.Trust())
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {tag: 1.0.0}, interval: 1h, "+byNotation)
	good := w.sees(hr, "web@1.0.0").Chart
	if life := time.Until(time.Unix(good.VerifiedUntil, 0)).Round(time.Hour); life != 24*time.Hour {
		t.Errorf("a copy could stand in for %s, want 24h", life)
	}
	if found := w.health(ociKind).Found; found == nil || found.Verified == "" {
		t.Fatalf("the source's status has %+v", found)
	}

	revocations.Revoke(serial)
	w.age(30 * time.Minute)
	if err := w.settled(hr, time.Now()).Err; err != nil {
		t.Errorf("the authority was asked again after half an hour: %v", err)
	}
	w.age(30 * time.Minute)
	_, _, err := w.poller.Fetch(t.Context(), w, hr, good.Revision, w.opts)
	checkFailure(t, err, failure.VerificationError, "is revoked")
	checkFailure(t, w.settled(hr, time.Now()).Err, failure.VerificationError, "is revoked")
	eventually(t, "the source's own failure", func() bool { return w.health(ociKind).Err != nil })
	checkFailure(t, w.health(ociKind).Err, failure.VerificationError, "is revoked")
}

func TestARevocationCheckGoesNowhereButThroughTheSourcesProxy(t *testing.T) {
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	authority := signtest.NewNotationAuthority(t)
	revocations := signtest.ServeRevocations(t, authority, big.NewInt(13))
	signRevocably(t, authority, pushed(t, registry, "1.0.0"), revocations.URL+"/crl")
	w.secret("trust", authority.Trust())
	w.login("login", password)
	w.source(ociKind, "oci://"+registry.Address+"/charts/web",
		"ref: {tag: 1.0.0}, proxySecretRef: {name: proxy}, secretRef: {name: login}, "+byNotation)
	allow := func(addresses ...string) {
		routes := map[string]string{}
		for _, address := range addresses {
			routes[address] = address
		}
		w.secret("proxy", map[string][]byte{"address": []byte(testserver.NewProxy(t, serving{}, routes).URL)})
	}

	allow(registry.Address)
	w.refuses(release(ociKind, ""), "", failure.VerificationError, "revocation status is unknown")
	if got := revocations.Requests.Load(); got != 0 {
		t.Errorf("%d requests went round the proxy", got)
	}
	allow(registry.Address, strings.TrimPrefix(revocations.URL, "http://"))
	w.gets(release(ociKind, ""), "", "web@1.0.0").signedBy(t, "CN=releases")
	if revocations.Requests.Load() == 0 {
		t.Error("the authority was not asked")
	}
}
