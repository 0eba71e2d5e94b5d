package verify_test

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/helmrun/helmrun/internal/platform/failure"
	"github.com/helmrun/helmrun/internal/source/verify"
	"github.com/helmrun/helmrun/internal/testing/signtest"
)

// hidden stands for a Secret's value, which no message may quote.
const hidden = "s3cr3t-value"

func wantRefusal(t *testing.T, sentence string, err error, want string) {
	t.Helper()
	if err == nil || sentence != "" {
		t.Fatalf("got %q, %v; want a refusal with %q", sentence, err, want)
	}
	if got := failure.Of(err, "").Reason; got != failure.VerificationError {
		t.Errorf("reason = %q, want VerificationError", got)
	}
	if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), hidden) {
		t.Errorf("got %q, want %q and no secret", err, want)
	}
}

func wantSigned(t *testing.T, sentence string, err error, want string) {
	t.Helper()
	if err != nil || sentence != want {
		t.Fatalf("got %q, %v\nwant %q", sentence, err, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func registryHandler(referrersAPI bool) http.Handler {
	return registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithReferrersSupport(referrersAPI))
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// push stores a manifest of Helm's shape, with a digest that no other test has.
func push(t *testing.T, host, version string) name.Digest {
	t.Helper()
	image := mutate.ConfigMediaType(
		mutate.MediaType(empty.Image, types.OCIManifestSchema1),
		"application/vnd.cncf.helm.config.v1+json",
	)
	image = must(
		mutate.AppendLayers(
			image,
			static.NewLayer([]byte(t.Name()+version), "application/vnd.cncf.helm.chart.content.v1.tar+gzip"),
		),
	)
	tag := must(name.NewTag(host + "/charts/web:" + version))
	if err := remote.Write(tag, image); err != nil {
		t.Fatal(err)
	}
	return tag.Context().Digest(must(image.Digest()).String())
}

func secret(data map[string][]byte) *verify.Secret {
	return &verify.Secret{Name: "shop/keys", Data: data}
}

func TestCosignKeys(t *testing.T) {
	key, other := signtest.NewCosignKey(t), signtest.NewCosignKey(t)
	right := verify.Cosign{
		Keys: secret(map[string][]byte{"a.pub": other.Public, "b.pub": key.Public, "notes": []byte(hidden)}),
	}
	wrong := verify.Cosign{Keys: secret(map[string][]byte{"a.pub": other.Public})}

	for _, test := range []struct {
		name         string
		format       signtest.Format
		referrersAPI bool
		attested     string
	}{
		{"cosign 2", signtest.Cosign2, false, "is not signed"},
		{"cosign 3", signtest.Cosign3, true,
			"is not signed: an attestation is not a signature (https://example.com/scan/v1)"},
		{"cosign 3 with no referrers API", signtest.Cosign3, false, "is not signed: an attestation is not a signature"},
	} {
		t.Run(test.name, func(t *testing.T) {
			host := serve(t, registryHandler(test.referrersAPI))
			chart, forged := push(t, host, "1.0.0"), push(t, host, "2.0.0")

			sentence, err := right.Verify(t.Context(), chart)
			wantRefusal(t, sentence, err, chart.Name()+" is not signed")

			key.Attest(t, test.format, chart)
			sentence, err = right.Verify(t.Context(), chart)
			wantRefusal(t, sentence, err, test.attested)

			key.Sign(t, test.format, chart)
			if _, err := remote.Head(signtest.SignatureTag(chart)); (err == nil) != (test.format == signtest.Cosign2) {
				t.Fatalf("the CLI wrote the other format: looking for its tag gave %v", err)
			}
			sentence, err = right.Verify(t.Context(), chart)
			wantSigned(t, sentence, err, chart.Name()+" is signed by cosign key b.pub of Secret shop/keys")

			sentence, err = wrong.Verify(t.Context(), chart)
			wantRefusal(t, sentence, err, "made by none of the keys in Secret shop/keys")

			signtest.CopySignatures(t, test.format, chart, forged)
			sentence, err = right.Verify(t.Context(), forged)
			wantRefusal(t, sentence, err, "a signature was made for another chart")
		})
	}

	t.Run("an attestation by a trusted key beside a stranger's signature", func(t *testing.T) {
		chart := push(t, serve(t, registryHandler(true)), "1.0.0")
		other.Attest(t, signtest.Cosign3, chart)
		key.Sign(t, signtest.Cosign3, chart)
		sentence, err := wrong.Verify(t.Context(), chart)
		wantRefusal(t, sentence, err, "made by none of the keys")
	})

	t.Run("junk beside a good signature", func(t *testing.T) {
		chart := push(t, serve(t, registryHandler(true)), "1.0.0")
		signtest.AttachBundle(t, chart, []byte(`{"mediaType": 7}`))
		sentence, err := right.Verify(t.Context(), chart)
		wantRefusal(t, sentence, err, "can't read the signatures of")

		other.Sign(t, signtest.Cosign2, chart)
		key.Sign(t, signtest.Cosign3, chart)
		sentence, err = verify.Cosign{Keys: secret(map[string][]byte{"b.pub": key.Public})}.Verify(t.Context(), chart)
		wantSigned(t, sentence, err, chart.Name()+" is signed by cosign key b.pub of Secret shop/keys")
	})

	t.Run("a registry that refuses is not an unsigned chart", func(t *testing.T) {
		handler := registryHandler(true)
		host := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "/referrers/") {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		sentence, err := right.Verify(t.Context(), push(t, host, "1.0.0"))
		wantRefusal(t, sentence, err, "403 Forbidden")
	})
}

const (
	issuer   = "https://token.example.com"
	workflow = "https://git.example.com/shop/web/release.yaml@refs/tags/v1.0.0"
)

var builder = verify.Identity{
	Issuer:  `^https://token\.example\.com$`,
	Subject: `^https://git\.example\.com/shop/web/.*@refs/tags/`,
}

func keyless(root []byte, identities ...verify.Identity) verify.Cosign {
	return verify.Cosign{Identities: identities, TrustedRoot: secret(map[string][]byte{verify.TrustedRootKey: root})}
}

func TestKeyless(t *testing.T) {
	host := serve(t, registryHandler(true))
	sigstore, stranger := signtest.NewSigstore(t), signtest.NewSigstore(t)
	root := sigstore.TrustedRoot(t)
	otherLog := func(field string) []byte {
		var ours, theirs map[string]any
		must(0, json.Unmarshal(root, &ours))
		must(0, json.Unmarshal(stranger.TrustedRoot(t), &theirs))
		ours[field] = theirs[field]
		return must(json.Marshal(ours))
	}
	const unvouched = "not vouched for by the trusted root"

	tests := []struct {
		name    string
		only    signtest.Format
		signer  signtest.Signer
		check   verify.Cosign
		refusal string
	}{
		{name: "the right identity", check: keyless(root, builder)},
		{
			name:  "the second of two identities",
			check: keyless(root, verify.Identity{Issuer: "other", Subject: "other"}, builder),
		},
		{name: "a wrong subject", check: keyless(root, verify.Identity{Issuer: builder.Issuer, Subject: "^ci@"}),
			refusal: "a signature is by " + workflow + " (issuer " + issuer + "), who matches none"},
		{
			name:    "a wrong issuer",
			check:   keyless(root, verify.Identity{Issuer: "other", Subject: builder.Subject}),
			refusal: "matches none",
		},
		{
			name:    "the issuer of one identity and the subject of another",
			refusal: "matches none",
			check: keyless(
				root,
				verify.Identity{Issuer: builder.Issuer, Subject: "other"},
				verify.Identity{Issuer: "other", Subject: builder.Subject},
			),
		},
		{name: "no identity", check: keyless(root), refusal: "no identity would accept anyone"},
		{name: "another authority", check: keyless(otherLog("certificateAuthorities"), builder), refusal: unvouched},
		{name: "another transparency log", check: keyless(otherLog("tlogs"), builder), refusal: unvouched},
		{name: "another certificate log", check: keyless(otherLog("ctlogs"), builder), refusal: unvouched},
		{
			name:    "not in the transparency log",
			signer:  signtest.Signer{NoTransparencyLog: true},
			check:   keyless(root, builder),
			refusal: unvouched,
		},
		{
			name:    "not in the certificate log",
			signer:  signtest.Signer{NoCertificateLog: true},
			check:   keyless(root, builder),
			refusal: unvouched,
		},
		{
			name:    "logged after the certificate expired",
			signer:  signtest.Signer{Late: true},
			check:   keyless(root, builder),
			refusal: unvouched,
		},
		{name: "a Sigstore with no certificate log", signer: signtest.Signer{NoCertificateLog: true},
			check: keyless(sigstore.TrustedRoot(t, signtest.CertificateLog), builder)},
		{
			name:    "an expired certificate and nothing to date the signature",
			signer:  signtest.Signer{NoTransparencyLog: true},
			check:   keyless(sigstore.TrustedRoot(t, signtest.TransparencyLog), builder),
			refusal: unvouched,
		},
		{
			name:   "dated by a timestamp",
			only:   signtest.Cosign3,
			signer: signtest.Signer{Timestamped: true},
			check:  keyless(root, builder),
		},
		{
			name:   "a Sigstore with no transparency log",
			only:   signtest.Cosign3,
			signer: signtest.Signer{Timestamped: true, NoTransparencyLog: true},
			check:  keyless(sigstore.TrustedRoot(t, signtest.TransparencyLog), builder),
		},
		{
			name:    "a timestamp in place of the log",
			only:    signtest.Cosign3,
			signer:  signtest.Signer{Timestamped: true, NoTransparencyLog: true},
			check:   keyless(root, builder),
			refusal: unvouched,
		},
		{
			name:    "an attestation",
			only:    signtest.Cosign3,
			signer:  signtest.Signer{PredicateType: "https://spdx.dev/Document"},
			check:   keyless(root, builder),
			refusal: "an attestation is not a signature",
		},
	}
	for _, format := range signtest.Formats() {
		for _, test := range tests {
			if test.only != "" && test.only != format {
				continue
			}
			t.Run(string(format)+"/"+test.name, func(t *testing.T) {
				chart := push(t, host, "1.0.0")
				test.signer.Issuer, test.signer.Subject = issuer, workflow
				sigstore.Sign(t, format, chart, test.signer)
				sentence, err := test.check.Verify(t.Context(), chart)
				if test.refusal != "" {
					wantRefusal(t, sentence, err, test.refusal)
					return
				}
				wantSigned(t, sentence, err, chart.Name()+" is signed by "+workflow+" (issuer "+issuer+")")
			})
		}

		t.Run(string(format)+"/copied from another chart", func(t *testing.T) {
			chart, forged := push(t, host, "1.0.0"), push(t, host, "2.0.0")
			sigstore.Sign(t, format, chart, signtest.Signer{Issuer: issuer, Subject: workflow})
			signtest.CopySignatures(t, format, chart, forged)
			sentence, err := keyless(root, builder).Verify(t.Context(), forged)
			wantRefusal(t, sentence, err, "made for another chart")
		})

		t.Run(string(format)+"/signed with a key", func(t *testing.T) {
			chart := push(t, host, "1.0.0")
			signtest.NewCosignKey(t).Sign(t, format, chart)
			sentence, err := keyless(root, verify.Identity{Issuer: ".*", Subject: ".*"}).Verify(t.Context(), chart)
			wantRefusal(t, sentence, err, unvouched)
		})

		// The keyless signatures above are the fixture's own work. The real cosign must find them as good as we do.
		t.Run(string(format)+"/the CLI agrees", func(t *testing.T) {
			chart := push(t, host, "1.0.0")
			sigstore.Sign(t, format, chart, signtest.Signer{Issuer: issuer, Subject: workflow})
			file := filepath.Join(t.TempDir(), verify.TrustedRootKey)
			must(0, os.WriteFile(file, root, 0o600))
			out := signtest.Run(t, host, signtest.Cosign3.Program(t), "verify", "--offline", "--trusted-root="+file,
				"--certificate-identity="+workflow, "--certificate-oidc-issuer="+issuer, chart.Name())
			if !strings.Contains(out, chart.DigestStr()) {
				t.Errorf("cosign verify printed no claim about the chart:\n%s", out)
			}
		})
	}

	t.Run("a log entry that makes cosign panic", func(t *testing.T) {
		chart := push(t, host, "1.0.0")
		sigstore.Sign(t, signtest.Cosign2, chart, signtest.Signer{Issuer: issuer, Subject: workflow})
		signed := must(remote.Image(signtest.SignatureTag(chart)))
		annotations := must(signed.Manifest()).Layers[0].Annotations
		annotations["dev.sigstore.cosign/bundle"] = `{"Payload": {"body": 7}}`
		broken := must(
			mutate.Append(empty.Image, mutate.Addendum{Layer: must(signed.Layers())[0], Annotations: annotations}),
		)
		must(0, remote.Write(signtest.SignatureTag(chart), broken))
		sentence, err := keyless(root, builder).Verify(t.Context(), chart)
		wantRefusal(t, sentence, err, "a signature is malformed")
	})
}

func TestCosignSettings(t *testing.T) {
	chart := push(t, serve(t, registryHandler(true)), "1.0.0")
	sigstore := signtest.NewSigstore(t)
	root := sigstore.TrustedRoot(t)
	sigstore.Sign(t, signtest.Cosign3, chart, signtest.Signer{Issuer: issuer, Subject: workflow})
	emptyKeys := keyless(root, builder)
	emptyKeys.Keys = secret(nil)

	for want, check := range map[string]verify.Cosign{
		"there is no public key in Secret shop/keys":        emptyKeys,
		"a.pub in Secret shop/keys is not a PEM public key": {Keys: secret(map[string][]byte{"a.pub": []byte(hidden)})},
		"identity 1 has no subject":                         keyless(root, verify.Identity{Issuer: issuer}),
		"the issuer of identity 2 is not a regular": keyless(root, builder,
			verify.Identity{Issuer: "(", Subject: "a"}),
		"there is no trusted_root.json in Secret shop/keys": {Identities: []verify.Identity{builder},
			TrustedRoot: secret(nil)},
		"is not a Sigstore trusted root": keyless([]byte(`{"`+hidden+`": 1}`), builder),
		"a transparency log or a timestamp authority": keyless(sigstore.TrustedRoot(t, signtest.TransparencyLog,
			signtest.TimestampAuthority), builder),
	} {
		t.Run(want, func(t *testing.T) {
			sentence, err := check.Verify(t.Context(), chart)
			wantRefusal(t, sentence, err, want)
		})
	}
}
