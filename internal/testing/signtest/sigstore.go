package signtest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"math/big"
	"net/url"
	"strings"
	"testing"
	"time"

	ct "github.com/google/certificate-transparency-go"
	cttls "github.com/google/certificate-transparency-go/tls"
	ctx509 "github.com/google/certificate-transparency-go/x509"
	"github.com/google/certificate-transparency-go/x509util"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
)

// Sigstore is a certificate authority with its certificate log, a transparency log and a timestamp authority, in
// memory.
type Sigstore struct {
	authority             *x509.Certificate
	authorityKey, certLog *ecdsa.PrivateKey
	// services is the library's own transparency log and timestamp authority. Its certificates prove no logging.
	services *ca.VirtualSigstore
	// signedAt is long enough ago that each certificate has expired, as real ones have by the time they are checked.
	signedAt time.Time
}

// NewSigstore makes a Sigstore that no other trusts.
func NewSigstore(t testing.TB) *Sigstore {
	t.Helper()
	s := &Sigstore{certLog: newKey(t), signedAt: time.Now().Add(-30 * time.Minute)}
	var err error
	s.authority, s.authorityKey, err = ca.GenerateRootCa()
	check(t, err)
	s.services = must[*ca.VirtualSigstore](t)(ca.NewVirtualSigstore())
	return s
}

// Service is a part of a Sigstore that a trusted root may leave out.
type Service int

// The services.
const (
	CertificateLog Service = iota
	TransparencyLog
	TimestampAuthority
)

// TrustedRoot returns trusted_root.json, without some services if any are given.
func (s *Sigstore) TrustedRoot(t testing.TB, without ...Service) []byte {
	t.Helper()
	since := time.Now().Add(-2 * time.Hour)
	describe := func(key crypto.PublicKey) map[string]*root.TransparencyLog {
		id := logID(t, key)
		return map[string]*root.TransparencyLog{hex.EncodeToString(id[:]): {
			BaseURL: "https://log.example.com", ID: id[:], ValidityPeriodStart: since,
			HashFunc: crypto.SHA256, PublicKey: key, SignatureHashFunc: crypto.SHA256,
		}}
	}
	certLogs, stampers := describe(s.certLog.Public()), s.services.TimestampingAuthorities()
	logs := describe(s.services.RekorLogs()[must[string](t)(s.services.RekorLogID())].PublicKey)
	for _, service := range without {
		switch service {
		case CertificateLog:
			certLogs = nil
		case TransparencyLog:
			logs = nil
		case TimestampAuthority:
			stampers = nil
		}
	}
	authorities := []root.CertificateAuthority{
		&root.FulcioCertificateAuthority{Root: s.authority, ValidityPeriodStart: since},
	}
	trusted := must[*root.TrustedRoot](t)(
		root.NewTrustedRoot(root.TrustedRootMediaType01, authorities, certLogs, stampers, logs))
	return must[[]byte](t)(trusted.MarshalJSON())
}

// issue returns a certificate that lives for ten minutes around a moment, with its key.
func (s *Sigstore) issue(t testing.TB, signer Signer, at time.Time) (*x509.Certificate, *ecdsa.PrivateKey) {
	t.Helper()
	key := newKey(t)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(time.Now().UnixNano()),
		NotBefore:    at.Add(-time.Minute), NotAfter: at.Add(9 * time.Minute),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
		ExtraExtensions: []pkix.Extension{
			{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, 1}, Value: []byte(signer.Issuer)},
			{Id: certificate.OIDIssuerV2, Value: must[[]byte](t)(asn1.MarshalWithParams(signer.Issuer, "utf8"))},
		},
	}
	if strings.Contains(signer.Subject, "://") {
		template.URIs = []*url.URL{must[*url.URL](t)(url.Parse(signer.Subject))}
	} else {
		template.EmailAddresses = []string{signer.Subject}
	}
	create := func() *x509.Certificate {
		der := must[[]byte](t)(x509.CreateCertificate(rand.Reader, template, s.authority, key.Public(), s.authorityKey))
		return must[*x509.Certificate](t)(x509.ParseCertificate(der))
	}
	if !signer.NoCertificateLog {
		template.ExtraExtensions = append(template.ExtraExtensions, s.logCertificate(t, create(), at))
	}
	return create(), key
}

// logCertificate returns the certificate log's receipt for a draft, as the extension that RFC 6962 embeds.
func (s *Sigstore) logCertificate(t testing.TB, draft *x509.Certificate, at time.Time) pkix.Extension {
	t.Helper()
	receipt := ct.SignedCertificateTimestamp{
		LogID:     ct.LogID{KeyID: logID(t, s.certLog.Public())},
		Timestamp: uint64(at.UnixMilli()),
	}
	signed := must[[]byte](t)(ct.SerializeSCTSignatureInput(receipt, ct.LogEntry{Leaf: ct.MerkleTreeLeaf{
		TimestampedEntry: &ct.TimestampedEntry{EntryType: ct.PrecertLogEntryType, PrecertEntry: &ct.PreCert{
			IssuerKeyHash: sha256.Sum256(s.authority.RawSubjectPublicKeyInfo), TBSCertificate: draft.RawTBSCertificate,
		}},
	}}))
	receipt.Signature = ct.DigitallySigned{
		Algorithm: cttls.SignatureAndHashAlgorithm{Hash: cttls.SHA256, Signature: cttls.ECDSA},
		Signature: sign(t, s.certLog, signed),
	}
	list := must[*ctx509.SignedCertificateTimestampList](t)(
		x509util.MarshalSCTsIntoSCTList([]*ct.SignedCertificateTimestamp{&receipt}))
	return pkix.Extension{
		Id:    asn1.ObjectIdentifier(ctx509.OIDExtensionCTSCT),
		Value: must[[]byte](t)(asn1.Marshal(must[[]byte](t)(cttls.Marshal(*list)))),
	}
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	t.Helper()
	return must[*ecdsa.PrivateKey](t)(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
}

func logID(t testing.TB, key crypto.PublicKey) [sha256.Size]byte {
	t.Helper()
	return sha256.Sum256(must[[]byte](t)(x509.MarshalPKIXPublicKey(key)))
}

func sign(t testing.TB, key *ecdsa.PrivateKey, message []byte) []byte {
	t.Helper()
	sum := sha256.Sum256(message)
	return must[[]byte](t)(ecdsa.SignASN1(rand.Reader, key, sum[:]))
}
