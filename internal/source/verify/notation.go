package verify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/notaryproject/notation-core-go/revocation"
	"github.com/notaryproject/notation-core-go/revocation/crl"
	"github.com/notaryproject/notation-core-go/revocation/purpose"
	"github.com/notaryproject/notation-core-go/signature"
	_ "github.com/notaryproject/notation-core-go/signature/cose" // An envelope's format registers itself.
	_ "github.com/notaryproject/notation-core-go/signature/jws"  // So does this one.
	"github.com/notaryproject/notation-go"
	"github.com/notaryproject/notation-go/registry"
	"github.com/notaryproject/notation-go/verifier"
	"github.com/notaryproject/notation-go/verifier/trustpolicy"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/helmrun/helmrun/internal/source/oci"
)

const (
	// maxNotationSignatures is how many of a chart's signatures are tried, as by the notation CLI.
	maxNotationSignatures = 100
	// These bound each request about a certificate's revocation.
	ocspTimeout = 2 * time.Second
	crlTimeout  = 5 * time.Second
	// A certificate that can be revoked is asked about again after revocationInterval. Where that can't be done, as
	// in an outage of the source, the last answer holds for revocationLife.
	revocationInterval = time.Hour
	revocationLife     = 24 * time.Hour
)

var (
	errMalformed = errors.New("a signature is malformed")
	errPlugin    = errors.New("a signature needs a verification plugin, and helmrun runs none")
)

// Notation says whose Notary Project signatures are accepted.
type Notation struct {
	// Trust holds trustpolicy.json, and certificates in entries whose names end in .crt or .pem.
	Trust Secret
	// Repository is what the trust policy's scopes are matched with: the chart's oci:// URL, before any mirror.
	Repository string
}

// Signed is the outcome of a check that may not hold for ever.
type Signed struct {
	// Sentence says who signed what.
	Sentence string
	// Until is when the check stops vouching for the chart. It may be zero.
	Until time.Time
	// RecheckAt is when to ask about revocation again. It is zero if no certificate can be revoked.
	RecheckAt time.Time
}

// Verify checks that the manifest with this digest is signed. The caller must then download the chart by that digest.
// revocations carries the requests to certificate authorities, so it must add no credential.
func (n Notation) Verify(
	ctx context.Context,
	repo *oci.Repository,
	digest string,
	revocations http.RoundTripper,
) (Signed, error) {
	chart := repo.Name.Digest(digest).Name()
	check, err := n.newCheck(revocations)
	if err != nil {
		return Signed{}, refuse("can't verify %s: %w", chart, err)
	}
	subject, err := repo.Descriptor(ctx, digest)
	if err != nil {
		return Signed{}, refuse("can't verify %s: %w", chart, err)
	}
	signatures, unread := repo.Referrers(ctx, subject, registry.ArtifactTypeNotation, maxNotationSignatures+1)
	var reasons []string
	for _, manifest := range signatures[:min(len(signatures), maxNotationSignatures)] {
		var signed Signed
		mediaType, envelope, err := repo.Attachment(ctx, manifest, maxSignatureSize)
		switch {
		case errors.Is(err, oci.ErrNoAttachment):
			err = errors.New("a signature is malformed, or larger than 256 KiB")
		case err != nil:
			unread = err
			continue
		default:
			signed, err = check.accept(ctx, subject, mediaType, envelope)
		}
		if err == nil {
			signed.Sentence = chart + " is signed by " + signed.Sentence
			return signed, nil
		}
		reasons = append(reasons, err.Error())
	}
	// A registry lists signatures in any order, and one fault must give one message.
	reasons = slices.Compact(slices.Sorted(slices.Values(reasons)))
	switch {
	case unread != nil:
		return Signed{}, refuse("can't read the signatures of %s: %w", chart, unread)
	case len(signatures) == 0:
		return Signed{}, refuse("%s is not signed: sign it with notation sign", chart)
	case len(signatures) > maxNotationSignatures:
		return Signed{}, refuse("%s has more than %d signatures, and none of those that were tried is trusted: "+
			"delete some from the registry", chart, maxNotationSignatures)
	}
	return Signed{}, refuse("%s is not trusted: %s", chart, strings.Join(reasons[:min(len(reasons), maxReasons)], "; "))
}

// notationCheck judges signatures by the statement of a trust policy that applies to one repository.
type notationCheck struct {
	verifier notation.Verifier
	trust    Secret
	// scope is the repository, spelt as the trust policy has it.
	scope string
	// isRaised says that the statement asks for less than is checked.
	isRaised bool
}

func (n Notation) newCheck(revocations http.RoundTripper) (notationCheck, error) {
	check := notationCheck{trust: n.Trust}
	policy, err := readTrustPolicy(n.Trust)
	if err != nil {
		return check, err
	}
	if check.scope, err = enforcedScope(policy, n.Repository, n.Trust); err != nil {
		return check, err
	}
	stores, err := readTrustStores(n.Trust, policy)
	if err != nil {
		return check, err
	}
	check.isRaised = raiseToStrict(policy, check.scope)
	var options verifier.VerifierOptions
	if options.RevocationCodeSigningValidator, err = newRevocationCheck(revocations, purpose.CodeSigning); err != nil {
		return check, err
	}
	options.RevocationTimestampingValidator, err = newRevocationCheck(revocations, purpose.Timestamping)
	if err != nil {
		return check, err
	}
	// With no plugin manager, a signature that asks for a plugin is refused.
	check.verifier, err = verifier.NewWithOptions(policy, stores, nil, options)
	return check, err
}

func newRevocationCheck(transport http.RoundTripper, use purpose.Purpose) (revocation.Validator, error) {
	lists, err := crl.NewHTTPFetcher(&http.Client{Transport: transport, Timeout: crlTimeout})
	if err != nil {
		return nil, err
	}
	return revocation.NewWithOptions(revocation.Options{
		OCSPHTTPClient:   &http.Client{Transport: transport, Timeout: ocspTimeout},
		CRLFetcher:       lists,
		CertChainPurpose: use,
	})
}

// accept names the signer in Sentence, or says why the signature is refused.
func (c notationCheck) accept(
	ctx context.Context,
	subject ocispec.Descriptor,
	mediaType string,
	envelope []byte,
) (signed Signed, err error) {
	// A registry must not end the controller.
	defer func() {
		if recover() != nil {
			signed, err = Signed{}, errMalformed
		}
	}()
	began := time.Now()
	outcome, err := c.verifier.Verify(ctx, subject, envelope, notation.VerifierVerifyOptions{
		ArtifactReference:  c.scope + "@" + subject.Digest.String(),
		SignatureMediaType: mediaType,
	})
	if err != nil {
		return Signed{}, c.explain(outcome)
	}
	signer := outcome.EnvelopeContent.SignerInfo
	// A critical attribute must be understood, and the library overlooks one unless a plugin is named.
	isCritical := func(attribute signature.Attribute) bool { return attribute.Critical }
	if slices.ContainsFunc(signer.SignedAttributes.ExtendedAttributes, isCritical) {
		return Signed{}, errPlugin
	}
	signed = lifeOf(signer, began)
	signed.Sentence = fmt.Sprintf("%q, whom the notation trust policy in %s accepts", signerOf(outcome), c.trust)
	return signed, nil
}

// explain words a refusal. The library's own words for a failure of authenticity would quote the Secret.
func (c notationCheck) explain(outcome *notation.VerificationOutcome) error {
	if outcome == nil || len(outcome.VerificationResults) == 0 {
		return errMalformed
	}
	// The library stops at the first failure.
	last := outcome.VerificationResults[len(outcome.VerificationResults)-1]
	failed := last.Error != nil
	_, otherAuthority := errors.AsType[*signature.SignatureAuthenticityError](last.Error)
	_, noAuthority := errors.AsType[notation.VerificationInconclusiveError](last.Error)
	switch {
	case last.Type == trustpolicy.TypeIntegrity && failed:
		return errors.New("a signature is malformed, or has been changed since it was made")
	case last.Type == trustpolicy.TypeIntegrity:
		return errPlugin
	case !failed:
		return errOtherChart
	case last.Type == trustpolicy.TypeAuthenticity && (otherAuthority || noAuthority):
		return fmt.Errorf("a signature is by %.200q, whose certificate is from no authority that %s trusts for it: "+
			"add that authority's certificate if you trust it", signerOf(outcome), c.trust)
	case last.Type == trustpolicy.TypeAuthenticity:
		return fmt.Errorf("a signature is by %.200q, who is none of the trustedIdentities in %s: "+
			"add one if you trust that signer", signerOf(outcome), c.trust)
	}
	check, fix := string(last.Type), "sign the chart again"
	if c.isRaised {
		check += ", which no level or override turns off"
	}
	if last.Type == trustpolicy.TypeRevocation {
		fix = "sign the chart with another certificate, or let helmrun reach the authority's OCSP or CRL server"
	}
	return fmt.Errorf("a signature fails the check of %s (%w): %s", check, last.Error, fix)
}

func signerOf(outcome *notation.VerificationOutcome) string {
	return outcome.EnvelopeContent.SignerInfo.CertificateChain[0].Subject.String()
}

// lifeOf says for how long a signature that was accepted at a time may be relied on.
func lifeOf(signer signature.SignerInfo, checked time.Time) (signed Signed) {
	endBy := func(end time.Time) {
		// A certificate that had expired already was accepted for its timestamp.
		if !end.Before(checked) && (signed.Until.IsZero() || end.Before(signed.Until)) {
			signed.Until = end
		}
	}
	endBy(signer.SignedAttributes.Expiry)
	// The library doesn't hand out a timestamp's certificates.
	isRevocable := len(signer.UnsignedAttributes.TimestampSignature) > 0
	for _, certificate := range signer.CertificateChain {
		endBy(certificate.NotAfter)
		isRevocable = isRevocable || len(certificate.OCSPServer)+len(certificate.CRLDistributionPoints) > 0
	}
	if isRevocable {
		signed.RecheckAt = checked.Add(revocationInterval)
		endBy(checked.Add(revocationLife))
	}
	return signed
}
