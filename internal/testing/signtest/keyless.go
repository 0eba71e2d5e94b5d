package signtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/sigstore/cosign/v2/pkg/cosign/bundle"
	"github.com/sigstore/cosign/v2/pkg/oci"
	"github.com/sigstore/cosign/v2/pkg/oci/mutate"
	ociremote "github.com/sigstore/cosign/v2/pkg/oci/remote"
	"github.com/sigstore/cosign/v2/pkg/oci/static"
	"github.com/sigstore/cosign/v2/pkg/types"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature/payload"
)

// Signer is who signs without a key, and what they leave undone.
type Signer struct {
	// Subject is an email address or a URL.
	Issuer, Subject string

	// PredicateType, in the format Cosign3, makes an attestation in place of a signature.
	PredicateType string
	// NoCertificateLog and NoTransparencyLog keep the signature from those services.
	NoCertificateLog, NoTransparencyLog bool
	// Timestamped, in the format Cosign3, takes the time from the timestamp authority and not from the log, as with
	// Rekor 2.
	Timestamped bool
	// Late enters the signature in the log after its certificate has expired.
	Late bool
}

type object = map[string]any

// Sign signs a chart in a registry without a key, as cosign does with Fulcio and Rekor.
func (s *Sigstore) Sign(t testing.TB, format Format, chart name.Digest, signer Signer) {
	t.Helper()
	if format == Cosign2 {
		s.signTagged(t, chart, signer)
	} else {
		s.signBundle(t, chart, signer)
	}
}

func (s *Sigstore) signTagged(t testing.TB, chart name.Digest, signer Signer) {
	t.Helper()
	cert, key := s.issue(t, signer, s.signedAt)
	certPEM := must[[]byte](t)(cryptoutils.MarshalCertificateToPEM(cert))
	claim := must[[]byte](t)(payload.Cosign{Image: chart}.MarshalJSON())
	signature := sign(t, key, claim)

	options := []static.Option{
		static.WithCertChain(certPEM, must[[]byte](t)(cryptoutils.MarshalCertificateToPEM(s.authority))),
	}
	if !signer.NoTransparencyLog {
		entry, promise := s.enter(t, signer, "hashedrekord", object{
			"data":      object{"hash": hashOf(claim)},
			"signature": object{"content": signature, "publicKey": object{"content": certPEM}},
		})
		options = append(
			options,
			static.WithBundle(&bundle.RekorBundle{SignedEntryTimestamp: promise, Payload: bundle.RekorPayload(entry)}),
		)
	}
	layer := must[oci.Signature](t)(
		static.NewSignature(claim, base64.StdEncoding.EncodeToString(signature), options...))
	existing := must[oci.Signatures](t)(ociremote.Signatures(SignatureTag(chart), ociremote.WithRemoteOptions()))
	check(
		t,
		remote.Write(SignatureTag(chart), must[oci.Signatures](t)(mutate.AppendSignatures(existing, false, layer))),
	)
}

func (s *Sigstore) signBundle(t testing.TB, chart name.Digest, signer Signer) {
	t.Helper()
	at := s.signedAt
	if signer.Timestamped {
		// The timestamp authority knows no time but the present.
		at = time.Now()
	}
	cert, key := s.issue(t, signer, at)
	statement := marshal(t, object{
		"_type":         "https://in-toto.io/Statement/v1",
		"subject":       []object{{"digest": object{"sha256": strings.TrimPrefix(chart.DigestStr(), "sha256:")}}},
		"predicateType": cmp.Or(signer.PredicateType, types.CosignSignPredicateType),
		"predicate":     object{},
	})
	const payloadType = types.IntotoPayloadType
	signature := sign(
		t, key, fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(statement), statement),
	)
	envelope := object{"payload": statement, "payloadType": payloadType, "signatures": []object{{"sig": signature}}}

	material := object{"certificate": object{"rawBytes": cert.Raw}}
	if signer.Timestamped {
		stamp := must[[]byte](t)(s.services.TimestampResponse(signature))
		material["timestampVerificationData"] = object{"rfc3161Timestamps": []object{{"signedTimestamp": stamp}}}
	}
	if !signer.NoTransparencyLog {
		material["tlogEntries"] = []object{s.bundleEntry(t, signer, object{
			"envelopeHash": hashOf(marshal(t, envelope)),
			"payloadHash":  hashOf(statement),
			"signatures": []object{
				{"signature": signature, "verifier": must[[]byte](t)(cryptoutils.MarshalCertificateToPEM(cert))},
			},
		})}
	}
	AttachBundle(
		t,
		chart,
		marshal(t, object{"mediaType": bundleMediaType, "verificationMaterial": material, "dsseEnvelope": envelope}),
	)
}

// enter puts an entry in the transparency log, and returns it with the log's signed promise.
func (s *Sigstore) enter(t testing.TB, signer Signer, kind string, spec object) (tlog.RekorPayload, []byte) {
	t.Helper()
	entry := tlog.RekorPayload{
		Body: base64.StdEncoding.EncodeToString(marshal(t, object{
			"apiVersion": "0.0.1",
			"kind":       kind,
			"spec":       spec,
		})),
		IntegratedTime: s.signedAt.Unix(),
		LogID:          must[string](t)(s.services.RekorLogID()),
	}
	switch {
	case signer.Late:
		entry.IntegratedTime = s.signedAt.Add(20 * time.Minute).Unix()
	case signer.Timestamped:
		entry.IntegratedTime = time.Now().Unix()
	}
	return entry, must[[]byte](t)(s.services.RekorSignPayload(entry))
}

// bundleEntry is enter for a bundle, which also carries a proof of inclusion.
func (s *Sigstore) bundleEntry(t testing.TB, signer Signer, spec object) object {
	t.Helper()
	entry, promise := s.enter(t, signer, "dsse", spec)
	body := must[[]byte](t)(base64.StdEncoding.DecodeString(entry.Body.(string)))
	proof, err := s.services.GetInclusionProof(body)
	check(t, err)
	described := object{
		"logId":             object{"keyId": must[[]byte](t)(hex.DecodeString(entry.LogID))},
		"kindVersion":       object{"kind": "dsse", "version": "0.0.1"},
		"integratedTime":    entry.IntegratedTime,
		"canonicalizedBody": body,
		"inclusionProof": object{
			"treeSize":   proof.TreeSize,
			"rootHash":   must[[]byte](t)(hex.DecodeString(*proof.RootHash)),
			"checkpoint": object{"envelope": proof.Checkpoint},
		},
	}
	if !signer.Timestamped {
		described["inclusionPromise"] = object{"signedEntryTimestamp": promise}
	}
	return described
}

func hashOf(content []byte) object {
	return object{"algorithm": "sha256", "value": fmt.Sprintf("%x", sha256.Sum256(content))}
}

func marshal(t testing.TB, value object) []byte {
	t.Helper()
	return must[[]byte](t)(json.Marshal(value))
}
