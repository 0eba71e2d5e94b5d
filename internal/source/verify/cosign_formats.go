package verify

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/sigstore/cosign/v2/pkg/cosign"
	"github.com/sigstore/cosign/v2/pkg/oci"
	ociremote "github.com/sigstore/cosign/v2/pkg/oci/remote"
	"github.com/sigstore/cosign/v2/pkg/oci/static"
	"github.com/sigstore/cosign/v2/pkg/types"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/verify"
)

const (
	bundleMediaType = "application/vnd.dev.sigstore.bundle"
	// maxSignatureSize is far above any signature. What is larger is an attestation, such as an SBOM.
	maxSignatureSize = 256 << 10
	maxReferrers     = 500
)

var (
	errAttestation = errors.New("an attestation is not a signature")
	errOtherChart  = errors.New("a signature was made for another chart")
)

// claim is a signature in either of cosign's formats, not yet verified.
type claim interface {
	// about fails unless the signed text says "this digest is signed".
	about() error
	// verify checks the signature over that text, and returns the signer's certificate if there is one.
	verify(ctx context.Context, opts *cosign.CheckOpts) (*x509.Certificate, error)
}

// finder downloads the signatures of one format. With an error, it returns those that it could read.
type finder func(digest name.Digest, hash v1.Hash, options []remote.Option) ([]claim, error)

// tagged is the older format, kept under the tag sha256-<hex>.sig.
type tagged struct {
	signature oci.Signature
	hash      v1.Hash
}

func findTagged(digest name.Digest, hash v1.Hash, options []remote.Option) ([]claim, error) {
	tag := digest.Context().Tag(fmt.Sprintf("%s-%s.%s", hash.Algorithm, hash.Hex, ociremote.SignatureTagSuffix))
	image, err := ociremote.Signatures(tag, ociremote.WithRemoteOptions(options...))
	if err != nil {
		return nil, err
	}
	signatures, err := image.Get()
	if err != nil {
		return nil, err
	}
	var claims []claim
	var unread error
	for _, signature := range signatures {
		if size, err := signature.Size(); err != nil || size > maxSignatureSize {
			continue
		}
		// The copy is in memory, so what is verified is what was inspected.
		if signature, err = static.Copy(signature); err != nil {
			unread = err
			continue
		}
		claims = append(claims, tagged{signature, hash})
	}
	return claims, unread
}

func (t tagged) about() error {
	if cosign.SimpleClaimVerifier(t.signature, t.hash, nil) != nil {
		return errOtherChart
	}
	return nil
}

func (t tagged) verify(ctx context.Context, opts *cosign.CheckOpts) (*x509.Certificate, error) {
	if _, err := cosign.VerifyImageSignature(ctx, t.signature, t.hash, opts); err != nil {
		return nil, err
	}
	return t.signature.Cert()
}

// bundled is cosign 3's format: a signed in-toto statement in a Sigstore bundle that refers to the chart.
// Attestations have the same form, and differ only in their predicate's type.
type bundled struct {
	bundle *bundle.Bundle
	hash   v1.Hash
}

// findBundles stands in for cosign.GetBundles, which hides a registry's errors, reads any size, and forgets plain HTTP.
func findBundles(digest name.Digest, hash v1.Hash, options []remote.Option) ([]claim, error) {
	index, err := remote.Referrers(digest, options...)
	if err != nil {
		return nil, err
	}
	referrers, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	if len(referrers.Manifests) > maxReferrers {
		return nil, fmt.Errorf("more than %d artifacts refer to it: delete some from the registry", maxReferrers)
	}
	var claims []claim
	var unread error
	for _, referrer := range referrers.Manifests {
		found, err := readBundle(digest.Context().Digest(referrer.Digest.String()), options)
		if err != nil {
			unread = err
		} else if found != nil {
			claims = append(claims, bundled{found, hash})
		}
	}
	return claims, unread
}

// readBundle returns nil for a referrer that is not a bundle of a signature's size.
func readBundle(ref name.Digest, options []remote.Option) (*bundle.Bundle, error) {
	descriptor, err := remote.Get(ref, options...)
	if err != nil {
		return nil, err
	}
	manifest, err := v1.ParseManifest(bytes.NewReader(descriptor.Manifest))
	if err != nil {
		return nil, fmt.Errorf("manifest %s: %w", ref.DigestStr(), err)
	}
	if len(manifest.Layers) != 1 || manifest.Layers[0].Size > maxSignatureSize ||
		!strings.HasPrefix(string(manifest.Layers[0].MediaType), bundleMediaType) {
		return nil, nil
	}
	layer, err := remote.Layer(ref.Context().Digest(manifest.Layers[0].Digest.String()), options...)
	if err != nil {
		return nil, err
	}
	blob, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	data, err := io.ReadAll(io.LimitReader(blob, maxSignatureSize))
	if err != nil {
		return nil, err
	}
	found := &bundle.Bundle{}
	if err := found.UnmarshalJSON(data); err != nil {
		return nil, fmt.Errorf("bundle %s: %w", ref.DigestStr(), err)
	}
	return found, nil
}

func (b bundled) about() error {
	envelope, err := b.bundle.Envelope()
	if err != nil {
		return errors.New("a bundle holds no signed statement")
	}
	statement, err := envelope.Statement()
	if err != nil {
		return fmt.Errorf("a bundle's statement can't be read: %w", err)
	}
	if statement.GetPredicateType() != types.CosignSignPredicateType {
		return fmt.Errorf("%w (%.100s)", errAttestation, statement.GetPredicateType())
	}
	for _, subject := range statement.GetSubject() {
		if subject.GetDigest()[b.hash.Algorithm] == b.hash.Hex {
			return nil
		}
	}
	return errOtherChart
}

func (b bundled) verify(ctx context.Context, opts *cosign.CheckOpts) (*x509.Certificate, error) {
	sum, err := hex.DecodeString(b.hash.Hex)
	if err != nil {
		return nil, err
	}
	artifactDigest := verify.WithArtifactDigest(b.hash.Algorithm, sum)
	if _, err := cosign.VerifyNewBundle(ctx, opts, artifactDigest, b.bundle); err != nil {
		return nil, err
	}
	content, err := b.bundle.VerificationContent()
	if err != nil {
		return nil, err
	}
	return content.Certificate(), nil
}
