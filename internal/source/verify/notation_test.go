package verify_test

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/digitorus/timestamp"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/notaryproject/notation-core-go/signature"
	"github.com/notaryproject/tspclient-go"
	"golang.org/x/text/encoding/unicode"

	"github.com/helmrun/helmrun/internal/source/oci"
	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/signtest"
)

// notary is a registry, an authority, and a Secret that trusts the authority's signer.
type notary struct {
	*testing.T
	host              string
	authority, signer signtest.Certified
	trust             map[string][]byte
	// url takes the place of the chart's own, if it is set.
	url string
	// revocations counts the requests to authorities.
	revocations atomic.Int32
	charts      int
}

func newNotary(t *testing.T, handler http.Handler) *notary {
	n := &notary{T: t, host: serve(t, handler), authority: signtest.NewNotationAuthority(t)}
	n.signer, n.trust = n.authority.Issue(t, "releases"), n.authority.Trust()
	// No message may quote the statement's name.
	n.editPolicy(`"charts"`, `"`+hidden+`"`)
	return n
}

func (n *notary) editPolicy(old, replacement string) {
	n.Helper()
	policy := string(n.trust[verify.TrustPolicyKey])
	if !strings.Contains(policy, old) {
		n.Fatalf("%s is not in the policy", old)
	}
	n.trust[verify.TrustPolicyKey] = []byte(strings.Replace(policy, old, replacement, 1))
}

func (n *notary) addStatement(scope, rest string) {
	n.editPolicy(`"trustPolicies": [`,
		fmt.Sprintf(`"trustPolicies": [{"name": %q, "registryScopes": [%[1]q], %s}, `, scope, rest))
}

func (n *notary) unsigned() name.Digest {
	n.charts++
	return push(n.T, n.host, fmt.Sprint("1.0.", n.charts))
}

func (n *notary) signedBy(signer signtest.Certified, edits ...func(*signature.SignRequest)) name.Digest {
	chart := n.unsigned()
	signtest.AttachNotation(n, signtest.JWS, chart, signer.Envelope(n, signtest.JWS, chart, edits...))
	return chart
}

func (n *notary) RoundTrip(req *http.Request) (*http.Response, error) {
	n.revocations.Add(1)
	return http.DefaultTransport.RoundTrip(req)
}

func (n *notary) verify(chart name.Digest) (verify.Signed, error) {
	repo := must(oci.Connect(n.Context(), chart.Context(), authn.Anonymous, http.DefaultTransport, true))
	check := verify.Notation{Trust: *secret(n.trust), Repository: oci.URL(chart.Context())}
	if n.url != "" {
		check.Repository = n.url
	}
	return check.Verify(oci.Bounded(n.Context()), repo, chart.DigestStr(), n)
}

func (n *notary) accepts(chart name.Digest) verify.Signed {
	n.Helper()
	signed, err := n.verify(chart)
	want := chart.Name() + ` is signed by "CN=releases,O=Example,ST=WA,C=US", ` +
		"whom the notation trust policy in Secret shop/keys accepts"
	wantSigned(n.T, signed.Sentence, err, want)
	return signed
}

func (n *notary) refuses(chart name.Digest, want string) {
	n.Helper()
	signed, err := n.verify(chart)
	wantRefusal(n.T, signed.Sentence, err, want)
}

func expired(request *signature.SignRequest) {
	request.SigningTime, request.Expiry = time.Now().Add(-3*time.Hour), time.Now().Add(-time.Hour)
}

func signedEarlier(request *signature.SignRequest) {
	request.SigningTime = time.Now().Add(-3 * time.Hour)
}

func endedAnHourAgo(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) }

func TestNotation(t *testing.T) {
	for _, envelope := range []string{signtest.JWS, signtest.COSE} {
		for _, referrersAPI := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, referrers API %t", envelope, referrersAPI), func(t *testing.T) {
				n := newNotary(t, registryHandler(referrersAPI))
				chart := n.unsigned()
				n.refuses(chart, chart.Name()+" is not signed: sign it with notation sign")

				signtest.NewNotationAuthority(t).Issue(t, "releases").Sign(t, envelope, chart, 0)
				n.refuses(chart, "whose certificate is from no authority that Secret shop/keys trusts")
				n.authority.Issue(t, "intern").Sign(t, envelope, chart, 0)
				n.refuses(chart, `"CN=intern,O=Example,ST=WA,C=US", who is none of the trustedIdentities`)
				n.signer.Sign(t, envelope, chart, 0)
				n.accepts(chart)
				fallback := chart.Context().Tag(strings.Replace(chart.DigestStr(), ":", "-", 1))
				if _, err := remote.Head(fallback); (err == nil) == referrersAPI {
					t.Errorf("the signature went the other way: looking for its tag gave %v", err)
				}

				attached := func(sign func(name.Digest) []byte) name.Digest {
					other := n.unsigned()
					signtest.AttachNotation(t, envelope, other, sign(other))
					return other
				}
				n.refuses(attached(func(name.Digest) []byte { return n.signer.Envelope(t, envelope, chart) }),
					"a signature was made for another chart")
				n.refuses(attached(func(c name.Digest) []byte { return n.signer.Envelope(t, envelope, c, expired) }),
					"fails the check of expiry")
				n.refuses(attached(func(c name.Digest) []byte {
					return n.authority.Issue(t, "releases", endedAnHourAgo).Envelope(t, envelope, c, signedEarlier)
				}), "fails the check of authenticTimestamp")
				n.refuses(attached(func(c name.Digest) []byte {
					return retarget(n.signer.Envelope(t, envelope, chart), n.signer.Envelope(t, envelope, c), chart, c)
				}), "has been changed since it was made")
				n.refuses(attached(func(name.Digest) []byte { return []byte(hidden) }), "is malformed")
				n.refuses(attached(func(name.Digest) []byte { return make([]byte, 257<<10) }), "larger than 256 KiB")
				for _, key := range []string{"io.cncf.notary.verificationPlugin", "com.example.onlyForStaging"} {
					n.refuses(attached(func(c name.Digest) []byte {
						return n.signer.Envelope(t, envelope, c, func(request *signature.SignRequest) {
							request.ExtendedSignedAttributes = []signature.Attribute{
								{Key: key, Critical: true, Value: "vendor"},
							}
						})
					}), "needs a verification plugin")
				}
			})
		}
	}
}

// retarget makes a signature of one chart claim to be of another. own is a true one of the other.
func retarget(envelope, own []byte, from, to name.Digest) []byte {
	var forged, honest map[string]any
	if json.Unmarshal(envelope, &forged) != nil || json.Unmarshal(own, &honest) != nil {
		return bytes.Replace(envelope, []byte(from.DigestStr()), []byte(to.DigestStr()), 1)
	}
	forged["payload"] = honest["payload"]
	return must(json.Marshal(forged))
}

func TestATrustPolicyMustEnforceAuthenticity(t *testing.T) {
	for _, verification := range []string{
		`"level": "skip"`, `"level": "audit"`, `"level": "strict", "override": {"authenticity": "log"}`,
	} {
		n := newNotary(t, registryHandler(true))
		n.editPolicy(`"level": "strict"`, verification)
		for _, chart := range []name.Digest{n.unsigned(), n.signedBy(n.signer)} {
			n.refuses(chart, "does not enforce authenticity")
		}
	}
}

func TestNoTrustPolicyAcceptsWhatIsExpiredOrRevoked(t *testing.T) {
	for _, verification := range []string{
		`"level": "permissive"`,
		`"level": "strict", "override": {"expiry": "log", "authenticTimestamp": "log", "revocation": "skip"}`,
		`"level": "audit", "override": {"authenticity": "enforce"}`,
	} {
		n, revoked := newNotary(t, registryHandler(true)), big.NewInt(13)
		list := signtest.ServeRevocations(t, n.authority, revoked).URL + "/crl"
		n.editPolicy(`"level": "strict"`, verification)
		n.accepts(n.signedBy(n.signer))
		const always = ", which no level or override turns off"
		n.refuses(n.signedBy(n.signer, expired), "expiry"+always)
		n.refuses(n.signedBy(n.authority.Issue(t, "releases", endedAnHourAgo), signedEarlier),
			"authenticTimestamp"+always)
		n.refuses(n.signedBy(n.authority.Issue(t, "releases", func(c *x509.Certificate) {
			c.SerialNumber, c.CRLDistributionPoints = revoked, []string{list}
		})), "revocation"+always)
		n.refuses(n.signedBy(n.authority.Issue(t, "intern")), "none of the trustedIdentities")
		n.refuses(n.signedBy(signtest.NewNotationAuthority(t).Issue(t, "releases")), "no authority")
	}
}

func TestNotationScopes(t *testing.T) {
	n := newNotary(t, registryHandler(true))
	chart := n.signedBy(n.signer)
	n.editPolicy(`["*"]`, `["`+n.host+`/charts/db"]`)
	n.refuses(chart, "no statement of trustpolicy.json in Secret shop/keys is for "+n.host+"/charts/web")
	n.editPolicy("charts/db", "charts/web")
	n.accepts(chart)

	// What is skipped for others does no harm, even with the stores that notation itself refuses there.
	n.addStatement("*", `"signatureVerification": {"level": "skip"}, "trustStores": ["ca:example"]`)
	n.accepts(chart)

	n.editPolicy(n.host+"/charts/web", "docker.io/team/web")
	for _, n.url = range []string{"oci://docker.io/team/web", "oci://index.docker.io/team/web/"} {
		n.accepts(chart)
	}
	n.addStatement("index.docker.io/team/web", `"signatureVerification": {"level": "skip"}`)
	n.refuses(chart, "statements 1 and 3 of trustpolicy.json in Secret shop/keys are both for")
}

func TestNotationTrustStores(t *testing.T) {
	n, other := newNotary(t, registryHandler(true)), signtest.NewNotationAuthority(t)
	chart := n.signedBy(n.signer)
	delete(n.trust, "root.crt")
	n.refuses(chart, "there is no certificate in Secret shop/keys")

	windows := bytes.ReplaceAll(n.authority.PEM(), []byte("\n"), []byte("\r\n"))
	for _, data := range [][]byte{
		n.authority.Chain[0].Raw,
		slices.Concat([]byte("subject=CN=root\n"), other.PEM(), n.authority.PEM(), []byte("\n")),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)),
	} {
		n.trust["any.pem"] = data
		n.accepts(chart)
	}
	for _, data := range []string{"", hidden} {
		n.trust["any.pem"] = []byte(data)
		n.refuses(chart, "any.pem in Secret shop/keys must hold certificates")
	}
	delete(n.trust, "any.pem")

	n.addStatement("registry.test/partner", `"signatureVerification": {"level": "strict"}, `+
		`"trustStores": ["ca:partner"], "trustedIdentities": ["*"]`)
	n.trust["partner.crt"] = n.authority.PEM()
	n.refuses(chart, "no authority")
	n.trust["example.crt"] = other.PEM()
	n.refuses(chart, "no authority")
	n.url = "oci://registry.test/partner"
	n.accepts(chart)
}

func TestTrustPoliciesAsPeopleWriteThem(t *testing.T) {
	for want, edit := range map[string][2]string{
		"is not JSON: correct its line 6": {`["ca:example"],`, `["ca:example"] ` + "\n" + hidden},
		"is not a trust policy":           {`["ca:example"]`, `"` + hidden + `"`},
		"statement 1 of trustpolicy.json": {`"strict"`, `"` + hidden + `"`},
		`must have the version "1.0"`:     {`"1.0"`, `"` + hidden + `"`},
	} {
		n := newNotary(t, registryHandler(true))
		n.editPolicy(edit[0], edit[1])
		n.refuses(n.signedBy(n.signer), want)
	}

	n := newNotary(t, registryHandler(true))
	chart := n.signedBy(n.signer)
	windows := bytes.ReplaceAll(n.trust[verify.TrustPolicyKey], []byte("\n"), []byte("\r\n"))
	for _, saved := range [][]byte{
		must(unicode.UTF8BOM.NewEncoder().Bytes(windows)),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)),
	} {
		n.trust[verify.TrustPolicyKey] = saved
		n.accepts(chart)
	}
	delete(n.trust, verify.TrustPolicyKey)
	n.refuses(chart, "there is no trustpolicy.json in Secret shop/keys")
}

func TestNotationRevocation(t *testing.T) {
	t.Parallel()
	n, revoked := newNotary(t, registryHandler(true)), big.NewInt(13)
	server := signtest.ServeRevocations(t, n.authority, revoked).URL
	signedWith := func(authority signtest.Certified, serial *big.Int, ocsp, crl []string) name.Digest {
		return n.signedBy(authority.Issue(t, "releases", func(c *x509.Certificate) {
			c.SerialNumber, c.OCSPServer, c.CRLDistributionPoints = serial, ocsp, crl
		}))
	}
	list := []string{server + "/crl"}

	n.refuses(signedWith(signtest.NewNotationAuthority(t), nil, nil, list), "no authority")
	if n.revocations.Load() != 0 {
		t.Error("a URL in a stranger's certificate was requested")
	}
	n.accepts(signedWith(n.authority, nil, nil, list))
	n.refuses(signedWith(n.authority, revoked, nil, list), "is revoked")
	n.refuses(signedWith(n.authority, revoked, []string{server + "/ocsp"}, nil), "is revoked")
	n.refuses(signedWith(n.authority, nil, []string{server + "/silent"}, nil), "revocation status is unknown")
	if got := n.revocations.Load(); got != 4 {
		t.Errorf("%d requests went through the source's transport, want 4", got)
	}
}

func TestNotationTimestamps(t *testing.T) {
	n, clock, revoked := newNotary(t, registryHandler(true)), signtest.NewNotationAuthority(t), big.NewInt(13)
	list := signtest.ServeRevocations(t, clock, revoked).URL + "/crl"
	stamped := func(serial *big.Int) func(*signature.SignRequest) {
		stamper := clock.Issue(t, "timestamps", func(c *x509.Certificate) {
			onlyTimestamps := must(asn1.Marshal([]asn1.ObjectIdentifier{{1, 3, 6, 1, 5, 5, 7, 3, 8}}))
			c.SerialNumber, c.CRLDistributionPoints = serial, []string{list}
			c.ExtraExtensions = []pkix.Extension{
				{Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Critical: true, Value: onlyTimestamps},
			}
		})
		server := "http://" + serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked := must(timestamp.ParseRequest(must(io.ReadAll(r.Body))))
			stamp := timestamp.Timestamp{
				HashAlgorithm: asked.HashAlgorithm, HashedMessage: asked.HashedMessage, Nonce: asked.Nonce,
				Time: time.Now(), Policy: asn1.ObjectIdentifier{1, 2, 3}, AddTSACertificate: true,
			}
			w.Header().Set("Content-Type", "application/timestamp-reply")
			_, _ = w.Write(must(stamp.CreateResponseWithOpts(stamper.Chain[0], stamper.Key, crypto.SHA256)))
		}))
		return func(request *signature.SignRequest) {
			request.Timestamper = must(tspclient.NewHTTPTimestamper(nil, server))
			request.TSARootCAs = x509.NewCertPool()
			request.TSARootCAs.AddCert(clock.Chain[0])
		}
	}
	n.editPolicy(`"ca:example"`, `"ca:example", "tsa:clock"`)
	n.trust["clock.crt"] = clock.PEM()
	n.refuses(n.signedBy(n.signer), "no timestamp")
	n.accepts(n.signedBy(n.signer, stamped(nil)))
	n.refuses(n.signedBy(n.signer, stamped(revoked)), "is revoked")
	if got := n.revocations.Load(); got != 2 {
		t.Errorf("%d requests went through the source's transport, want 2", got)
	}
	n.refuses(n.signedBy(clock.Issue(t, "releases"), stamped(nil)), "no authority")

	// A timestamp from after a certificate's end does not save it.
	late := n.authority.Issue(t, "releases", endedAnHourAgo)
	n.refuses(n.signedBy(late, signedEarlier, stamped(nil)), "authenticTimestamp")
}

func TestANotationCheckEndsWithTheFirstExpiry(t *testing.T) {
	n, soon := newNotary(t, registryHandler(true)), time.Now().Add(time.Hour).Truncate(time.Second)
	for _, chart := range []name.Digest{
		n.signedBy(n.signer, func(request *signature.SignRequest) { request.Expiry = soon }),
		n.signedBy(n.authority.Issue(t, "releases", func(c *x509.Certificate) { c.NotAfter = soon })),
	} {
		if got := n.accepts(chart); !got.Until.Equal(soon) || !got.RecheckAt.IsZero() {
			t.Errorf("the check holds until %s and is due at %s, want %s and never", got.Until, got.RecheckAt, soon)
		}
	}
}

func TestNotationReferrers(t *testing.T) {
	store := registryHandler(true)
	var list atomic.Pointer[http.HandlerFunc]
	var manifests atomic.Int32
	n := newNotary(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/manifests/") {
			manifests.Add(1)
		}
		if handler := list.Load(); handler != nil && strings.Contains(r.URL.Path, "/referrers/") {
			w.Header().Set("Content-Type", "application/vnd.oci.image.index.v1+json")
			(*handler)(w, r)
			return
		}
		store.ServeHTTP(w, r)
	}))
	listing := func(handler http.HandlerFunc) { list.Store(&handler) }
	nextPage := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Link", "<"+r.URL.Path+`?page=next>; rel="next"`)
	}
	good, bad := n.signedBy(n.signer), n.signedBy(n.authority.Issue(t, "intern"))

	listing(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("page") {
			store.ServeHTTP(w, r)
			return
		}
		nextPage(w, r)
		fmt.Fprint(w, "{}")
	})
	n.accepts(good)

	listing(func(w http.ResponseWriter, r *http.Request) {
		page := httptest.NewRecorder()
		store.ServeHTTP(page, r)
		nextPage(w, r)
		_, _ = w.Write(page.Body.Bytes())
	})
	manifests.Store(0)
	n.refuses(bad, "signatures")
	if got := manifests.Load(); got > 101 {
		t.Errorf("%d manifests were read from a listing without end", got)
	}

	listing(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"errors": [{"code": "DENIED", "message": "`+hidden+`"}]}`, http.StatusForbidden)
	})
	n.refuses(good, "can't read the signatures of "+good.Name())

	list.Store(nil)
	for i := range 100 {
		signtest.AttachNotation(t, signtest.JWS, bad, fmt.Append(nil, i))
	}
	n.refuses(bad, "has more than 100 signatures")
}
