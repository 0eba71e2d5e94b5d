package source

import (
	"bytes"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/platform/mirror"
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

func TestNoCacheOutlastsASignature(t *testing.T) {
	t.Parallel()
	w, registry := newWorld(t), testserver.NewRegistry(t, serving{})
	authority, chart := signtest.NewNotationAuthority(t), pushed(t, registry, "1.0.0")
	signer, hr := authority.Issue(t, "releases"), release(ociKind, "")
	w.secret("trust", authority.Trust())
	w.source(ociKind, "oci://"+registry.Address+"/charts/web", "ref: {tag: 1.0.0}, interval: 1h, "+byNotation)
	signer.Sign(t, signtest.JWS, chart, 5*time.Second)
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
