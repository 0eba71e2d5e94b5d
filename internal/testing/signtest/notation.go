package signtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/notaryproject/notation-core-go/signature"
	"github.com/notaryproject/notation-core-go/signature/cose"
	"github.com/notaryproject/notation-core-go/signature/jws"
	"github.com/notaryproject/notation-go"
	"github.com/notaryproject/notation-go/registry"
	"github.com/notaryproject/notation-go/signer"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	oras "oras.land/oras-go/v2/registry/remote"
)

// The envelopes of notation's signatures.
const (
	JWS  = jws.MediaTypeEnvelope
	COSE = cose.MediaTypeEnvelope
)

// NotationIdentity is the subject of a signer named releases, as a trust policy lists it.
const NotationIdentity = "x509.subject: C=US, ST=WA, O=Example, CN=releases"

// Certified is a key with its chain of certificates, from its own to the root's.
type Certified struct {
	Key   *ecdsa.PrivateKey
	Chain []*x509.Certificate
}

// NewNotationAuthority returns a root that may issue certificates for signing.
func NewNotationAuthority(t testing.TB) Certified {
	t.Helper()
	return Certified{}.Issue(t, "root", func(c *x509.Certificate) {
		c.IsCA, c.KeyUsage, c.ExtKeyUsage = true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign, nil
	})
}

// Issue returns a signer whose certificate is valid from yesterday to tomorrow, unless an edit says otherwise.
func (c Certified) Issue(t testing.TB, commonName string, edits ...func(*x509.Certificate)) Certified {
	t.Helper()
	key := must[*ecdsa.PrivateKey](t)(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{
			Country: []string{"US"}, Province: []string{"WA"}, Organization: []string{"Example"},
			CommonName: commonName,
		},
		NotBefore:             time.Now().Add(-24 * time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
		BasicConstraintsValid: true,
	}
	for _, edit := range edits {
		edit(template)
	}
	parent, parentKey := template, key
	if c.Key != nil {
		parent, parentKey = c.Chain[0], c.Key
	}
	der := must[[]byte](t)(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey))
	certificate := must[*x509.Certificate](t)(x509.ParseCertificate(der))
	return Certified{Key: key, Chain: append([]*x509.Certificate{certificate}, c.Chain...)}
}

// PEM returns the key's own certificate.
func (c Certified) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Chain[0].Raw})
}

// Trust returns the data of a Secret that strictly trusts this authority's signer named releases, for any repository.
func (c Certified) Trust() map[string][]byte {
	return map[string][]byte{
		"root.crt": c.PEM(),
		"trustpolicy.json": []byte(`{"version": "1.0", "trustPolicies": [{
  "name": "charts",
  "registryScopes": ["*"],
  "signatureVerification": {"level": "strict"},
  "trustStores": ["ca:example"],
  "trustedIdentities": ["` + NotationIdentity + `"]
}]}`),
	}
}

// Sign does what notation sign does, in a registry that speaks plain HTTP. An expiry of 0 is none.
func (c Certified) Sign(t testing.TB, envelope string, chart name.Digest, expiry time.Duration) {
	t.Helper()
	key := must[*signer.GenericSigner](t)(signer.NewGenericSigner(c.Key, c.Chain))
	must[ocispec.Descriptor](t)(notation.Sign(t.Context(), key, notationRepository(t, chart), notation.SignOptions{
		SignerSignOptions: notation.SignerSignOptions{SignatureMediaType: envelope, ExpiryDuration: expiry},
		ArtifactReference: chart.Name(),
	}))
}

// Envelope returns a signature of chart that is stored nowhere. An edit can make one that notation sign would not.
func (c Certified) Envelope(
	t testing.TB,
	envelope string,
	chart name.Digest,
	edits ...func(*signature.SignRequest),
) []byte {
	t.Helper()
	payload := map[string]any{"targetArtifact": descriptorOf(t, chart)}
	request := &signature.SignRequest{
		Payload: signature.Payload{
			ContentType: "application/vnd.cncf.notary.payload.v1+json",
			Content:     must[[]byte](t)(json.Marshal(payload)),
		},
		Signer:        must[signature.LocalSigner](t)(signature.NewLocalSigner(c.Chain, c.Key)),
		SigningTime:   time.Now(),
		SigningScheme: signature.SigningSchemeX509,
	}
	for _, edit := range edits {
		edit(request)
	}
	return must[[]byte](t)(must[signature.Envelope](t)(signature.NewEnvelope(envelope)).Sign(request))
}

// AttachNotation stores data as a signature of chart, as anyone who may push to the registry could.
func AttachNotation(t testing.TB, envelope string, chart name.Digest, data []byte) {
	t.Helper()
	_, _, err := notationRepository(t, chart).
		PushSignature(t.Context(), envelope, data, descriptorOf(t, chart), nil)
	check(t, err)
}

func descriptorOf(t testing.TB, chart name.Digest) ocispec.Descriptor {
	return must[ocispec.Descriptor](t)(notationRepository(t, chart).Resolve(t.Context(), chart.DigestStr()))
}

func notationRepository(t testing.TB, chart name.Digest) registry.Repository {
	repository := must[*oras.Repository](t)(oras.NewRepository(chart.Context().Name()))
	repository.PlainHTTP, repository.SkipReferrersGC = true, true
	// This finds out whether there is a referrers API. Otherwise the tag that stands in for it is always written.
	subject := ocispec.Descriptor{Digest: digest.Digest(chart.DigestStr())}
	check(t, repository.Referrers(t.Context(), subject, "", func([]ocispec.Descriptor) error { return nil }))
	return registry.NewRepository(repository)
}
