package verify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// maxReasons is how many refused signatures a message explains.
const maxReasons = 3

// Cosign says whose cosign signatures are accepted.
type Cosign struct {
	// Keys holds PEM public keys in entries whose names end in .pub. A signature by any one of them is enough,
	// and no transparency log is consulted. If Keys is nil the check is keyless, and the other fields apply.
	Keys *Secret

	// Identities are the signers that a keyless check accepts. With none, it refuses everything.
	Identities []Identity
	// TrustedRoot holds trusted_root.json. If it is nil, the roots of the public Sigstore are downloaded.
	TrustedRoot *Secret
	// RootTransport carries that download, so it must add no credential. Nil means http.DefaultTransport.
	RootTransport http.RoundTripper
}

// signers accepts a signature and names its signer, or says why not.
type signers interface {
	accept(ctx context.Context, sig claim) (string, error)
}

// Verify checks that the manifest with this digest is signed, in the format of cosign 2 or in that of cosign 3.
// The options give access to the registry. The caller must then download the chart by the same digest.
func (c Cosign) Verify(ctx context.Context, digest name.Digest, options ...remote.Option) (string, error) {
	hash, err := v1.NewHash(digest.DigestStr())
	if err != nil {
		return "", refuse("can't verify %s: %w", digest, err)
	}
	allowed, err := c.signers(ctx)
	if err != nil {
		return "", refuse("can't verify %s: %w", digest.Name(), err)
	}

	options = append(slices.Clone(options), remote.WithContext(ctx))
	var reasons []string
	var unread error
	var signed bool
	// A registry that can't serve one format may still hold a good signature in the other.
	for _, find := range []finder{findTagged, findBundles} {
		claims, err := find(digest, hash, options)
		if unread == nil {
			unread = err
		}
		for _, sig := range claims {
			signer, err := accept(ctx, allowed, sig)
			if err == nil {
				return fmt.Sprintf("%s is signed by %s", digest.Name(), signer), nil
			}
			signed = signed || !errors.Is(err, errAttestation)
			if !slices.Contains(reasons, err.Error()) && len(reasons) < maxReasons {
				reasons = append(reasons, err.Error())
			}
		}
	}
	switch {
	case unread != nil:
		return "", refuse("can't read the signatures of %s: %w", digest.Name(), unread)
	case len(reasons) == 0:
		return "", refuse("%s is not signed: sign it with cosign sign", digest.Name())
	case !signed:
		return "", refuse("%s is not signed: %s. Sign it with cosign sign", digest.Name(), strings.Join(reasons, "; "))
	}
	return "", refuse("%s is not trusted: %s", digest.Name(), strings.Join(reasons, "; "))
}

func (c Cosign) signers(ctx context.Context) (signers, error) {
	if c.Keys != nil {
		return readPublicKeys(*c.Keys)
	}
	return newKeyless(ctx, c)
}

// accept survives the panics that a malformed signature causes in cosign: a registry must not end the controller.
func accept(ctx context.Context, allowed signers, sig claim) (signer string, err error) {
	defer func() {
		if recover() != nil {
			signer, err = "", errMalformed
		}
	}()
	if err := sig.about(); err != nil {
		return "", err
	}
	return allowed.accept(ctx, sig)
}
